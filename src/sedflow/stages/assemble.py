"""The detector stage: a trained system as one portable folder, and its networks for Keras."""

import shutil
from itertools import zip_longest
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
from sedflow.inference.fusion import all_heads
from sedflow.inference.network import KERAS_SUFFIXES, Network, exported_networks
from sedflow.io.files import checksum, write_json
from sedflow.io.store import Store


def assemble(
    decoder: Decoder,
    manifest: Path,
    features: list[Features],
    networks: list[Path],
    fold_networks: list[Path],
    stores: list[Path],
    activity: Path | None,
    tuning: Path | None,
    provenance: dict[str, Any],
    start_from: Path | None,
    output: Path,
) -> None:
    """`networks` and any `fold_networks` have a folder for each member.

    `stores` hold the first member's features of the training audio, if those are levels.
    """
    dataset, folder = Manifest.load(manifest), output / "detector"
    folder.mkdir()
    (output / "networks").mkdir()
    members = []
    for number, (settings, final, of_folds) in enumerate(
        zip_longest(features, networks, fold_networks), 1
    ):
        files = _copy_networks(final, f"member{number}", output)
        spare = _copy_networks(of_folds, f"member{number}", output) if of_folds else []
        members.append(
            DetectorMember(features=settings.copied_to(folder), networks=files, fold_networks=spare)
        )
    folds = dataset.folds * any(FINAL not in each.file for each in files + spare)
    heads = all_heads(
        Network((folder / first.file).read_bytes(), first.windowing).heads
        for first in (member.networks[0] for member in members)
    )
    rule, *rules = (
        fit_rule(decoder, dataset, Split(fold=fold), members[0].grid, heads, activity, tuning)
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


def _copy_networks(exported: Path, member: str, output: Path) -> list[NetworkFile]:
    files = []
    for path, windowing in exported_networks(exported):
        name = f"{member}-{path.parent.name}-{path.name}"
        shutil.copyfile(path, output / "detector" / name)
        for suffix in KERAS_SUFFIXES:
            if (saved := path.with_suffix(suffix)).exists():
                shutil.copyfile(saved, (output / "networks" / name).with_suffix(suffix))
        files.append(NetworkFile(file=name, sha256=checksum(path), windowing=windowing))
    return files


def _training_audio(dataset: Manifest, store: Store) -> TrainingAudio | None:
    recordings = [each for each in dataset.part(*TRAINING_PARTS) if each.name in store]
    lowest_rate_hz = min(each.sample_rate_hz for each in recordings)
    return TrainingAudio.of((store[each.name] for each in recordings), lowest_rate_hz)
