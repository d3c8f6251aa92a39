"""Tab-separated text that a spreadsheet shows and never runs."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from sedflow.io.files import write_text

_FORMULA = re.compile(r"'*\s*[-+=@]")
# These can call nothing, and other programs must find them unchanged: many YouTube clips have
# a name that begins with a minus sign.
_HARMLESS = re.compile(r"[-+][\d.]+|[-+]\d\d:\d\d|-[\w./-]*\.(wav|flac|ogg|mp3)", re.IGNORECASE)


def write_tsv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, format_tsv(header, rows))


def format_tsv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """None is an empty cell."""
    return "".join(map(_line, chain([header], rows)))


def quote(text: str) -> str:
    """Only where a reader would go wrong without, since Raven and Audacity show the quotes."""
    return '"' + text.replace('"', '""') + '"' if re.search(r'^"|[\t\r\n]', text) else text


def unguard(cell: str) -> str:
    """Drop the apostrophe that kept a cell from being a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def first_cell(value: object) -> str:
    """Without quotes, a line that starts with `#` would be a comment."""
    cell = _cell(value)
    return '"' + cell.replace('"', '""') + '"' if cell.startswith("#") else cell


def _line(row: Sequence[object]) -> str:
    return "\t".join([*map(first_cell, row[:1]), *map(_cell, row[1:])]) + "\n"


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    return value if value[:1].isdigit() and value.isprintable() else _text_cell(value)


@lru_cache(4096)
def _text_cell(text: str) -> str:
    is_risky = _FORMULA.match(text) and not _HARMLESS.fullmatch(text)
    return quote("'" + text if is_risky else text)
