"""Tab-separated text that a spreadsheet shows and never runs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from sedflow.io.files import atomic

_FORMULA = re.compile(r"'*\s*[-+=@]")
# These can call nothing, and other programs must find them unchanged: many YouTube clips have
# a name that begins with a minus sign.
_HARMLESS = re.compile(r"[-+][\d.]+|[-+]\d\d:\d\d|-[\w./-]*\.(wav|flac|ogg|mp3)", re.IGNORECASE)


def write_tsv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_pieces(path, tsv_lines(header, rows))


def write_pieces(path: Path, pieces: Iterable[str]) -> None:
    """As they come, so that a long table is never whole in memory."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def format_tsv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(tsv_lines(header, rows))


def tsv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """None is an empty cell."""
    return map(_line, chain([header], rows))


def quote(text: str) -> str:
    """Only where a reader would go wrong without, since Raven and Audacity show the quotes."""
    return '"' + text.replace('"', '""') + '"' if re.search(r'^"|[\t\r\n]', text) else text


def unguard(cell: str) -> str:
    """Drop the apostrophe that kept a cell from being a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def first_cell(value: object) -> str:
    """Without quotes, a line that starts with `#` would be a comment."""
    cell = format_cell(value)
    return '"' + cell.replace('"', '""') + '"' if cell.startswith("#") else cell


def format_cell(value: object) -> str:
    if isinstance(value, str):
        return value if value[:1].isdigit() and value.isprintable() else _text_cell(value)
    return "" if value is None else str(value)


def _line(row: Sequence[object]) -> str:
    return "\t".join([*map(first_cell, row[:1]), *map(format_cell, row[1:])]) + "\n"


@lru_cache(4096)
def _text_cell(text: str) -> str:
    is_risky = _FORMULA.match(text) and not _HARMLESS.fullmatch(text)
    return quote("'" + text if is_risky else text)
