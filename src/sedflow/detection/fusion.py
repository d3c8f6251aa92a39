"""The geometric mean of several networks' scores."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path

import numpy as np

from sedflow.detection.network import Network
from sedflow.errors import UserError
from sedflow.features.blocks import Blocks, overlapping
from sedflow.store import Store, write_store

FLOOR = 1e-30  # keeps the logarithm finite


def fuse(streams: Sequence[Blocks]) -> Iterable[np.ndarray]:
    """Of streams of the same frames, in blocks of any size."""
    if len(streams) == 1:
        return streams[0]
    aligned = zip(*(overlapping(stream, 1024, 1024) for stream in streams), strict=False)
    return map(_geometric_mean, aligned)


def _geometric_mean(blocks: Sequence[np.ndarray]) -> np.ndarray:
    frames = min(map(len, blocks))  # resampling to two rates can leave one stream a frame longer
    return np.exp(np.log(np.maximum([block[:frames] for block in blocks], FLOOR)).mean(axis=0))


def fused_scores(
    networks: Sequence[Network], features: Blocks, segments: np.ndarray | None
) -> Iterable[np.ndarray]:
    """Of networks that read the same features."""
    copies: tuple[Iterator[np.ndarray], ...] = tee(features, len(networks))
    return fuse([each.scores(copy, segments) for each, copy in zip(networks, copies, strict=True)])


def fuse_stores(scores: list[Path], output: Path) -> None:
    """The fusion stage, over a system's members."""
    first, *others = stores = [Store(folder) for folder in scores]
    if any((other.grid, other.about) != (first.grid, first.about) for other in others):
        raise UserError(
            "Systems can be fused only if they score the same frames with the same outputs. "
            "Give those under `fuse_with` the same frame, hop and kind of model."
        )
    fused = ((name, fuse([store.blocks(name) for store in stores])) for name in first)
    write_store(output, fused, first.grid, **first.about)
