"""The columns of tables that share a header, so that a folder's files are judged together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from sedflow.core.errors import UserError
from sedflow.io.tsv import unguard
from sedflow.labels.headings import plain, roles, words
from sedflow.labels.table import TextTable, cell
from sedflow.labels.values import MISSING, is_word

SAMPLED_CELLS = 500  # enough to tell what kind of thing a column holds


class Column:
    def __init__(self, tables: Sequence[TextTable], index: int) -> None:
        self.tables, self.index = tables, index
        self.heading = tables[0].header[index]
        self.name, self.words = plain(self.heading), set(words(self.heading))

    def __repr__(self) -> str:
        return repr(self.heading)

    def cells(self) -> Iterator[str]:
        return (cell(row, self.index) for table in self.tables for row in table.rows)

    @cached_property
    def values(self) -> set[str]:
        """Every different text, but for those that stand for no value."""
        index, rows = self.index, (row.cells for table in self.tables for row in table.rows)
        written = {cells[index].strip() for cells in rows if index < len(cells)}
        return {unguard(text) for text in written if text.lower() not in MISSING}

    @cached_property
    def sample(self) -> list[str]:
        """The first few of `values`."""
        filled = (text for text in self.cells() if text.lower() not in MISSING)
        return list(dict.fromkeys(islice(filled, SAMPLED_CELLS)))

    def holds(self, test: Callable[[str], object]) -> bool:
        """Whether it has values, and all of them pass the test."""
        return bool(self.sample) and all(map(test, self.sample)) and all(map(test, self.values))

    def mostly(self, test: Callable[[str], bool]) -> bool:
        return bool(self.sample) and 2 * sum(map(test, self.sample)) >= len(self.sample)

    @property
    def is_text(self) -> bool:
        return self.mostly(is_word)


class Columns:
    """Hands out columns to their roles. What no role has taken is `spare`."""

    def __init__(self, tables: Sequence[TextTable], ignored: Iterable[str] = ()) -> None:
        self.tables, self.header = tables, tables[0].header
        self.all = [Column(tables, index) for index in range(len(self.header))]
        self.ignored = self.called(ignored)
        self.spare = [column for column in self.all if column not in self.ignored]
        self.taken: dict[str, Column] = {}

    def called(self, headings: Iterable[str]) -> list[Column]:
        """In the order of the headings. An exact match comes before a lenient one."""
        return [
            column
            for heading in headings
            for column in sorted(self.all, key=lambda each: each.heading != heading)
            if column.name == plain(heading)
        ]

    def headed_as(self, role: str) -> list[Column]:
        """The spare columns with one of the role's headings, the preferred one first."""
        found = (self.all[index] for index in roles(self.header).get(role, []))
        return [column for column in found if column in self.spare]

    def event_cells(self, column: Column) -> set[str]:
        """The column's different texts, less those of rows that only name a recording."""
        onset = self.taken.get("onset", column)
        pairs = zip(column.cells(), onset.cells(), strict=True)
        return {text for text, time in pairs if onset is column or time.lower() not in MISSING}

    def take(self, role: str, column: Column | None) -> None:
        if column:
            self.taken[role] = column
            self.discard([column])

    def discard(self, columns: Sequence[Column]) -> None:
        self.spare = [column for column in self.spare if column not in columns]

    def question(self, text: str) -> UserError:
        others = len(self.tables) - 1
        more = f" and {others} more file(s)" if others else ""
        return UserError(f"{self.tables[0].path}{more}: {text}")
