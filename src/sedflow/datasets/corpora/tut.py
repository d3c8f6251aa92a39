"""The manifest of one scene of TUT Sound Events, with the official folds."""

import math
from pathlib import Path, PurePosixPath

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.datasets.corpora.catalogue import tut_folder
from sedflow.datasets.corpora.layout import require
from sedflow.datasets.index import index_audio, list_audio
from sedflow.datasets.manifest import STRONG, Manifest, Recording

EVALUATION = "evaluation"
FOLDS = (1, 2, 3, 4)
CURE = "Unpack all the corpus's archives again, into one folder."


def make_manifest(corpus: Path, year: int, scene: str, notes: list[str], output: Path) -> None:
    """`corpus` holds the unpacked development and evaluation sets."""
    development = _root(corpus, tut_folder(year, "development"), scene)
    evaluation = _root(corpus, tut_folder(year, EVALUATION), scene)
    folds = _official_folds(development / "evaluation_setup", scene)
    tested = _listed(evaluation / "evaluation_setup" / f"{scene}_test.txt")

    recordings, events = [], {}
    for root, part, names in ((development, STRONG, set(folds)), (evaluation, EVALUATION, tested)):
        for recording in _recordings(root / "audio" / scene, part, names):
            fold = folds[recording.filename] if part == STRONG else 0
            recordings.append(recording._replace(fold=fold))
            # Only meta/ is the ground truth: meta_full/ and non_verified/ hold other labels.
            labels = (root / "meta" / scene / recording.filename).with_suffix(".ann")
            events[recording.name] = _events(labels)
    classes = {event.label for r in recordings if r.part == STRONG for event in events[r.name]}
    Manifest(recordings, sorted(classes), events, notes=notes).save(output)


def _root(corpus: Path, name: str, scene: str) -> Path:
    return require(require(corpus, f"{name}*/", CURE), f"audio/{scene}", CURE).parents[1]


def _official_folds(setup: Path, scene: str) -> dict[str, int]:
    folds: dict[str, int] = {}
    for fold in FOLDS:
        path = setup / f"{scene}_fold{fold}_test.txt"
        for name in sorted(_listed(path)):
            if folds.setdefault(name, fold) != fold:
                raise UserError(f"{path} lists {name}, which fold {folds[name]} tests too. {CURE}")
    for fold in FOLDS:
        path = setup / f"{scene}_fold{fold}_train.txt"
        if strays := sorted(name for name in _listed(path) if folds.get(name, fold) == fold):
            raise UserError(f"{path} lists {strays[0]}, which is in no other fold. {CURE}")
    return folds


def _listed(path: Path) -> set[str]:
    """The recordings in the first column."""
    return {PurePosixPath(cells[0]).name for _, cells in _rows(path)}


def _recordings(folder: Path, part: str, names: set[str]) -> list[Recording]:
    recordings, problems = index_audio(folder, part, sorted(names))
    unlisted = sorted(set(list_audio(folder)) - names)
    problems += [f"{folder / name}: not listed in evaluation_setup" for name in unlisted]
    if problems:
        raise UserError("\n".join([*problems, CURE]))
    return recordings


def _events(path: Path) -> list[Event]:
    """Not `read_labels`, which refuses to guess: here a comma is known to be a decimal one."""
    events = []
    for number, cells in _rows(path):
        if cells[0].endswith(".wav"):  # the wide form starts with the recording and its scene
            cells = cells[2:]
        if not cells:
            continue
        try:
            onset, offset, label = cells[:3]
            start_s, end_s = (float(time.replace(",", ".")) for time in (onset, offset))
            if not (0 <= start_s <= end_s < math.inf and label.strip()):
                raise ValueError
        except ValueError:
            raise UserError(
                f"{path}:{number}: expected an onset, a later offset and a label. {CURE}"
            ) from None
        events.append(Event(start_s, end_s, label.strip()))
    return sorted(events)


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """The lines that are not blank, with their numbers."""
    if not path.is_file():
        raise UserError(f"{path} is missing. {CURE}")
    lines = enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1)
    return [(number, line.strip().split("\t")) for number, line in lines if line.strip()]
