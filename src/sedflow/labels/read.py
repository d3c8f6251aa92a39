"""Events from a user's table, or from a folder with a file for each recording."""

from collections import defaultdict
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.labels.answers import NO_ANSWERS, Answers
from sedflow.labels.collector import EventCollector
from sedflow.labels.files import NUMBERED_TABLE, find_label_files, is_side_file
from sedflow.labels.kinds import EVENTS
from sedflow.labels.layout import find_layout, require_one_label_column
from sedflow.labels.pairing import pair
from sedflow.labels.reading import Labels
from sedflow.labels.recordings import recording_codes
from sedflow.labels.table import TextTable, read_table
from sedflow.labels.tags import read_filenames, read_tags

__all__ = ["read_filenames", "read_labels", "read_tags"]


def read_labels(
    path: Path, group_column: str = "group", answers: Answers = NO_ANSWERS, detections: bool = False
) -> Labels:
    """What is wrong or unclear goes to `problems`.

    `detections` says that these are a detector's events, where a low confidence is no doubt.
    """
    try:
        labels = Labels(files=find_label_files(path, detections))
    except UserError as error:
        return Labels(problems=[str(error)])
    labels.notes += labels.files.notes
    tables = _read_tables(path, labels)
    by_header = defaultdict(list)
    for table in tables:
        if table.rows:
            by_header[table.header].append(table)
    layouts = {}
    for header, alike in by_header.items():
        try:
            layouts[header] = find_layout(
                alike, answers, group_column, detections=detections, in_folder=len(tables) > 1
            )
        except UserError as error:
            labels.problems.append(str(error))
    labels.has_filenames = any("filename" in each.places for each in layouts.values())
    labels.has_verdicts = any(each.verdicts for each in layouts.values())
    for layout in layouts.values():
        labels.codes |= recording_codes(layout.columns)
    collector = EventCollector(labels, answers.use == "partial")
    try:
        require_one_label_column(list(layouts.values()), answers)
    except UserError as error:
        labels.problems.append(str(error))
    collector.add_tables(
        [(each, layouts[each.header]) for each in tables if each.header in layouts]
    )
    collector.add_empty_tables([each for each in tables if not each.rows], len(tables) > 1)
    labels.account_for(path, list(layouts.values()), answers)
    labels.note_skipped_lines(tables)
    labels.notes += collector.notes(path)
    _forget_unread(labels)
    return labels


def _read_tables(path: Path, labels: Labels) -> list[TextTable]:
    tables = []
    first: dict[str, Path] = {}
    for file, name in list(labels.files.names.items()):
        try:
            tables.append(read_table(file, EVENTS))
        except UserError as error:
            if file != path and is_side_file(file.name):
                labels.files.passed_over.append(file.relative_to(path).as_posix())
                labels.files.unread[labels.files.names.pop(file)] = labels.files.passed_over[-1]
            else:
                labels.problems.append(str(error))
            continue
        other = first.setdefault(name, file)
        if other != file and not all(NUMBERED_TABLE.search(each.name) for each in (file, other)):
            labels.problems.append(f"{file}: {other.name} labels {name} too. Keep one of them.")
    return tables


def _forget_unread(labels: Labels) -> None:
    """A recording is not known to be free of events while a file that may list some is unread."""
    if labels.files.unread:
        for name in pair(labels.files.unread, labels.events).matched.values():
            if not labels.events[name]:
                del labels.events[name], labels.origins[name]
