"""From the rows of a table to recordings' names and spans of time."""

import re
import unicodedata
from functools import cached_property

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.labels.kinds import EVENTS
from sedflow.labels.layout import TIMES, TableLayout
from sedflow.labels.table import TextRow, TextTable
from sedflow.labels.values import MISSING, Verdict, base_name, number, span_mark

MAX_TIME_S = 1_000_000  # over 11 days
# A label that names no class. BirdNET writes it for a recording without detections.
PLACEHOLDERS: dict[str, Verdict] = {"nocall": "no"}
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")


def filename(row: TextRow, layout: TableLayout) -> str:
    name = layout.text(row, "filename").removesuffix(".eaf")
    if not name:
        raise UserError("the filename is empty. Name the recording in every row.")
    folder = layout.text(row, "folder").rstrip("/\\")
    return f"{folder}/{name}" if folder not in ("", ".") and base_name(name) == name else name


class EventRows:
    """Reads the rows of one table. A row's error gives the cause; the caller adds the line."""

    def __init__(self, table: TextTable, layout: TableLayout) -> None:
        self.table, self.layout, self.text = table, layout, layout.text
        self.columns = layout.columns.taken
        self._check_sound_sequence()

    def has_times(self, row: TextRow) -> bool:
        if self.text(row, "onset").lower() not in MISSING:
            return True
        return any(self.text(row, role).lower() not in MISSING for role in TIMES)

    def spans(self, row: TextRow) -> list[tuple[Event, Verdict]]:
        """One for each class that the row speaks of."""
        if len(row.cells) > len(self.table.header):
            raise UserError(
                f"{len(row.cells)} cells for {len(self.table.header)} columns. "
                "Put quotes around a cell that holds the separator."
            )
        # A mark without times is about the whole recording.
        is_whole = not self.has_times(row) and span_mark(self.text(row, "label"))
        onset, offset = (0.0, float(MAX_TIME_S)) if is_whole else self._times(row)
        confidence = number(text) if (text := self.text(row, "confidence")) else None
        spans = []
        for label, verdict in self.layout.labels(row):
            if not label and verdict == "yes":
                raise UserError(
                    "the label is empty. Name the class, delete the row, or give `--class NAME`."
                )
            if "\n" in label or "\t" in label:
                raise UserError(f"the label {label[:40]!r} holds a line break or a tab. Remove it.")
            event = Event(onset, offset, unicodedata.normalize("NFC", label), confidence)
            spans.append((event, PLACEHOLDERS.get(label, verdict)))
        return spans

    def _times(self, row: TextRow) -> tuple[float, float]:
        onset = self._seconds(row, "onset")
        if "offset" in self.columns:
            offset = self._seconds(row, "offset")
        else:
            offset = round(onset + self._seconds(row, "duration"), 9)
        if offset < onset:
            raise UserError(f"the event ends at {offset:g} s, before it starts at {onset:g} s.")
        if "file_offset" not in self.columns or "filename" not in self.columns:
            return onset, offset
        # Raven's times run on from one file to the next.
        end_file = self.text(row, "end_file")
        if end_file and base_name(end_file) != base_name(self.text(row, "filename")):
            raise UserError("the selection runs into the next file. Split it in two.")
        start = self._seconds(row, "file_offset")
        return start, round(start + offset - onset, 9)

    def _seconds(self, row: TextRow, role: str) -> float:
        text, column = self.text(row, role), self.columns[role]
        value = number(text.removesuffix("s").rstrip())
        if value is None:
            cure = "Correct it, or delete the row."
            if row is self.table.rows[0]:  # perhaps a header that we don't know
                cure += f" Is this the header? {EVENTS.expected}"
            raise UserError(f"{column.heading} is {text[:40]!r}, not a time in seconds. {cure}")
        if "," in text and _THOUSANDS_OR_DECIMAL.fullmatch(text) and self._has_decimal_points:
            raise UserError(
                f"{column.heading} is {text}, and other times have a decimal point. "
                f"Write {text.replace(',', '.')} or {text.replace(',', '')}."
            )
        if column.name.endswith("msec"):
            value /= 1000
        runs_on = "file_offset" in self.columns and role in ("onset", "offset")
        if value < 0 or value > MAX_TIME_S * (1000 if runs_on else 1):
            raise UserError(
                f"{column.heading} is {text[:40]}. Give seconds from the start of the recording, "
                f"between 0 and {MAX_TIME_S:,}."
            )
        return value

    @cached_property
    def _has_decimal_points(self) -> bool:
        times = (self.text(row, role) for row in self.table.rows for role in ("onset", "offset"))
        return any("." in text and "," not in text for text in times)

    def _check_sound_sequence(self) -> None:
        """A Raven table over several files needs both the file and the time in it."""
        rows, names = self.table.rows, self.columns.get("filename")
        if names and "file_offset" not in self.columns and names.name.startswith("begin"):
            runs_on = len({self.text(row, "filename") for row in rows}) > 1
            lacking = "File Offset (s)"
        elif not names and "file_offset" in self.columns:
            times = ((self.text(row, "onset"), self.text(row, "file_offset")) for row in rows)
            runs_on = any(b and abs((number(a) or 0) - (number(b) or 0)) > 0.1 for a, b in times)
            lacking = "Begin File"
        else:
            return
        if runs_on:
            raise UserError(
                f"{self.table.path}: the times run on over several files. Add the measurement "
                f"`{lacking}` in Raven, and save the table again."
            )
