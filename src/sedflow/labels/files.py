"""Which files of a folder hold labels, and which recording each is named after."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.io.folders import describe_files, walk
from sedflow.labels.table import EXPORT_CURE, MAX_BYTES
from sedflow.labels.values import is_audio

TEXT_SUFFIXES = (".txt", ".tsv", ".csv", ".ann", ".lab", ".tab")  # what is read in a folder
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".numbers", ".textgrid", ".eaf", ".aup3", ".mat", ".svl")
DETECTIONS = ".sedflow."  # in the name of a file of sedflow's detections
NUMBERED_TABLE = re.compile(r"\.table\.\d+\.", re.IGNORECASE)
_NEVER_READ = re.compile(r"(.*/)?(readme|licen[cs]e|config|.*[-_]params)\.\w+", re.IGNORECASE)
# What tools and recorders write beside their tables. Such a file is read if it holds labels.
_SIDE_FILE = re.compile(
    r"(.*[/_. -])?(readme|licen[cs]e|config|params|parameters|settings|log|(id)?summary|meta|"
    r"species_list|definitions)(\.\w+)?",
    re.IGNORECASE,
)
_HOLDS_NO_LABELS = re.compile(
    r"\.(png|jpe?g|gif|svg|pdf|md|html|ini|db|log|ya?ml|py|r|sh|pkf?|asd|sfk|reapeaks|pfsx|md5)$",
    re.IGNORECASE,
)
_LABEL_SUFFIX = re.compile(
    r"(\.(sedflow|birdnet|table\.\d+|selections|selection\.table|results|labels|audacity|"
    r"kaleidoscope|r(?=\.csv)))*\.[^./]*$",
    re.IGNORECASE,
)


@dataclass
class LabelFiles:
    names: dict[Path, str] = field(default_factory=dict)  # the recording that each is named after
    unread: dict[str, str] = field(default_factory=dict)  # by recording, what may hold its labels
    passed_over: list[str] = field(default_factory=list)  # all that is neither labels nor audio
    notes: list[str] = field(default_factory=list)

    def describe_passed_over(self, folder: Path) -> list[str]:
        if not self.passed_over:
            return []
        count, names = len(self.passed_over), describe_files(sorted(self.passed_over))
        return [f"{folder}: passed over {count:,} file(s) that are not read as labels: {names}."]

    @property
    def are_detections(self) -> bool:
        return bool(self.names) and all(DETECTIONS in file.name for file in self.names)


def recording_name(file: Path) -> str:
    """`a.txt` and `a.Table.1.selections.txt` label `a`, and `a.wav.csv` labels `a.wav`."""
    return _LABEL_SUFFIX.sub("", file.name)


def is_side_file(name: str) -> bool:
    return bool(_SIDE_FILE.fullmatch(name))


def find_label_files(path: Path, detections: bool) -> LabelFiles:
    """Of a folder that holds both a user's labels and sedflow's detections, only one kind."""
    if not path.is_dir():
        if path.suffix.lower() in OTHER_FORMATS:
            raise UserError(f"{path}: {path.suffix} files are not read. {EXPORT_CURE}")
        return LabelFiles({path: recording_name(path)})
    listing = walk(path)
    for folder, cause in listing.unlistable.items():
        raise UserError(f"{path / folder}: cannot be listed: {cause}.")
    texts, others = [], []
    for name in listing.files:
        if name.lower().endswith(TEXT_SUFFIXES) and not _NEVER_READ.fullmatch(name):
            texts.append(name)
        elif not is_audio(name):
            others.append(name)
    if not texts:
        only = f", only {describe_files(others)}. {EXPORT_CURE}" if others else "."
        raise UserError(f"{path}: holds no label files ({', '.join(TEXT_SUFFIXES)}){only}")

    files = LabelFiles(passed_over=others + listing.skipped)
    # Or detections saved beside the audio would pass for the truth about unlabelled recordings.
    wanted = [name for name in texts if (DETECTIONS in name.rpartition("/")[2]) == detections]
    if wanted and (skipped := len(texts) - len(wanted)):
        kind = "other label file(s)" if detections else "file(s) of sedflow's detections"
        files.notes.append(
            f"{path}: skipped {skipped} {kind}. "
            f"Here, a file with `{DETECTIONS}` in its name counts as detections."
        )
    files.names = {path / name: _LABEL_SUFFIX.sub("", name) for name in wanted or texts}
    if sum(map(_size, files.names)) > MAX_BYTES:
        raise UserError(f"{path}: its label files may hold {MAX_BYTES:,} bytes at most.")
    if not (detections and wanted):  # beside sedflow's detections, the rest is a user's labels
        files.unread = {
            _LABEL_SUFFIX.sub("", name): name
            for name in others
            if not (_HOLDS_NO_LABELS.search(name) or DETECTIONS in name)
        }
    return files


def _size(file: Path) -> int:
    """A file that can't be opened is named when it is read."""
    try:
        return file.stat().st_size
    except OSError:
        return 0
