"""Clip tags and lists of recordings from a user's tables."""

import re
import unicodedata
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.labels.answers import NO_ANSWERS, Answers
from sedflow.labels.files import find_label_files
from sedflow.labels.headings import roles
from sedflow.labels.kinds import FILENAMES, TAGS
from sedflow.labels.layout import TableLayout, find_layout
from sedflow.labels.reading import Tags, assign
from sedflow.labels.rows import filename
from sedflow.labels.table import TextRow, TextTable, cell, read_table


def read_tags(path: Path, group_column: str = "group", answers: Answers = NO_ANSWERS) -> Tags:
    """Each recording's classes, from rows that hold one or several. A row may hold none."""
    try:
        tags = Tags(files=find_label_files(path, detections=False))
        table = _read_tag_table(path)
        if table.rows:
            layout = find_layout([table], answers, group_column, timed=False)
            _add_rows(tags, table, layout)
            tags.account_for(path, [layout], answers)
            tags.note_skipped_lines([table])
    except UserError as error:
        return Tags(problems=[str(error)])
    # Taken at its word, a table that lost its column would teach that no class is ever there.
    if not tags.problems and not any(tags.tags.values()):
        tags.problems.append(f"{path}: holds no tags. {TAGS.expected}")
    return tags


def read_filenames(path: Path) -> list[str]:
    """The recordings that a table names, each once."""
    table = read_table(path, FILENAMES)
    column = roles(table.header).get("filename", [0])[0]
    return list(dict.fromkeys(filter(None, (cell(row, column) for row in table.rows))))


def _read_tag_table(path: Path) -> TextTable:
    """A header with an unusual heading for the tags is known only by its filename."""
    table = read_table(path, TAGS._replace(is_header=FILENAMES.is_header))
    if table.has_header and "label" not in roles(table.header):
        is_title = any(TAGS.is_header(roles(tuple(row.cells))) for row in table.rows[:50])
        return read_table(path, TAGS) if is_title else table
    return table


def _add_rows(tags: Tags, table: TextTable, layout: TableLayout) -> None:
    left_out = 0
    for row in table.rows:
        try:
            name = filename(row, layout)
            found = set(tags.tags.get(name, []))
            for text, verdict in layout.labels(row):
                if verdict == "yes":
                    found.update(_split_tags(text, row, layout))
                else:
                    left_out += 1
            assign(tags.groups, name, layout.text(row, "group"), "group")
            tags.tags[name] = sorted(found)
        except UserError as error:
            tags.problems.append(f"{table.path}:{row.line}: {error}")
    if left_out:
        tags.notes.append(f"{table.path}: {left_out} absent, rejected or unsure tag(s) left out.")


def _split_tags(text: str, row: TextRow, layout: TableLayout) -> list[str]:
    """Tags in the last column may run on, as in `a.wav,Cat,Dog`."""
    width = len(layout.columns.header)
    if len(row.cells) > width and layout.places.get("label") != width - 1:
        raise UserError(f"{len(row.cells)} cells for {width} columns. Put quotes around the tags.")
    text = ",".join([text, *(cell(row, each) for each in range(width, len(row.cells)))])
    tags = (tag.strip() for tag in re.split("[,;\n]", unicodedata.normalize("NFC", text)))
    return [tag for tag in tags if tag]
