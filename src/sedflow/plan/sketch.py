"""A stand-in for a manifest that is not made yet, so that a run can be drawn and costed."""

from sedflow.config.schema import Dataset
from sedflow.core.events import Event
from sedflow.datasets.corpora.settings import Desed, Tut
from sedflow.datasets.manifest import STRONG, TAGGED, UNLABELLED, Manifest, Recording
from sedflow.datasets.settings import TEST, Folder

TUT_FOLDS = 4
# Roughly, for the estimate of a run's cost.
HOURS = {
    "tut": {STRONG: 0.65, "evaluation": 0.3},
    "desed": {STRONG: 5.7, TAGGED: 4.4, UNLABELLED: 40, "validation": 3.2, "public": 1.9},
}


def sketch_manifest(settings: Dataset) -> Manifest:
    """One recording for each fold and each other part that the settings announce."""
    folds = range(1, 1 + (TUT_FOLDS if isinstance(settings, Tut) else settings.folds))
    recordings = [
        Recording(part, str(fold), "", "", _seconds(settings, part, len(folds)), 44_100, 2, fold)
        for part in _parts(settings)
        for fold in (folds if part == STRONG else [0])
    ]
    events = {each.name: [Event(0, each.duration_s * 2 / 3, "sound")] for each in recordings}
    return Manifest(recordings, ["sound"], events)


def _seconds(settings: Dataset, part: str, folds: int) -> float:
    hours = HOURS.get(settings.kind, {}).get(part, 0.1)
    return 3600 * hours / (folds if part == STRONG else 1)


def _parts(settings: Dataset) -> list[str]:
    if isinstance(settings, Tut):
        return [STRONG, "evaluation"]
    if isinstance(settings, Desed):
        return [STRONG, TAGGED, UNLABELLED, "validation", "public"]
    parts = (STRONG, TAGGED, UNLABELLED, TEST)
    keys = ("labels", "tags", UNLABELLED, "test_audio") if isinstance(settings, Folder) else parts
    found = [part for part, key in zip(parts, keys, strict=True) if getattr(settings, key)]
    return found if STRONG in found or TAGGED in found else [STRONG, *found]
