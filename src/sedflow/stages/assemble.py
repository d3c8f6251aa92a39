"""The detector stage: a trained system as one portable folder, and its networks for Keras."""

import shutil
from pathlib import Path
from typing import Any

from sedflow.datasets.manifest import TRAINING_PARTS, Manifest
from sedflow.datasets.seen import Seen
from sedflow.datasets.splits import FINAL, Split
from sedflow.decoding.fitting import fit_rule
from sedflow.decoding.settings import Decoder
from sedflow.features.settings import Features
from sedflow.inference.description import (
    FILENAME,
    NEWEST_FORMAT,
    Description,
    DetectorMember,
    NetworkFile,
)
from sedflow.inference.familiarity import TrainingAudio
from sedflow.inference.network import KERAS_SUFFIXES, exported_networks
from sedflow.io.files import checksum, write_json
from sedflow.io.store import Store


def assemble(
    decoder: Decoder,
    manifest: Path,
    features: list[Features],
    networks: list[Path],
    stores: list[Path],
    activity: Path | None,
    tuning: Path | None,
    provenance: dict[str, Any],
    start_from: Path | None,
    output: Path,
) -> None:
    """`stores` hold the first member's features of the training audio, if those are levels."""
    dataset, folder = Manifest.load(manifest), output / "detector"
    folder.mkdir()
    (output / "networks").mkdir()
    members = []
    for number, (settings, exported) in enumerate(zip(features, networks, strict=True), 1):
        files = []
        for path, windowing in exported_networks(exported):
            name = f"member{number}-{path.parent.name}-{path.name}"
            shutil.copyfile(path, folder / name)
            for suffix in KERAS_SUFFIXES:
                if (saved := path.with_suffix(suffix)).exists():
                    shutil.copyfile(saved, (output / "networks" / name).with_suffix(suffix))
            files.append(NetworkFile(file=name, sha256=checksum(path), windowing=windowing))
        members.append(DetectorMember(features=settings.copied_to(folder), networks=files))
    folds = dataset.folds * all(FINAL not in each.file for each in files)
    rule, *rules = (
        fit_rule(decoder, dataset, Split(fold=fold), members[0].grid, activity, tuning)
        for fold in (None, *folds)
    )
    decoders = {fold: each.model_dump(mode="json") for fold, each in zip(folds, rules, strict=True)}
    Seen.save(dataset, decoders, Seen(start_from) if start_from else None, folder)
    description = Description(
        format_version=NEWEST_FORMAT,
        classes=dataset.classes,
        members=members,
        decoder=rule,
        provenance=provenance,
        training_audio=_training_audio(dataset, Store(*stores)) if stores else None,
    )
    write_json(folder / FILENAME, description.model_dump(mode="json"), indent=2)


def _training_audio(dataset: Manifest, store: Store) -> TrainingAudio | None:
    recordings = [each for each in dataset.part(*TRAINING_PARTS) if each.name in store]
    lowest_rate_hz = min(each.sample_rate_hz for each in recordings)
    return TrainingAudio.of((store[each.name] for each in recordings), lowest_rate_hz)
