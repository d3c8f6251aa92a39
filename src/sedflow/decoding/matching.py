"""Quick scores for choosing among hundreds of candidates. Reported scores never use them."""

import numpy as np

from sedflow.core.events import OFFSET_FRACTION, USUAL_MATCHING, Matching


def hits(true: np.ndarray, detected: np.ndarray, matching: Matching) -> np.ndarray:
    """Return the indices of the true (onset, offset) pairs that a detected pair hits."""
    found = _partners(true, detected, matching)
    return np.unique(found[found >= 0])


def are_right(true: np.ndarray, detected: np.ndarray, matching: Matching) -> np.ndarray:
    """Of several detections that hit one true event, only the first in the array is right."""
    partners, firsts = np.unique(_partners(true, detected, matching), return_index=True)
    return np.isin(np.arange(len(detected)), firsts[partners >= 0])


def _partners(true: np.ndarray, detected: np.ndarray, matching: Matching) -> np.ndarray:
    """Return the index of the true pair that each detection hits, or -1.

    `true` is sorted by onset. A detection tries only its neighbour on each side, and prefers the
    one whose onset is nearer.
    """
    found = np.full(len(detected), -1)
    if len(true):
        after = np.searchsorted(true[:, 0], detected[:, 0]).clip(max=len(true) - 1)
        before = (after - 1).clip(min=0)
        nearer = np.abs(true[after, 0] - detected[:, 0]) < np.abs(true[before, 0] - detected[:, 0])
        for index in (np.where(nearer, before, after), np.where(nearer, after, before)):
            found = np.where(_fits(true[index], detected, matching), index, found)
    return found


def _fits(true: np.ndarray, detected: np.ndarray, matching: Matching) -> np.ndarray:
    if matching.match == "overlap":
        return (detected[:, 0] < true[:, 1]) & (true[:, 0] < detected[:, 1])
    errors = np.abs(true - detected)
    slack = np.maximum(matching.collar_s, OFFSET_FRACTION * (true[:, 1] - true[:, 0]))
    offset_fits = (errors[:, 1] <= slack) | (matching.match == "onset")
    return (errors[:, 0] <= matching.collar_s) & offset_fits


def match(true: np.ndarray, detected: np.ndarray) -> int:
    """Count the true events that are hit within the usual collars."""
    return len(hits(true, detected, USUAL_MATCHING))


def active_seconds(times: np.ndarray, seconds: int) -> np.ndarray:
    """Which whole seconds are touched by any (onset, offset)."""
    starts = np.bincount(times[:, 0].astype(int), minlength=seconds)
    stops = np.bincount(np.ceil(times[:, 1]).astype(int), minlength=seconds)
    return np.cumsum(starts[:seconds] - stops[:seconds]) > 0


def f1(right: np.ndarray, true: np.ndarray, detected: np.ndarray) -> np.ndarray:
    return 2 * right / np.maximum(true + detected, 1)
