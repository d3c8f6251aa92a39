"""A finished table, before it takes a format."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

NO_VALUE = "\N{EN DASH}"


@dataclass(frozen=True)
class Figure:
    """A number as a table shows it. NaN is a score that has no meaning, such as 0 / 0."""

    value: float
    decimals: int = 0
    signed: bool = False
    interval: tuple[float, float] | None = None

    def text(self, number: float) -> str:
        if math.isnan(number):
            return NO_VALUE
        return f"{number:{'+' if self.signed else ''}z.{self.decimals}f}"

    @property
    def value_text(self) -> str:
        return self.text(self.value)

    @property
    def interval_text(self) -> str:
        if self.interval is None or math.isnan(self.value):
            return ""
        return f"[{self.text(self.interval[0])}, {self.text(self.interval[1])}]"

    def __str__(self) -> str:
        return f"{self.value_text} {self.interval_text}".strip()


class Heading(NamedTuple):
    """Columns of one name stand together, and `detail` tells them apart."""

    name: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name}, {self.detail}" if self.detail else self.name


Cell = str | Figure
Line = dict[str | Heading, Cell]
BLANK = Figure(math.nan)


@dataclass(frozen=True)
class Sheet:
    title: str
    headings: list[Heading]
    cells: list[list[Cell]]
    notes: list[str]

    @classmethod
    def of(cls, title: str, lines: list[Line], notes: list[str]) -> "Sheet":
        """A line may leave out some of the headings."""
        keys = list(dict.fromkeys(key for line in lines for key in line))
        headings = {key: key if isinstance(key, Heading) else Heading(key) for key in keys}
        names = [heading.name for heading in headings.values()]
        keys.sort(key=lambda key: names.index(headings[key].name))
        cells = [[line.get(key, BLANK) for key in keys] for line in lines]
        return cls(title, [headings[key] for key in keys], cells, list(dict.fromkeys(notes)))

    def keeping(self, columns: Iterable[int]) -> "Sheet":
        kept = list(columns)
        cells = [[line[column] for column in kept] for line in self.cells]
        return Sheet(self.title, [self.headings[column] for column in kept], cells, self.notes)

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.cells, strict=True)
        return [all(isinstance(cell, Figure) for cell in column) for column in columns]

    @property
    def spans(self) -> list[tuple[str, list[str]]]:
        """For a header of two rows: each name, with the details under it, if it has any."""
        groups = groupby(self.headings, key=lambda heading: heading.name)
        spans = [(name, [heading.detail for heading in group]) for name, group in groups]
        return [(name, [d or "score" for d in each] if any(each) else []) for name, each in spans]
