"""Quick scores for choosing among hundreds of candidates. Reported scores never use them."""

import numpy as np

from sedflow.core.events import COLLAR_S, OFFSET_FRACTION


def partners(true: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """For each detected (onset, offset), the true event that it would hit, or -1.

    `true` is sorted by onset. Only the neighbour on each side is tried, the nearer one last.
    """
    found = np.full(len(detected), -1)
    if len(true):
        after = np.searchsorted(true[:, 0], detected[:, 0]).clip(max=len(true) - 1)
        before = (after - 1).clip(min=0)
        nearer = np.abs(true[after, 0] - detected[:, 0]) < np.abs(true[before, 0] - detected[:, 0])
        for index in (np.where(nearer, before, after), np.where(nearer, after, before)):
            errors = np.abs(true[index] - detected)
            slack = np.maximum(COLLAR_S, OFFSET_FRACTION * (true[index, 1] - true[index, 0]))
            found = np.where((errors[:, 0] <= COLLAR_S) & (errors[:, 1] <= slack), index, found)
    return found


def match(true: np.ndarray, detected: np.ndarray) -> int:
    """How many true events are hit."""
    found = partners(true, detected)
    return len(np.unique(found[found >= 0]))


def active_seconds(times: np.ndarray, seconds: int) -> np.ndarray:
    """Which whole seconds are touched by any (onset, offset)."""
    starts = np.bincount(times[:, 0].astype(int), minlength=seconds)
    stops = np.bincount(np.ceil(times[:, 1]).astype(int), minlength=seconds)
    return np.cumsum(starts[:seconds] - stops[:seconds]) > 0


def f1(hits: np.ndarray, true: np.ndarray, detected: np.ndarray) -> np.ndarray:
    return 2 * hits / np.maximum(true + detected, 1)
