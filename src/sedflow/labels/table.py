"""From a text file to rows of cells, whatever its separator and wherever its header is."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sedflow.core.errors import UserError
from sedflow.io.folders import AUDIO_SUFFIX
from sedflow.io.tsv import unguard
from sedflow.labels.columns import number, plain, roles

MAX_BYTES = 200_000_000
MAX_LINES = 2_000_000
MAX_LINE_LENGTH = 10_000
HEAD_LINES = 50  # a header is looked for in these
SEPARATORS = "\t;,| "  # the likeliest to be part of a cell come last


class Row(NamedTuple):
    line: int
    cells: list[str]  # less the empty ones at the end


class Kind(NamedTuple):
    """A kind of table, and how to tell it by its content."""

    expected: str
    is_header: Callable[[Sequence[str]], bool]  # given the roles that a row names
    header_for: Callable[[Sequence[str]], list[str] | None]  # given a row of data


@dataclass
class Table:
    path: Path
    header: list[str]  # as written, or as it would be written if the file had one
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    def columns(self, group_column: str = "group") -> dict[str, int]:
        """The column of each role. One that the user chose as the group must be there."""
        columns = {role: found[0] for role, found in roles(self.header).items()}
        headings = [plain(heading) for heading in self.header]
        if plain(group_column) in headings:
            columns["group"] = headings.index(plain(group_column))
        elif group_column != "group" and self.rows:
            raise UserError(
                f"{self.path}: no column is called {group_column!r}. "
                f"Choose the group from: {', '.join(self.header)}."
            )
        return columns


def read_table(path: Path, kind: Kind) -> Table:
    """A file without any text has no header and no rows."""
    lines = _read_lines(path)
    if not any(line.strip() for line in lines):
        return Table(path, [], [])
    table = _with_header(path, lines, kind) or _without_header(path, lines, kind)
    if table is None:
        line, text = next((n, text) for n, text in enumerate(lines, 1) if text.strip())
        raise UserError(
            f"{path}:{line}: cannot tell the columns of {_brief(text)}. {kind.expected}"
        )
    return table


def cell(row: Row, column: int | None) -> str:
    """Without the spaces around it. Empty if the row or the table has no such column."""
    if column is None or column >= len(row.cells):
        return ""
    return unguard(row.cells[column].strip())


def _read_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            # The size of a pipe is unknown, and reads as 0.
            is_small = path.stat().st_size <= MAX_BYTES
            data = file.read(MAX_BYTES + 1) if is_small else b""
        if not is_small or len(data) > MAX_BYTES:
            raise UserError(f"{path}: a label file may hold {MAX_BYTES:,} bytes at most.")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}:{line}: not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    if "\0" in text:
        raise UserError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8'.")
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise UserError(f"{path}: a label file may hold {MAX_LINES:,} lines at most.")
    lines = io.StringIO(text, newline=None).readlines()
    for line, text in enumerate(lines, 1):
        if len(text) > MAX_LINE_LENGTH:
            raise UserError(f"{path}:{line}: a line may be {MAX_LINE_LENGTH:,} characters at most.")
    return lines


def _with_header(path: Path, lines: list[str], kind: Kind) -> Table | None:
    for separator in SEPARATORS:
        for line, cells in islice(_each_line(lines, separator), HEAD_LINES):
            if kind.is_header(list(roles(cells))):
                rows = _split(path, lines, separator, start=line)
                # Tables that were joined repeat their header.
                return Table(path, _stripped(cells), [row for row in rows if row.cells != cells])
            if kind.header_for(_stripped(cells)):
                break
    return None


def _without_header(path: Path, lines: list[str], kind: Kind) -> Table | None:
    def rows_understood(separator: str) -> int:
        head = islice(_each_line(lines, separator), HEAD_LINES)
        return sum(bool(kind.header_for(_stripped(row.cells))) for row in head)

    for separator in sorted(SEPARATORS, key=rows_understood, reverse=True):
        above: list[Row] = []
        for row in _each_line(lines, separator):
            if header := kind.header_for(_stripped(row.cells)):
                start = next((each for each in above if not _is_title(each.cells)), row).line - 1
                notes = [
                    f"{path}:{each.line}: {_brief(lines[each.line - 1])} is skipped as a title."
                    for each in above
                    if each.line <= start
                ]
                return Table(path, header, _split(path, lines, separator, start), notes)
            above.append(row)
            if len(above) > HEAD_LINES and not _names_audio(row.cells):
                break
        # Nothing but recordings without events.
        if above and all(_names_audio(row.cells) and len(row.cells) <= 2 for row in above):
            return Table(path, ["filename", "scene", "onset", "offset", "label"], above)
    return None


def _is_title(cells: list[str]) -> bool:
    """Anything that could be a header or a row is kept, so that it is named if it is wrong."""
    return len(cells) < 3 and not _names_audio(cells) and number(cells[0].strip()) is None


def _names_audio(cells: list[str]) -> bool:
    return bool(AUDIO_SUFFIX.search(cells[0].strip()))


def _each_line(lines: list[str], separator: str) -> Iterator[Row]:
    """Line by line, so that a stray quote in a title hides nothing."""
    for line, text in enumerate(lines, 1):
        cells = next(csv.reader([text.rstrip("\n")], delimiter=separator, skipinitialspace=True))
        if _is_content(_trimmed(cells)):
            yield Row(line, cells)


def _split(path: Path, lines: list[str], separator: str, start: int) -> list[Row]:
    """The rows after the first `start` lines."""
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], start + 1
    try:
        for cells in reader:
            if start + reader.line_num > line and separator == "\t" and "\t" in "".join(cells):
                raise csv.Error
            rows.append(Row(line, cells))
            line = start + reader.line_num + 1
    except csv.Error as error:
        if separator != "\t":
            raise UserError(f"{path}:{line}: a quoted cell doesn't end with its quote.") from error
        # Raven and Audacity never quote, so a quote there is part of the text.
        rows = [Row(n, text.split("\t")) for n, text in enumerate(lines[start:], start + 1)]
        rows = [Row(n, [each.rstrip("\n") for each in cells]) for n, cells in rows]
    return [row for row in rows if _is_content(_trimmed(row.cells))]


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _stripped(cells: list[str]) -> list[str]:
    return [each.strip() for each in cells]


def _is_content(cells: list[str]) -> bool:
    """Not empty, not a comment, and not the frequencies that Audacity puts under a label."""
    if not cells or cells[0] == "\\":
        return False
    return not cells[0].startswith("#") or len(cells) > 2 or _names_audio(cells)


def _brief(text: str) -> str:
    return repr(text.strip()[:80])
