"""How a long recording is shown to something that sees a window at a time."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from sedflow.features.blocks import overlapping
from sedflow.settings import Settings


class Windowing(Settings):
    window_frames: int = Field(gt=0, le=1_000_000)
    overlap_frames: NonNegativeInt = 0  # each of two neighbours answers for half of it
    pooling: PositiveInt = 1  # input frames to one output frame
    whole_segments: bool = False  # one answer for each VAD segment, from its last frame

    @model_validator(mode="after")
    def _advances(self) -> Self:
        if self.overlap_frames >= self.window_frames:
            raise ValueError("the overlap must be shorter than the window")
        if self.window_frames % self.pooling or (
            self.pooling > 1 and self.overlap_frames % (2 * self.pooling)
        ):
            raise ValueError("the window and half the overlap must be multiples of the pooling")
        return self


def windows(
    blocks: Iterable[np.ndarray], length: int, overlap: int
) -> Iterator[tuple[np.ndarray, slice]]:
    """Each window and the part of it that counts. The last may be short.

    The parts cover every frame once, and don't depend on the size of the blocks.
    """
    # One frame more shows whether another window follows.
    for index, piece in enumerate(overlapping(blocks, length + 1, length - overlap)):
        start = overlap - overlap // 2 if index else 0
        stop = length - overlap // 2 if len(piece) > length else len(piece)
        yield piece[:length], slice(start, stop)


def even_pieces(start: int, stop: int, longest: int) -> Iterable[tuple[int, int]]:
    count = -(-(stop - start) // longest)
    return pairwise(start + (stop - start) * piece // max(count, 1) for piece in range(count + 1))
