"""The tuning stage."""

from pathlib import Path

from sedflow.core.events import Matching
from sedflow.datasets.manifest import Manifest
from sedflow.datasets.splits import Split
from sedflow.decoding.tuning import Tuner
from sedflow.io.files import write_json
from sedflow.io.store import Store


def tune(manifest: Path, scores: Path, matching: Matching, counted: Matching, output: Path) -> None:
    """Save a decoder for each fold, chosen on the other folds, and one chosen on them all.

    Its confidence is the chance that an event is right by the `counted` matching.
    """
    dataset = Manifest.load(manifest)
    tuner = Tuner(dataset, Store(scores), matching)
    for fold in (None, *dataset.folds):
        rule = tuner.choose(fold)
        calibration = tuner.timeline.calibration(rule, counted, tuner.timeline.block_folds != fold)
        rule = rule.model_copy(update={"calibration": calibration})
        write_json(output / f"{Split(fold=fold).name}.json", rule.model_dump())
