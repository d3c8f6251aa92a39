"""Mixes channels to mono without letting one of opposite polarity cancel the others."""

from collections.abc import Iterator
from itertools import islice, tee

import numpy as np

LOOKAHEAD_BLOCKS = 16
SAMPLE_STEP = 7  # this is enough to tell the polarity, and much faster
OPPOSITE_CORRELATION = -0.5


def downmix(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Average blocks of (samples, channels), inverting any channel that opposes the loudest.

    Polarity is judged on all the audio so far and some ahead, as a moment's phase says little.
    """
    ahead, blocks = tee(blocks)
    covariances = map(_covariance, ahead)
    total = sum(islice(covariances, LOOKAHEAD_BLOCKS), np.zeros(()))
    for block in blocks:
        powers = total.diagonal()
        loudest = powers.argmax()
        opposed = total[loudest] < OPPOSITE_CORRELATION * np.sqrt(powers * powers[loudest])
        # Adding whole channels is several times as fast as `mean` over so short an axis.
        first, *others = (
            -each if flip else each for each, flip in zip(block.T, opposed, strict=True)
        )
        yield (sum(others, first) * np.float32(1 / len(powers)))[:, None]
        total = total + next(covariances, 0)


def _covariance(block: np.ndarray) -> np.ndarray:
    some = block[::SAMPLE_STEP].T.astype(np.float64, order="C")
    some -= some.sum(axis=1, keepdims=True) / max(1, some.shape[1])
    return some @ some.T
