"""Frame scores to be scored: a study's own, or tables in the layout of sed_scores_eval."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from sedflow.core.errors import UserError
from sedflow.core.events import Event, EventTable
from sedflow.io.folders import walk
from sedflow.io.store import Store
from sedflow.io.tsv import unguard

THRESHOLD = 0.5  # at which they become events
OWN_SUFFIX = ".scores.tsv"
_EVENT_COLUMNS = {"event_label", "label", "class", "filename", "confidence"}


class FrameScores(NamedTuple):
    classes: list[str]
    values: dict[str, np.ndarray]  # of each recording, as (frames, classes)
    edges_s: dict[str, np.ndarray]  # of its frames

    @classmethod
    def of(cls, store: Store, durations: Mapping[str, float]) -> Self:
        values = {name: store[name] for name in durations}
        edges_s = {
            name: store.grid.seconds(np.arange(len(each) + 1), len(each), durations[name])
            for name, each in values.items()
        }
        return cls(store.about["classes"], values, edges_s)

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file, or the folder's first table, is not one of frame scores."""
        names = (
            [name for name in walk(path).files if name.endswith(".tsv")] if path.is_dir() else []
        )
        files = {name: path / name for name in names} if path.is_dir() else {path.name: path}
        if not (files and _holds_frames(first := next(iter(files.values())))):
            return None
        header = _start(first)[0]
        scores = cls(list(map(unguard, header[2:])), {}, {})
        for name, file in files.items():
            recording = name.removesuffix(OWN_SUFFIX).removesuffix(".tsv")
            scores.values[recording], scores.edges_s[recording] = _read_table(file, header)
        return scores

    def events(self) -> EventTable:
        table: EventTable = {name: [] for name in self.values}
        for name, values in self.values.items():
            for label, column in zip(self.classes, values.T, strict=True):
                changes = np.flatnonzero(np.diff(column > THRESHOLD, prepend=False, append=False))
                spans = self.edges_s[name][changes].reshape(-1, 2).tolist()
                table[name] += [Event(onset, offset, label) for onset, offset in spans]
        return table


def _start(file: Path) -> list[list[str]]:
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        return list(csv.reader([text.readline(100_000) for _ in range(3)], delimiter="\t"))


def _holds_frames(file: Path) -> bool:
    """Frames start at 0 and leave no gaps, and all their cells are numbers."""
    if not file.is_file():  # a pipe can be read only once
        return False
    try:
        header, *rows = _start(file)
        numbers = np.array([row for row in rows if row], float, ndmin=2)
    except (OSError, ValueError, csv.Error):
        return False
    names = header[:2] == ["onset", "offset"] and _EVENT_COLUMNS.isdisjoint(header)
    if not names or not numbers.shape[1] == len(header) > 2:
        return False
    return bool(np.allclose(numbers[:, 0], np.append(0, numbers[:-1, 1])))


def _read_table(file: Path, header: list[str]) -> tuple[np.ndarray, np.ndarray]:
    cure = f"Frame scores need the columns {', '.join(header)}, and a row for each frame."
    if (own := _start(file)[0])[:2] != header[:2] or sorted(own) != sorted(header):
        raise UserError(f"{file}:1: its columns are not those of the other tables. {cure}")
    try:
        rows = np.loadtxt(file, delimiter="\t", skiprows=1, ndmin=2, encoding="utf-8-sig")
        rows = rows[:, [own.index(name) for name in header]]
    except (ValueError, IndexError) as error:
        raise UserError(f"{file}: {error} {cure}") from None
    edges_s = np.append(rows[0, 0], rows[:, 1])
    is_good = np.isfinite(rows).all(axis=1) & (np.diff(edges_s) >= 0)
    is_good &= np.isclose(rows[:, 0], edges_s[:-1], rtol=0, atol=1e-4)
    if not is_good.all():
        problem = "the frame lacks a number, or doesn't start where the one before ends"
        raise UserError(f"{file}:{is_good.argmin() + 2}: {problem}. {cure}")
    return rows[:, 2:], edges_s
