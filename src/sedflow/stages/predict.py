"""The prediction stage."""

from collections.abc import Iterator
from pathlib import Path

from sedflow.core.blocks import Blocks
from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.datasets.splits import Split
from sedflow.decoding.activity import load_segments
from sedflow.inference.cores import Cores
from sedflow.inference.fusion import fused_scores
from sedflow.inference.network import Network, exported_networks
from sedflow.io.store import Store, write_store


def predict(
    networks: Path,
    manifest: Path,
    stores: list[Path],
    part: str,
    activity: Path | None,
    threads: int,
    output: Path,
) -> None:
    """Score a test set with all the networks, or each training fold with its own."""
    dataset, features, segments = Manifest.load(manifest), Store(*stores), load_segments(activity)
    cores = Cores(threads)
    by_split: dict[str, list[str]] = {}
    for recording in dataset.scored(part):
        split = Split(fold=recording.fold).name if part == STRONG else "*"
        by_split.setdefault(split, []).append(recording.name)

    def scored() -> Iterator[tuple[str, Blocks]]:
        for split, names in by_split.items():
            own = [
                Network(path.read_bytes(), windowing, cores)
                for path, windowing in exported_networks(networks, split)
            ]
            for name in names:
                active = segments[name] if activity else None
                yield name, fused_scores(own, features.blocks(name), features.grid, active).blocks

    path, windowing = exported_networks(networks)[0]
    heads = Network(path.read_bytes(), windowing).heads
    grid = features.grid.pooled(windowing.pooling)
    write_store(output, scored(), grid, classes=dataset.classes, heads=heads)
