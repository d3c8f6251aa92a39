"""From a text file to rows of cells, whatever its separator and wherever its header is."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sedflow.core.errors import UserError
from sedflow.io.tsv import unguard
from sedflow.labels.headings import roles
from sedflow.labels.values import is_audio, is_number

MAX_BYTES = 200_000_000
MAX_LINES = 2_000_000
MAX_LINE_LENGTH = 1_000_000  # Raven's contours hold a value for each frame of a selection
MAX_COLUMNS = 2_000
HEAD_LINES = 50  # a header is looked for in these
SEPARATORS = "\t;,| "  # the likeliest to be part of a cell come last
EXPORT_CURE = "Export the labels as CSV or tab-separated text."
_NOT_A_TABLE = re.compile(r"""\s*(\[\s*[\[{\]]|\{\s*["'}]|<\?xml|File type = "ooText)""")
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))


class TextRow(NamedTuple):
    line: int
    cells: list[str]  # less the empty ones at the end


class TableKind(NamedTuple):
    """A kind of table, and how to tell it by its content."""

    expected: str
    is_header: Callable[[Collection[str]], bool]  # given the roles that a row names
    header_for: Callable[[Sequence[str]], Sequence[str] | None]  # given a row of data


@dataclass
class TextTable:
    path: Path
    header: tuple[str, ...]  # as written, or as it would be written if the file had one
    rows: list[TextRow]
    has_header: bool = True
    titles: list[str] = field(default_factory=list)  # the place and text of each skipped line
    commented_rows: list[str] = field(default_factory=list)  # the place of each


def read_table(path: Path, kind: TableKind) -> TextTable:
    """A file without any text has no header and no rows."""
    lines = _read_lines(path)
    if not any(line.strip() for line in lines):
        return TextTable(path, (), [], has_header=False)
    table = _with_header(path, lines, kind) or _without_header(path, lines, kind)
    if table is None:
        line, text = next((n, text) for n, text in enumerate(lines, 1) if text.strip())
        raise UserError(
            f"{path}:{line}: cannot tell the columns of {_brief(text)}. {kind.expected}"
        )
    return table


def cell(row: TextRow, column: int | None) -> str:
    """Without the spaces around it. Empty if the row or the table has no such column."""
    if column is None or column >= len(row.cells):
        return ""
    text = row.cells[column].strip()
    return unguard(text) if "'" in text else text


def _read_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            # The size of a pipe is unknown, and reads as 0.
            size = path.stat().st_size
            data = file.read((size or MAX_BYTES) + 1) if size <= MAX_BYTES else b""
        if max(size, len(data)) > MAX_BYTES:
            raise UserError(f"{path}: a label file may hold {MAX_BYTES:,} bytes at most.")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}:{line}: not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    if "\0" in text:
        raise UserError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8'.")
    if _NOT_A_TABLE.match(text):
        raise UserError(f"{path}: holds JSON, XML or a TextGrid, not a table. {EXPORT_CURE}")
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise UserError(f"{path}: a label file may hold {MAX_LINES:,} lines at most.")
    lines = io.StringIO(text, newline=None).readlines()
    for line, text in enumerate(lines, 1):
        if len(text) > MAX_LINE_LENGTH:
            raise UserError(f"{path}:{line}: a line may be {MAX_LINE_LENGTH:,} characters at most.")
    return lines


def _with_header(path: Path, lines: list[str], kind: TableKind) -> TextTable | None:
    for separator in SEPARATORS:
        for line, cells in islice(_each_line(lines, separator, comments=True), HEAD_LINES):
            header, is_comment = _stripped(cells), _is_comment(lines[line - 1], cells)
            if not is_comment and kind.header_for(header) and not kind.is_header(roles(header)):
                break
            # A header may be a comment, as NumPy writes it, but a sentence is no header.
            if kind.is_header(roles(header)) and not (is_comment and separator == " "):
                table = _split(TextTable(path, header, []), lines, separator, start=line)
                # Tables that were joined repeat their header.
                table.rows = [row for row in table.rows if row.cells != cells]
                if table.rows or _is_surely_a_header(header, separator):
                    return table
    return None


def _is_surely_a_header(header: tuple[str, ...], separator: str) -> bool:
    """Without rows to confirm it, prose that says "from" and "to" must not pass for a table."""
    known = sum(map(len, roles(header).values()))
    return known >= len(header) or separator == "\t" or (separator != " " and known > 2)


def _without_header(path: Path, lines: list[str], kind: TableKind) -> TextTable | None:
    def rows_understood(separator: str) -> int:
        head = islice(_each_line(lines, separator), HEAD_LINES)
        return sum(bool(kind.header_for(_stripped(row.cells))) for row in head)

    used = (each for each in SEPARATORS if each == "\t" or each in "".join(lines[:HEAD_LINES]))
    for separator in sorted(used, key=rows_understood, reverse=True):
        above: list[TextRow] = []
        for row in _each_line(lines, separator):
            if header := kind.header_for(_stripped(row.cells)):
                first = next((each for each in above if not _is_title(each.cells)), row).line
                titles = [f"{path}:{n}: {_brief(lines[n - 1])}" for n, _ in above if n < first]
                table = TextTable(path, tuple(header), [], has_header=False, titles=titles)
                start = max((n for n, _ in above if n < first), default=0)
                return _split(table, lines, separator, start)
            above.append(row)
            if len(above) > HEAD_LINES and not _names_audio(row.cells):
                break
        # Nothing but recordings without events.
        if above and all(_names_audio(row.cells) and len(row.cells) <= 2 for row in above):
            header = ("filename", "scene", "onset", "offset", "label")
            return TextTable(path, header, above, has_header=False)
    return None


def _is_title(cells: list[str]) -> bool:
    """Anything that could be a header or a row is kept, so that it is named if it is wrong."""
    return len(cells) < 3 and not _names_audio(cells) and not is_number(cells[0].strip())


def _names_audio(cells: list[str]) -> bool:
    return is_audio(cells[0].strip())


def _each_line(lines: list[str], separator: str, comments: bool = False) -> Iterator[TextRow]:
    """Line by line, so that a stray quote in a title hides nothing."""
    for line, text in enumerate(lines, 1):
        cells = next(csv.reader([text.rstrip("\n")], delimiter=separator, skipinitialspace=True))
        if _is_content(_trimmed(cells)) and (comments or not _is_comment(text, cells)):
            yield TextRow(line, cells[:MAX_COLUMNS])


def _split(table: TextTable, lines: list[str], separator: str, start: int) -> TextTable:
    """Give the table the rows after the first `start` lines."""
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], start + 1
    try:
        for cells in reader:
            if start + reader.line_num > line and separator == "\t" and "\t" in "".join(cells):
                raise csv.Error
            rows.append(TextRow(line, cells))
            line = start + reader.line_num + 1
    except csv.Error as error:
        if separator != "\t":
            cause = "a quoted cell doesn't end with its quote."
            raise UserError(f"{table.path}:{line}: {cause}") from error
        # Raven and Audacity never quote, so a quote there is part of the text.
        numbered = enumerate(lines[start:], start + 1)
        rows = [TextRow(n, text.rstrip("\n").split("\t")) for n, text in numbered]
    for row in rows:
        if not _is_content(_trimmed(row.cells)):
            continue
        if "#" not in row.cells[0] or not _is_comment(lines[row.line - 1], row.cells):
            table.rows.append(row)
        elif _names_audio(row.cells) or any(map(is_number, row.cells[1:3])):
            table.commented_rows.append(f"{table.path}:{row.line}")
    return table


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _stripped(cells: list[str]) -> tuple[str, ...]:
    return tuple(each.strip() for each in cells)


def _is_content(cells: list[str]) -> bool:
    """Not empty, and not the frequencies that Audacity puts under a label."""
    return bool(cells) and cells[0] != "\\"


def _is_comment(text: str, cells: list[str]) -> bool:
    """Quotes keep a row whose first cell starts with `#` from being a comment."""
    if not cells[0].startswith("#") or _SPREADSHEET_ERROR.fullmatch(cells[0]):
        return False
    return not text.startswith('"') or (len(cells) == 1 and not _names_audio(cells))


def _brief(text: str) -> str:
    return repr(text.strip()[:80])
