"""Reads a dataset's label tables, and accounts for the other files in its folders."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.index import passed_over
from sedflow.datasets.settings import Folder
from sedflow.io.folders import describe_files
from sedflow.labels.answers import Answers
from sedflow.labels.files import DETECTIONS
from sedflow.labels.read import read_labels, read_tags
from sedflow.labels.reading import Labels, Reading, Tags, unused_answers

AnyReading = TypeVar("AnyReading", bound=Reading)

UNREADABLE = (
    "Labels that can't be read. In config.yaml, an option is a setting of the dataset, with `_` "
    "for `-`."
)


def read_tables(settings: Folder, findings: Findings) -> tuple[Labels, Tags, Labels]:
    """The training labels, the tags and the test labels. Each is empty if it is not given."""

    def read(
        reader: Callable[[Path, str, Answers], AnyReading], path: Path | None
    ) -> AnyReading | None:
        if path is None:
            return None
        reading = reader(path, settings.group_column, settings.answers)
        # Only the main table must have the group column.
        is_optional = path != settings.tables[0] and settings.group_column != "group"
        if is_optional and reading.problems and not reading.groups:
            reading = reader(path, "group", settings.answers)
        findings.error(UNREADABLE, *reading.problems)
        findings.note("Choices made in reading the labels", *reading.notes)
        if reading.files.are_detections:
            findings.error(
                "Detections given as labels. Give your own labels or, once you have corrected "
                f"these, remove `{DETECTIONS[:-1]}` from their names.",
                str(path),
            )
        return reading

    strong = read(read_labels, settings.labels) or Labels()
    tags = read(read_tags, settings.tags) or Tags()
    test = read(read_labels, settings.test_labels) or Labels()
    unused = unused_answers(settings.answers, [strong, tags, test])
    findings.error("Options that fit no table. Correct them, or leave them out.", *unused)
    return strong, tags, test


def count_passed_over(settings: Folder, readings: Sequence[Reading], findings: Findings) -> None:
    """`readings` are those of `read_tables`. A folder inside another is not counted twice."""
    counted = {table.resolve() for table in settings.tables}
    label_folders = (settings.labels, settings.tags, settings.test_labels)
    for folder, reading in zip(label_folders, readings, strict=True):
        if folder and folder.is_dir():
            findings.passed_over += reading.files.describe_passed_over(folder)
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
