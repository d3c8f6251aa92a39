"""From the rows of a DCASE, Raven or Audacity table to events."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.labels.columns import REMARKS, number, plain, roles, spare_columns
from sedflow.labels.table import Kind, Row, Table, cell

MAX_TIME_S = 1_000_000  # over 11 days

# Tables without a header. A row may stop short of its form.
FORMS = (
    ["onset", "offset", "label"],
    ["filename", "onset", "offset", "label"],
    ["onset", "offset", "label", "confidence"],
    ["filename", "onset", "offset", "label", "confidence"],
    ["filename", "scene", "onset", "offset", "label", "source", "id"],
)
_MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none", "-")  # as R and pandas write no time
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")


def _form_of(cells: Sequence[str]) -> list[str] | None:
    for form in FORMS:
        named = dict(zip(form, cells, strict=False))
        numbers = {role for role, text in named.items() if number(text) is not None}
        needed = {"onset", "offset"} | ({"confidence"} & set(named))
        if len(cells) <= len(form) and needed <= numbers and "scene" not in numbers:
            return form
    return None


EVENTS = Kind(
    "Give it the header `filename, onset, offset, event_label`, with times in seconds.",
    lambda found: "onset" in found and ("offset" in found or "duration" in found),
    _form_of,
)


class EventRows:
    """Reads the rows of one table. A row's error gives the cause; the caller adds the line."""

    def __init__(self, table: Table, group_column: str) -> None:
        self.table = table
        self.notes = list(table.notes)
        self.columns = table.columns(group_column)
        if table.rows:
            self.columns["label"] = self._label_column()
            self._check_sound_sequence()

    def text(self, row: Row, role: str) -> str:
        return cell(row, self.columns.get(role))

    def event(self, row: Row) -> Event | None:
        """None if the row only names its recording."""
        if len(row.cells) > len(self.table.header):
            raise UserError(
                f"{len(row.cells)} cells for {len(self.table.header)} columns. "
                "Put quotes around a cell that holds the separator."
            )
        label = self.text(row, "label")
        if all(self.text(row, role).lower() in _MISSING for role in ("onset", "offset", "label")):
            return None
        onset, offset = self._times(row)
        if not label:
            raise UserError("the label is empty. Name the class, or delete the row.")
        if "\n" in label or "\t" in label:
            raise UserError(f"the label {label[:40]!r} holds a line break or a tab. Remove it.")
        confidence = number(self.text(row, "confidence"))
        return Event(onset, offset, unicodedata.normalize("NFC", label), confidence)

    def _times(self, row: Row) -> tuple[float, float]:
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
        if self.text(row, "end_file") and _base(self.text(row, "end_file")) != _base(
            self.text(row, "filename")
        ):
            raise UserError("the selection runs into the next file. Split it in two.")
        start = self._seconds(row, "file_offset")
        return start, round(start + offset - onset, 9)

    def _seconds(self, row: Row, role: str) -> float:
        text = self.text(row, role)
        value = number(text.removesuffix("s").rstrip())
        heading = self.table.header[self.columns[role]]
        if value is None:
            cure = "Correct it, or delete the row."
            if row is self.table.rows[0]:  # perhaps a header that we don't know
                cure += f" Is this the header? {EVENTS.expected}"
            raise UserError(f"{heading} is {text[:40]!r}, not a time in seconds. {cure}")
        if _THOUSANDS_OR_DECIMAL.fullmatch(text) and self._has_decimal_points:
            raise UserError(
                f"{heading} is {text}, and other times have a decimal point. "
                f"Write {text.replace(',', '.')} or {text.replace(',', '')}."
            )
        runs_on = "file_offset" in self.columns and role in ("onset", "offset")
        if value < 0 or value > MAX_TIME_S * (1000 if runs_on else 1):
            raise UserError(
                f"{heading} is {text[:40]}. Give seconds from the start of the recording, "
                f"between 0 and {MAX_TIME_S:,}."
            )
        return value

    @cached_property
    def _has_decimal_points(self) -> bool:
        times = (self.text(row, role) for row in self.table.rows for role in ("onset", "offset"))
        return any("." in text and "," not in text for text in times)

    def _label_column(self) -> int:
        """The one with a usual heading, or else the only one that the user added."""
        path, header = self.table.path, self.table.header
        usual = roles(header).get("label", [])
        filled, spare = self._in_use(usual), self._in_use(spare_columns(header))
        if len(filled) > 1 and plain(header[filled[0]]) != "eventlabel":
            self.notes.append(
                f"{path}: the labels are taken from {header[filled[0]]!r}, not from "
                f"{header[filled[1]]!r}. To choose a column, call it `event_label`."
            )
        own = [column for column in spare if plain(header[column]) not in REMARKS]
        # Raven adds an Annotation column whether it is used or not.
        is_optional = "selection" in self.columns
        candidates = filled[:1] or (own if is_optional else []) or usual[:1] or own or spare
        if len(candidates) == 1:
            return candidates[0]
        choice = " or ".join(repr(header[column]) for column in candidates)
        cause = f"the labels could be under {choice}" if choice else "no column holds labels"
        raise UserError(f"{path}: {cause}. Call the right column `event_label` or `Annotation`.")

    def _in_use(self, columns: list[int]) -> list[int]:
        columns = [column for column in columns if column != self.columns.get("group")]
        return [column for column in columns if any(cell(row, column) for row in self.table.rows)]

    def _check_sound_sequence(self) -> None:
        if "filename" not in self.columns or "file_offset" in self.columns:
            return
        is_raven = plain(self.table.header[self.columns["filename"]]).startswith("begin")
        if is_raven and len({self.text(row, "filename") for row in self.table.rows}) > 1:
            raise UserError(
                f"{self.table.path}: the times run on over several files. Add the measurement "
                "`File Offset (s)` in Raven, and save the table again."
            )


def _base(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]
