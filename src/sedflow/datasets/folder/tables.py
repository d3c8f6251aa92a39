"""Reads a dataset's label tables, and accounts for the other files in its folders."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sedflow.datasets.folder.classes import select_classes
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.index import passed_over
from sedflow.datasets.manifest import STRONG, TAGGED
from sedflow.datasets.settings import TEST, Folder, several
from sedflow.io.folders import describe_files
from sedflow.labels.answers import Answers
from sedflow.labels.read import read_labels, read_tags
from sedflow.labels.reading import Reading, unused_answers

UNREADABLE = (
    "Labels that can't be read. In config.yaml, an option is a setting of the dataset, with `_` "
    "for `-`."
)


class Source(NamedTuple):
    """A table or a folder of tables, and the part of the dataset that it labels."""

    part: str
    path: Path
    reading: Reading


def read_tables(settings: Folder, findings: Findings) -> list[Source]:
    """The test labels come first, so that they get any recording that two tables name."""
    answers = settings.answers
    given: list[tuple[str, Callable[..., Reading], Path | tuple[Path, ...] | None, Answers]] = [
        (TEST, read_labels, settings.test_labels, replace(answers, use="scoring")),
        (STRONG, read_labels, settings.labels, answers),
        (STRONG, read_labels, settings.partial, replace(answers, use="partial")),
        (TAGGED, read_tags, settings.tags, replace(answers, use="scoring")),
    ]
    sources = [
        Source(part, path, _read(reader, path, own_answers, settings, findings))
        for part, reader, paths, own_answers in given
        for path in several(paths)
    ]
    readings = [each.reading for each in sources]
    unused = unused_answers(answers, readings) + select_classes(readings, settings)
    findings.error("Options that fit no table. Correct them, or leave them out.", *unused)
    return sources


def _read(
    reader: Callable[..., Reading],
    path: Path,
    answers: Answers,
    settings: Folder,
    findings: Findings,
) -> Reading:
    reading = reader(path, settings.group_column, answers)
    # Only the main table must have the group column.
    is_optional = path != settings.tables[0] and settings.group_column != "group"
    if is_optional and reading.problems and not reading.groups:
        reading = reader(path, "group", answers)
    findings.error(UNREADABLE, *reading.problems)
    findings.note("Choices made in reading the labels", *reading.notes)
    if reading.files.are_detections and answers.use == "scoring":
        findings.error("Detections given as the labels to score against. Give your own.", str(path))
    return reading


def count_passed_over(settings: Folder, sources: Sequence[Source], findings: Findings) -> None:
    """A folder inside another is not counted twice."""
    counted = {table.resolve() for table in settings.tables}
    for _, path, reading in sources:
        if path.is_dir():
            findings.passed_over += reading.files.describe_passed_over(path)
    roots = counted | {folder.resolve() for folder in settings.audio_folders}
    for folder in dict.fromkeys(settings.audio_folders):
        root = folder.resolve()
        if any(root.is_relative_to(each) for each in roots if each != root or each in counted):
            continue
        inner = [each.relative_to(root).as_posix() for each in counted if each.is_relative_to(root)]
        prefixes = tuple(f"{each}/" for each in inner)
        if others := [name for name in passed_over(folder) if not f"{name}/".startswith(prefixes)]:
            findings.passed_over.append(
                f"{folder}: passed over {len(others):,} file(s) that are not audio: "
                f"{describe_files(others)}."
            )
