"""The detector stage: a trained system as one portable folder, and its networks for Keras."""

import shutil
from pathlib import Path
from typing import Any

from sedflow.datasets.manifest import Manifest
from sedflow.datasets.splits import Split
from sedflow.decoding.fitting import fit_rule
from sedflow.decoding.settings import Decoder
from sedflow.features.settings import Features
from sedflow.inference.description import (
    FILENAME,
    Description,
    DetectorMember,
    NetworkFile,
    oldest_format,
)
from sedflow.inference.network import KERAS_SUFFIXES, Network, exported_networks
from sedflow.io.files import checksum, write_json


def assemble(
    decoder: Decoder,
    manifest: Path,
    features: list[Features],
    networks: list[Path],
    activity: Path | None,
    tuning: Path | None,
    provenance: dict[str, Any],
    output: Path,
) -> None:
    dataset, folder = Manifest.load(manifest), output / "detector"
    folder.mkdir()
    (output / "networks").mkdir()
    members, heads = [], []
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
        heads.append(Network(path.read_bytes(), windowing).heads)
    rule = fit_rule(decoder, dataset, Split(), members[0].grid, activity, tuning)
    description = Description(
        format_version=oldest_format(members, heads),
        classes=dataset.classes,
        members=members,
        decoder=rule,
        provenance=provenance,
    )
    write_json(folder / FILENAME, description.model_dump(mode="json"), indent=2)
