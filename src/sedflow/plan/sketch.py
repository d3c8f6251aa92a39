"""A stand-in for a manifest that is not made yet, so that the whole pipeline can be drawn."""

from sedflow.config.schema import Dataset
from sedflow.core.events import Event
from sedflow.datasets.corpora.settings import Desed, Tut
from sedflow.datasets.manifest import STRONG, TAGGED, UNLABELLED, Manifest, Recording
from sedflow.datasets.settings import TEST, Folder

TUT_FOLDS = 4


def sketch_manifest(settings: Dataset) -> Manifest:
    """One recording for each fold and each other part that the settings announce."""
    folds = range(1, 1 + (TUT_FOLDS if isinstance(settings, Tut) else settings.folds))
    recordings = [
        Recording(part, str(fold), "", "", 60.0, 44_100, 2, fold)
        for part in _parts(settings)
        for fold in (folds if part == STRONG else [0])
    ]
    return Manifest(recordings, ["sound"], {r.name: [Event(0, 1, "sound")] for r in recordings})


def _parts(settings: Dataset) -> list[str]:
    if isinstance(settings, Tut):
        return [STRONG, "evaluation"]
    if isinstance(settings, Desed):
        return [STRONG, TAGGED, UNLABELLED, "validation", "public"]
    parts = (STRONG, TAGGED, UNLABELLED, TEST)
    keys = ("labels", "tags", UNLABELLED, "test_audio") if isinstance(settings, Folder) else parts
    return [part for part, key in zip(parts, keys, strict=True) if getattr(settings, key)]
