"""The geometric mean of several networks' scores."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee

import numpy as np

from sedflow.core.blocks import Blocks, overlapping
from sedflow.inference.network import Network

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
