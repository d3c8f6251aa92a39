"""Streams of arrays whose first axis is time, cut anew so that block sizes never matter."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

Blocks = Iterable[np.ndarray]


def overlapping(blocks: Blocks, size: int, step: int) -> Iterator[np.ndarray]:
    """Pieces of `size` rows, `step` apart, and last a shorter one with what is left, if any."""
    held: list[np.ndarray] = []
    rows = 0
    for block in blocks:
        held.append(block)
        rows += len(block)
        if rows >= size:
            joined = np.concatenate(held)
            while len(joined) >= size:
                yield joined[:size]
                joined = joined[step:]
            held, rows = [joined], len(joined)
    if rows:
        yield np.concatenate(held)


def with_context(
    blocks: Blocks, function: Callable[[np.ndarray], np.ndarray], reach: int, rows: int = 1024
) -> Iterator[np.ndarray]:
    """`function` of the whole stream, given that it looks at most `reach` rows each way."""
    size = rows + 2 * reach + 1
    start = 0
    for piece in overlapping(blocks, size, rows):
        stop = reach + rows if len(piece) == size else None
        yield function(piece)[start:stop]
        start = reach


def reflected(blocks: Blocks, before: int, after: int) -> Iterator[np.ndarray]:
    """The stream with more rows at each end, mirrored as `np.pad` does."""
    stream = iter(blocks)
    head = []
    for block in stream:
        head.append(block)
        if sum(map(len, head)) > before:
            break
    last = np.concatenate(head)
    yield np.pad(last[: before + 1], ((before, 0), (0, 0)), "reflect")[:before]
    yield last
    for block in stream:
        yield block
        last = np.concatenate([last[-after - 1 :], block[-after - 1 :]])
    yield np.pad(last[-after - 1 :], ((0, after), (0, 0)), "reflect")[-after:]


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
