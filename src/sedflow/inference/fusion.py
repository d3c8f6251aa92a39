"""The geometric mean of several networks' scores, which may differ in their frames and outputs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, tee
from typing import NamedTuple

import numpy as np

from sedflow.core.blocks import Blocks, overlapping
from sedflow.core.grid import TimeGrid
from sedflow.decoding.vad import frames_of
from sedflow.inference.network import Network

FLOOR = 1e-30  # keeps the logarithm finite
BLOCK_FRAMES = 1024


class ScoreStream(NamedTuple):
    """One recording's scores, as blocks of (frames, heads, classes) of any sizes."""

    blocks: Blocks
    grid: TimeGrid
    heads: list[str]


def fuse(streams: Sequence[ScoreStream]) -> ScoreStream:
    """Fuse onto the first stream's frames. Each head is the mean of the streams that have it."""
    if len(streams) == 1:
        return streams[0]
    grid, heads = streams[0].grid, all_heads(each.heads for each in streams)
    columns = [[heads.index(head) for head in each.heads] for each in streams]
    counts = np.bincount(np.concatenate(columns)).astype(np.float32)[:, None]

    def geometric_mean(blocks: Sequence[np.ndarray]) -> np.ndarray:
        frames = min(map(len, blocks))  # resampling to two rates can leave one a frame longer
        total = np.zeros((frames, len(heads), blocks[0].shape[2]), np.float32)
        for block, own in zip(blocks, columns, strict=True):
            total[:, own] += np.log(np.maximum(block[:frames], FLOOR))
        return np.exp(total / counts)

    aligned = (
        overlapping(each.blocks, BLOCK_FRAMES, BLOCK_FRAMES)
        if each.grid == grid
        else _interpolated(each, grid)
        for each in streams
    )
    return ScoreStream(map(geometric_mean, zip(*aligned, strict=False)), grid, heads)


def all_heads(heads: Iterable[Sequence[str]]) -> list[str]:
    """List the heads of the fused scores, in the order in which they first appear."""
    return list(dict.fromkeys(head for own in heads for head in own))


def _interpolated(stream: ScoreStream, grid: TimeGrid) -> Iterator[np.ndarray]:
    """Interpolate linearly between the centres of frames. The last frame is held for ever."""
    blocks, source = iter(stream.blocks), stream.grid
    held, first = next(blocks), 0  # the frames that are still needed, and the number of the first
    for start in count(0, BLOCK_FRAMES):
        centres_s = grid.start_s + (np.arange(start, start + BLOCK_FRAMES) + 0.5) * grid.hop_s
        places = (centres_s - source.start_s) / source.hop_s - 0.5 - first
        while len(held) <= places[-1] + 1 and (block := next(blocks, None)) is not None:
            held = np.concatenate([held, block])
        places = places.clip(0, len(held) - 1)
        before = places.astype(int)
        after = np.minimum(before + 1, len(held) - 1)
        share = (places - before).astype(np.float32)[:, None, None]
        yield held[before] * (1 - share) + held[after] * share
        held, first = held[before[-1] :], first + before[-1]


def fused_scores(
    networks: Sequence[Network], features: Blocks, grid: TimeGrid, segments: np.ndarray | None
) -> ScoreStream:
    """Run and fuse networks that read the same features on `grid`.

    `segments` are the VAD's, in seconds, for networks that label whole segments.
    """
    active = None if segments is None else frames_of(segments, grid)
    return fuse(
        [
            ScoreStream(each.scores(copy, active), grid.pooled(each.windowing.pooling), each.heads)
            for each, copy in zip(networks, tee(features, len(networks)), strict=True)
        ]
    )
