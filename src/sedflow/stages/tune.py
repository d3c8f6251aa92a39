"""The tuning stage."""

from pathlib import Path

from sedflow.datasets.manifest import Manifest
from sedflow.datasets.splits import Split
from sedflow.decoding.decoders import FrameRule
from sedflow.decoding.tuning import Timeline, choose
from sedflow.io.files import write_json
from sedflow.io.store import Store


def tune(manifest: Path, scores: Path, output: Path) -> None:
    """Save a rule for each fold, chosen on the other folds, and one chosen on them all."""
    dataset = Manifest.load(manifest)
    timeline = Timeline(dataset, Store(scores))
    apart, together = timeline.try_rules(exclusive=False), timeline.try_rules(exclusive=True)
    for fold in (None, *dataset.folds):
        others = [index for index, each in enumerate(dataset.folds) if each != fold]
        chosen, exclusive = choose(*(each[..., others].sum(axis=-1) for each in (apart, together)))
        rule = FrameRule(classes=[timeline.rules[index] for index in chosen], exclusive=exclusive)
        write_json(output / f"{Split(fold=fold).name}.json", rule.model_dump())
