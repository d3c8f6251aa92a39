"""Events, clip tags and lists of recordings from a user's files."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from sedflow.core.errors import UserError
from sedflow.core.events import EventTable
from sedflow.core.phrases import first_lines
from sedflow.io.folders import AUDIO_SUFFIX, is_hidden
from sedflow.labels.rows import EVENTS, EventRows
from sedflow.labels.table import MAX_BYTES, Kind, Row, cell, read_table

TEXT_SUFFIXES = (".txt", ".tsv", ".csv", ".ann", ".lab", ".tab")  # what is read in a folder
_NOT_LABELS = ("readme", "license", "licence", "config")  # AudioMoth writes a CONFIG.TXT
_NUMBERED_TABLE = re.compile(r"\.table\.\d+\.", re.IGNORECASE)
_WHOLE = re.compile(r"(?<=\d)[.,]0+$")  # pandas writes fold 1 as 1.0
_LABEL_SUFFIX = re.compile(
    r"(\.(sedflow|birdnet|table\.\d+|selections|selection\.table|results|labels))*\.[^.]*$",
    re.IGNORECASE,
)

TAGS = Kind(
    "Give it the header `filename, event_labels`.",
    lambda found: "filename" in found and "label" in found,
    lambda cells: ["filename", "labels"] if AUDIO_SUFFIX.search(cells[0]) else None,
)
FILENAMES = Kind(
    "Give it the header `filename`.", lambda found: "filename" in found, TAGS.header_for
)


@dataclass
class Reading:
    groups: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # every bad row or file, with its place
    notes: list[str] = field(default_factory=list)  # what was tidied or chosen, to tell the user

    def checked(self) -> Self:
        if self.problems:
            raise UserError(first_lines(self.problems))
        return self


@dataclass
class Labels(Reading):
    events: EventTable = field(default_factory=dict)
    folds: dict[str, str] = field(default_factory=dict)
    origins: dict[str, list[str]] = field(default_factory=dict)  # "file:line" of each event


@dataclass
class Tags(Reading):
    tags: dict[str, list[str]] = field(default_factory=dict)


def read_labels(path: Path, group_column: str = "group", detections: bool = False) -> Labels:
    """Read a table, or a folder with a file per recording. What is wrong goes to `problems`.

    Of a folder that holds both a user's labels and sedflow's detections, only one kind is read.
    """
    labels = Labels()
    try:
        files = {path: recording_name(path)}
        if path.is_dir():
            files = _by_recording(path, _label_files(path, detections, labels), labels)
    except UserError as error:
        return Labels(problems=[str(error)])
    for file, name in files.items():
        try:
            _add_file(labels, file, name, group_column)
        except UserError as error:
            labels.problems.append(str(error))
    return labels


def read_tags(path: Path, group_column: str = "group") -> Tags:
    """Each recording's classes, from rows that hold one or several. A row may hold none."""
    try:
        table = read_table(path, TAGS)
        columns = table.columns(group_column)
    except UserError as error:
        return Tags(problems=[str(error)])
    tags = Tags(notes=table.notes)
    for row in table.rows:
        try:
            name = _filename(row, columns["filename"])
            found = _tags_in(row, columns["label"], len(table.header))
            _assign(tags.groups, name, cell(row, columns.get("group")), "group")
            tags.tags[name] = sorted({*tags.tags.get(name, []), *found})
        except UserError as error:
            tags.problems.append(f"{path}:{row.line}: {error}")
    # Taken at its word, a table that lost its column would teach that no class is ever there.
    if not tags.problems and not any(tags.tags.values()):
        tags.problems.append(f"{path}: holds no tags. {TAGS.expected}")
    return tags


def read_filenames(path: Path) -> list[str]:
    """The recordings that a table names, each once."""
    table = read_table(path, FILENAMES)
    column = table.columns().get("filename")
    return list(dict.fromkeys(filter(None, (cell(row, column) for row in table.rows))))


def recording_name(file: Path) -> str:
    """`a.txt` and `a.Table.1.selections.txt` label `a`, and `a.wav.csv` labels `a.wav`."""
    return _LABEL_SUFFIX.sub("", file.name)


