"""Tab-separated text that a spreadsheet shows and never runs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from sedflow.io.files import write_text

_FORMULA = re.compile(r"'*\s*[-+=@]")
# These can call nothing, and other programs must find them unchanged: many YouTube clips have
# a name that begins with a minus sign.
_HARMLESS = re.compile(r"[-+][\d.]+|-[\w./-]*\.(wav|flac|ogg|mp3)", re.IGNORECASE)


def write_tsv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, format_tsv(header, rows))


def format_tsv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """None is an empty cell."""
    return "".join(map(_line, (header, *rows)))


def quote(text: str) -> str:
    """Only where a reader would go wrong without, since Raven and Audacity show the quotes."""
    return '"' + text.replace('"', '""') + '"' if re.search(r'^"|[\t\r\n]', text) else text


def unguard(cell: str) -> str:
    """Drop the apostrophe that kept a cell from being a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _line(row: Sequence[object]) -> str:
    cells = list(map(_cell, row))
    if cells and cells[0].startswith("#"):  # without quotes, the line would be a comment
        cells[0] = '"' + cells[0].replace('"', '""') + '"'
    return "\t".join(cells) + "\n"


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    is_risky = _FORMULA.match(value) and not _HARMLESS.fullmatch(value)
    return quote("'" + value if is_risky else value)
