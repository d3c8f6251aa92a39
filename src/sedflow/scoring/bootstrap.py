"""95 % intervals, by resampling recordings."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sedflow.scoring.results import Result

RESAMPLES = 1000
RESAMPLES_AT_ONCE = 100  # bounds the memory


class Estimate(NamedTuple):
    """The bounds are NaN where there is no interval: for PSDS, and for a single recording."""

    value: float
    low: float
    high: float


def estimate(results: Sequence[Result], metric: str, label: str | None = None) -> Estimate:
    """The mean of a metric over results, such as one system's datasets and seeds."""
    return _summarise(_draws(results, metric, label))


def difference(
    results: Sequence[Result], others: Sequence[Result], metric: str, label: str | None = None
) -> Estimate:
    """`results` less `others`, paired: the same recordings are resampled alike on both sides."""
    return _summarise(_draws(results, metric, label) - _draws(others, metric, label))


def _draws(results: Sequence[Result], metric: str, label: str | None) -> np.ndarray:
    """The mean on the recordings as they are, followed by the mean on each resample."""
    draws = np.full((len(results), 1 + RESAMPLES), np.nan)
    for row, result in zip(draws, results, strict=True):
        row[0] = result.value(metric, label)
        if len(result.recordings) > 1:
            resamples = _resamples(result.recordings)
            row[1:] = np.concatenate([result.weighted(metric, each, label) for each in resamples])
    # A class may belong to only some of the datasets.
    scored = draws[np.isfinite(draws[:, 0])] if label is not None else draws
    return scored.mean(0) if len(scored) else draws[0]


def _resamples(recordings: list[str]) -> Iterator[np.ndarray]:
    """How often each recording is drawn. The names are the seed, which is what pairs results."""
    random = np.random.default_rng(zlib.crc32(ascii(recordings).encode()))
    shape = (RESAMPLES_AT_ONCE, len(recordings))
    row_starts = np.arange(shape[0])[:, None] * shape[1]
    for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
        drawn = random.integers(len(recordings), size=shape) + row_starts
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(shape).astype(float)


def _summarise(draws: np.ndarray) -> Estimate:
    resampled = draws[1:][np.isfinite(draws[1:])]
    low, high = np.percentile(resampled, [2.5, 97.5]) if len(resampled) else (np.nan, np.nan)
    return Estimate(float(draws[0]), float(low), float(high))
