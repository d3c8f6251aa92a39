"""The binomial distribution, as far as calibration needs it. A light install has no SciPy."""

import math
from functools import lru_cache

import numpy as np

HALVINGS = 40  # of the range in which a bound is sought


@lru_cache(8)
def fewest_hits(most_trials: int, chance: float, risk: float) -> np.ndarray:
    """For 0 to `most_trials` trials, the fewest hits that luck reaches with at most `risk`.

    That is one more than the trials, where even all of them would be too few.
    """
    log_hit, log_miss = math.log(chance), math.log1p(-chance)

    def exactly(hits: int, trials: int) -> float:
        misses = trials - hits
        log_ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(misses + 1)
        return math.exp(log_ways + hits * log_hit + misses * log_miss)

    fewest, hits, reached = [1], 1, 0.0  # `reached` is the chance of `hits` or more
    for trials in range(1, most_trials + 1):
        reached += chance * exactly(hits - 1, trials - 1)
        if reached > risk:  # one more trial never asks for more than one more hit
            reached -= exactly(hits, trials)
            hits += 1
        fewest.append(hits)
    return np.array(fewest)


def interval(hits: int, trials: int, risk: float) -> tuple[float, float]:
    """Clopper and Pearson's, for the chance of a hit."""
    return _lower_bound(hits, trials, risk / 2), 1 - _lower_bound(trials - hits, trials, risk / 2)


def _lower_bound(hits: int, trials: int, risk: float) -> float:
    """The chance of a hit at which luck reaches `hits` with just that risk."""
    counts = np.arange(1, trials + 1)
    log_ways = np.append(0, np.log((trials + 1 - counts) / counts).cumsum())[hits:]
    counts = np.arange(hits, trials + 1)
    low, high = 0.0, 1.0
    for _ in range(HALVINGS):
        chance = (low + high) / 2
        logs = log_ways + counts * math.log(chance) + (trials - counts) * math.log1p(-chance)
        low, high = (chance, high) if np.exp(logs).sum() < risk else (low, chance)
    return low
