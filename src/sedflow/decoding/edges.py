"""Places onsets and offsets between frames, from the peaks of a network's edge outputs."""

import numpy as np

EDGE_HEADS = ("onsets", "offsets")
REACH_FRAMES = 2  # a peak is sought this far on each side of an edge
LOWEST_PEAK = 0.1


def has_edge_heads(heads: list[str]) -> bool:
    return set(EDGE_HEADS) <= set(heads)


def nearest_peaks(edges: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """Move each edge to the highest point of `curve` near it, in fractions of a frame.

    The network is taught a triangle at each edge, so a triangle is fitted to the highest frame
    and its neighbours. An edge with no clear peak stays where it is.
    """
    near = (edges[:, None] + np.arange(-REACH_FRAMES, REACH_FRAMES)).clip(0, len(curve) - 1)
    top = near[np.arange(len(near)), curve[near].argmax(axis=1)]
    before, peak, after = (curve.take(top + step, mode="clip") for step in (-1, 0, 1))
    shift = (after - before) / (2 * np.maximum(peak - np.minimum(before, after), 1e-6))
    return np.where(peak > LOWEST_PEAK, top + 0.5 + shift.clip(-0.5, 0.5), edges)


def in_order(edges: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Limit moved (start, stop) pairs so that each keeps its middle and ends before the next."""
    middles = edges.mean(axis=1)
    starts = moved[:, 0].clip(np.append(-np.inf, middles[:-1] + 0.25), middles - 0.25)
    stops = moved[:, 1].clip(middles + 0.25, np.append(starts[1:], np.inf))
    return np.stack([starts, stops], axis=1)
