"""Gathers the rows of tables into each recording's events."""

import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.core.known import Known
from sedflow.core.phrases import listed
from sedflow.io.folders import AUDIO_SUFFIX
from sedflow.labels.files import NUMBERED_TABLE
from sedflow.labels.headings import plain, roles
from sedflow.labels.layout import TableLayout
from sedflow.labels.reading import Labels, assign
from sedflow.labels.rows import EventRows, filename
from sedflow.labels.table import TextRow, TextTable
from sedflow.labels.values import MISSING, base_name, is_absolute, span_mark
from sedflow.labels.verdicts import is_check

_WHOLE = re.compile(r"(?<=\d)[.,]0+$")  # pandas writes fold 1 as 1.0
_LEFT_OUT = {
    "no": "span(s) are absent or rejected, and count as no event",
    "unsure": "span(s) are unsure or unchecked, and count neither way",
}


class EventCollector:
    """Adds the rows of tables to the labels, and counts what it leaves out."""

    def __init__(self, labels: Labels, are_partial: bool = False) -> None:
        self.are_partial = are_partial
        self.labels, self.own_names = labels, labels.files.names
        self.namesakes = Counter(_stem(name) for name in set(self.own_names.values()))
        # What a file's rows call the recording that it is named for.
        self.full_names: dict[str, str] = {}
        self.names_others = False  # whether any file has rows of a recording it isn't named for
        self.first_file: dict[str, Path] = {}  # of each recording
        self.seen: dict[str, dict[object, Path]] = {}  # events of recordings in several files
        self.left_out: dict[str, list[str]] = defaultdict(list)  # origins, by their reason
        self.padded: dict[str, str] = {}

    def add_tables(self, tables: list[tuple[TextTable, TableLayout]]) -> None:
        """Those that name their recordings come first, so that the others can join them."""
        for table, layout in sorted(tables, key=lambda each: "filename" not in each[1].places):
            try:
                if table.rows:
                    self._add_rows(EventRows(table, layout))
            except UserError as error:
                self.labels.problems.append(str(error))

    def add_empty_tables(self, tables: list[TextTable], in_folder: bool) -> None:
        """One is about the recording that it is named for, unless it could be about any."""
        for table in tables:
            found = roles(table.header)
            is_one_of_a_set = in_folder and not self.names_others
            if "filename" not in found or "selection" in found or is_one_of_a_set:
                self._list(name := self._own_name(table.path))
                if not (self.are_partial or "verdict" in map(plain, table.header)):
                    self.labels.complete.add(name)
            elif in_folder:
                self.left_out["table(s) without rows name no recording"].append(str(table.path))

    def notes(self, path: Path) -> list[str]:
        return [
            *(f"{place} is read as {label!r}." for label, place in self.padded.items()),
            *(
                f"{path}: {len(origins):,} {reason}: {listed(origins, 2)}."
                for reason, origins in self.left_out.items()
            ),
        ]

    def _add_rows(self, rows: EventRows) -> None:
        labels, file, places = self.labels, rows.table.path, rows.layout.places
        names: dict[str, str] = {}
        selections: set[object] = set()
        place = str(file)
        has_checks = any(is_check(rows.text(row, "label")) for row in rows.table.rows)
        is_partial = rows.layout.is_partial or has_checks
        picked: list[tuple[str, Event, str]] = []
        for row in rows.table.rows:
            origin = f"{place}:{row.line}"
            try:
                written = filename(row, rows.layout) if "filename" in places else ""
                name = names.get(written) or names.setdefault(written, self._name(written, file))
                if "fold" in places:
                    assign(labels.folds, name, _WHOLE.sub("", rows.text(row, "fold")), "fold")
                if "group" in places:
                    assign(labels.groups, name, rows.text(row, "group"), "group")
                spans = [] if self._holds_no_event(row, rows, origin) else rows.spans(row)
            except UserError as error:
                labels.problems.append(f"{origin}: {error}")
                continue
            for event, verdict in spans:
                # Raven lists a selection once for each view.
                if selection := rows.text(row, "selection"):
                    if (selection, name, event[:3]) in selections:
                        continue
                    selections.add((selection, name, event[:3]))
                if mark := span_mark(event.label):
                    aside = labels.checks if mark[0] == "checked" else labels.unsure
                    if verdict != "no":
                        aside.setdefault(name, []).append(event._replace(label=mark[1]))
                elif verdict != "yes":
                    aside = labels.absent if verdict == "no" else labels.unsure
                    aside.setdefault(name, []).append(event)
                    self.left_out[_LEFT_OUT[verdict]].append(origin)
                    if verdict == "unsure" and rows.layout.lacks_verdict(row):
                        labels.unjudged.setdefault(name, []).append(event)
                elif is_partial:
                    picked.append((name, event, origin))
                elif name in self.seen and self.seen[name].setdefault(_key(event), file) != file:
                    self.left_out["event(s) of another file are not read again"].append(origin)
                else:
                    labels.events[name].append(event)
                    labels.origins[name].append(origin)
                    self._note_padding(row, places.get("label"), event.label, origin)
        if not is_partial:
            labels.complete.update(names.values())
        known = cache(lambda name: Known(labels.checks.get(name, []) if has_checks else []))
        for name, event, origin in picked:
            labels.add(name, event, origin, known(name))

    def _holds_no_event(self, row: TextRow, rows: EventRows, origin: str) -> bool:
        """A row without times may name a recording or, in a file of one recording, a class."""
        if rows.has_times(row) or (rows.layout.class_columns and rows.layout.labels(row)):
            return False
        if rows.text(row, "label").lower() in MISSING:
            return True
        if span_mark(rows.text(row, "label")):
            return False
        if "filename" not in rows.columns:
            self.left_out["row(s) without times only declare a class"].append(origin)
        return "filename" not in rows.columns

    def _note_padding(self, row: TextRow, column: int | None, label: str, origin: str) -> None:
        text = row.cells[column] if column is not None and column < len(row.cells) else ""
        if text != text.strip():
            self.padded.setdefault(label, f"{origin}: the label {text!r}")

    def _own_name(self, file: Path) -> str:
        return self.full_names.get(self.own_names[file], self.own_names[file])

    def _name(self, written: str, file: Path) -> str:
        """The name in the reading of a recording that this file speaks of for the first time."""
        own, name = self.own_names[file], written
        if not written:
            name = self._own_name(file)
        elif _stem(written) == _stem(own):
            # A bare `a.wav` in `x/a.txt` is `x/a.wav`, which keeps it apart from `y/a.wav`.
            folder, base = own.rpartition("/")[0], base_name(written)
            is_shared = self.namesakes[_stem(own)] > 1 and is_absolute(written)
            if folder and (written == base or is_shared):
                name = f"{folder}/{base}"
            if NUMBERED_TABLE.search(file.name):
                name = self.full_names.setdefault(own, name)
        else:
            self.names_others = True
        self._list(name)
        # A combined table beside the tables that it was made of repeats their events.
        if (first := self.first_file.setdefault(name, file)) != file and name not in self.seen:
            is_numbered = all(NUMBERED_TABLE.search(each.name) for each in (file, first))
            if not is_numbered:
                self.seen[name] = dict.fromkeys(map(_key, self.labels.events[name]), first)
        return name

    def _list(self, name: str) -> None:
        self.labels.events.setdefault(name, [])
        self.labels.origins.setdefault(name, [])


def _stem(name: str) -> str:
    return AUDIO_SUFFIX.sub("", base_name(name))


def _key(event: Event) -> object:
    return round(event.onset, 4), round(event.offset, 4), event.label
