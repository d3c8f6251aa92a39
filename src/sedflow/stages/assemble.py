"""The detector stage: a trained system as one portable folder."""

import shutil
from pathlib import Path
from typing import Any

from sedflow.datasets.manifest import Manifest
from sedflow.datasets.splits import Split
from sedflow.decoding.fitting import fit_rule
from sedflow.decoding.settings import Decoder
from sedflow.features.settings import Features
from sedflow.inference.description import FILENAME, Description, Member, NetworkFile
from sedflow.inference.network import exported_networks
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
    members = []
    for number, (settings, exported) in enumerate(zip(features, networks, strict=True), 1):
        files = []
        for path, windowing in exported_networks(exported):
            name = f"member{number}-{path.parent.name}-{path.name}"
            shutil.copyfile(path, folder / name)
            files.append(NetworkFile(file=name, sha256=checksum(path), windowing=windowing))
        members.append(Member(features=settings, networks=files))
    grid = features[0].grid.pooled(members[0].networks[0].windowing.pooling)
    rule = fit_rule(decoder, dataset, Split(), grid, activity, tuning)
    description = Description(
        classes=dataset.classes, members=members, decoder=rule, provenance=provenance
    )
    write_json(folder / FILENAME, description.model_dump(mode="json"), indent=2)
