"""The threshold at which a sample of verdicts proves a wanted precision.

Trying every threshold and keeping the best would break the promise. So the search starts at a few
places that are fixed before any verdict is seen, and moves down from each until a test fails.
The starts share the risk. This is known as fixed-sequence testing.
"""

import math
from typing import NamedTuple

import numpy as np

from sedflow.review.binomial import fewest_hits, interval

RISK, STARTS = 0.05, 4
MOST_TIMES_MORE = 100


class Finding(NamedTuple):
    """Of the verdicts at or above the threshold. The interval is Clopper and Pearson's."""

    threshold: float
    verdicts: int
    precision: float
    low: float
    high: float
    kept: float  # the share of the right detections in the sample


def fewest_verdicts(wanted: float) -> int:
    """So many prove the precision if all are right."""
    return math.ceil(math.log(RISK / STARTS) / math.log(wanted))


def lowest_threshold(confidences: np.ndarray, right: np.ndarray, wanted: float) -> Finding | None:
    if len(right) < fewest_verdicts(wanted):
        return None
    thresholds, counts, hits = _above_each(confidences, right)
    needed = fewest_hits(len(right), wanted, RISK / STARTS)
    failures = np.append(np.flatnonzero(hits < needed[counts]), len(counts))
    sizes = np.geomspace(fewest_verdicts(wanted), len(right), STARTS).round()
    starts = np.searchsorted(counts, sizes)
    stops = failures[np.searchsorted(failures, starts)]
    if not (stops > starts).any():
        return None
    runs = zip(starts, stops, strict=True)
    proven = np.unique(np.concatenate([np.arange(start, stop) for start, stop in runs]))
    last = proven[hits[proven].argmax()]  # going lower would add only wrong detections
    count, good = int(counts[last]), int(hits[last])
    shares = good / count, *interval(good, count, RISK), good / int(hits[-1])
    return Finding(float(thresholds[last]), count, *shares)


def verdicts_needed(confidences: np.ndarray, right: np.ndarray, wanted: float) -> int | None:
    """About how many more would do, if they go like these. None if no number would."""
    if not len(right):
        return fewest_verdicts(wanted)
    _, counts, hits = _above_each(confidences, right)
    needed = fewest_hits(MOST_TIMES_MORE * len(right), wanted, RISK / STARTS)
    for times in np.geomspace(1, MOST_TIMES_MORE, 500)[1:]:
        if (hits * times >= needed[(counts * times).astype(int)]).any():
            return math.ceil(len(right) * (times - 1))
    return None


def _above_each(confidences: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each confidence from the top, with the verdicts at or above it and those that are right."""
    values, groups = np.unique(-confidences, return_inverse=True)
    return -values, np.bincount(groups).cumsum(), np.bincount(groups, right).cumsum()