def _label_files(folder: Path, detections: bool, labels: Labels) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in TEXT_SUFFIXES
        and file.stem.lower() not in _NOT_LABELS
        and not any(map(is_hidden, file.relative_to(folder).parts))
        and not file.is_dir()
    ]
    if not files:
        raise UserError(f"{folder}: holds no label files ({', '.join(TEXT_SUFFIXES)}).")
    if sum(file.stat().st_size for file in files if file.exists()) > MAX_BYTES:
        raise UserError(f"{folder}: its label files may hold {MAX_BYTES:,} bytes at most.")
    # Or detections saved beside the audio would pass for the truth about unlabelled recordings.
    wanted = [file for file in files if (".sedflow." in file.name) == detections]
    if wanted and (skipped := len(files) - len(wanted)):
        kind = "other label file(s)" if detections else "file(s) of sedflow's detections"
        labels.notes.append(
            f"{folder}: skipped {skipped} {kind}. "
            "Here, a file with `.sedflow.` in its name counts as detections."
        )
    return wanted or files


def _by_recording(folder: Path, files: list[Path], labels: Labels) -> dict[Path, str]:
    """Each file, with the recording that it is named after."""
    names = {
        file: (file.parent.relative_to(folder) / recording_name(file)).as_posix() for file in files
    }
    first: dict[str, Path] = {}
    for file, name in names.items():
        other = first.setdefault(name, file)
        if other != file and not all(_NUMBERED_TABLE.search(each.name) for each in (file, other)):
            labels.problems.append(f"{file}: {other.name} labels {name} too. Keep one of them.")
    return names


def _add_file(labels: Labels, file: Path, own_name: str, group_column: str) -> None:
    table = read_table(file, EVENTS)
    rows = EventRows(table, group_column)
    labels.notes += rows.notes
    has_names = "filename" in rows.columns
    if not has_names or (not table.rows and "selection" in rows.columns):
        labels.events.setdefault(own_name, [])
        labels.origins.setdefault(own_name, [])
    selections: set[object] = set()
    padded: dict[str, str] = {}
    for row in table.rows:
        origin = f"{file}:{row.line}"
        try:
            name = _named(row, rows, own_name) if has_names else own_name
            events, origins = (
                labels.events.setdefault(name, []),
                labels.origins.setdefault(name, []),
            )
            _assign(labels.folds, name, _WHOLE.sub("", rows.text(row, "fold")), "fold")
            _assign(labels.groups, name, rows.text(row, "group"), "group")
            event = rows.event(row)
        except UserError as error:
            labels.problems.append(f"{origin}: {error}")
            continue
        if event is None:
            continue
        # Raven lists a selection once for each view.
        if selection := rows.text(row, "selection"):
            if (selection, name, event[:3]) in selections:
                continue
            selections.add((selection, name, event[:3]))
        written = row.cells[rows.columns["label"]]
        if written != written.strip():
            padded.setdefault(event.label, f"{origin}: the label {written!r}")
        events.append(event)
        origins.append(origin)
    labels.notes += [f"{place} is read as {label!r}." for label, place in padded.items()]


def _named(row: Row, rows: EventRows, own_name: str) -> str:
    """A bare `a.wav` in `x/a.txt` is `x/a.wav`, which keeps it apart from `y/a.wav`."""
    name = _filename(row, rows.columns["filename"])
    folder, _, stem = own_name.rpartition("/")
    return f"{folder}/{name}" if folder and stem in (name, AUDIO_SUFFIX.sub("", name)) else name


def _filename(row: Row, column: int) -> str:
    if name := cell(row, column):
        return name
    raise UserError("the filename is empty. Name the recording in every row.")


def _assign(values: dict[str, str], name: str, value: str, role: str) -> None:
    if value and values.setdefault(name, value) != value:
        raise UserError(
            f"{name} is in {role} {value!r} here and in {values[name]!r} above. Choose one."
        )


def _tags_in(row: Row, column: int, width: int) -> list[str]:
    """Tags in the last column may run on, as in `a.wav,Cat,Dog`."""
    if len(row.cells) > width and column != width - 1:
        raise UserError(f"{len(row.cells)} cells for {width} columns. Put quotes around the tags.")
    text = ",".join(cell(row, each) for each in (column, *range(width, len(row.cells))))
    tags = (tag.strip() for tag in re.split("[,;\n]", unicodedata.normalize("NFC", text)))
    return [tag for tag in tags if tag]
