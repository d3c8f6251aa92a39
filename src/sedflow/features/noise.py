"""Noise power by minimum statistics (Martin 2001), with VOICEBOX's default constants."""

import math
from typing import NamedTuple

import numpy as np

from sedflow.features.compiled import compiled

SLOWEST_S, FASTEST_S, CORRECTION_S, FALL_S, VARIANCE_S = 0.392, 0.0133, 0.0449, 0.064, 0.0717
SEARCH_S, SUB_WINDOWS = 1.536, 8
MIN_FREEDOM, MAX_FREEDOM = 2.0, 14.0
EXTRA_BIAS = 2.12
# How fast the noise may rise, while the mean inverse degrees of freedom is under each limit.
RISE_LIMITS, RISE_DB_PER_S = (0.03, 0.05, 0.06), (47.0, 31.4, 15.7, 4.1)
# Martin's M(D), for the bias of a minimum over D frames.
BIAS_FRAMES, BIAS_CONSTANTS = (1, 15, 20, 140, 160), (0.0, 0.668, 0.705, 0.9, 0.91)


class Smoothing(NamedTuple):
    """Each array has a value per bin, and is updated in place."""

    power: np.ndarray
    mean: np.ndarray  # the first two moments of `power`
    mean_square: np.ndarray
    inverse_freedom: np.ndarray  # its variance, relative to that of a single frame of noise
    correction: np.ndarray  # one value for all the bins


class Search(NamedTuple):
    """The minimum over a window, kept as the minima of its sub-windows."""

    sub_frames: int
    bias_constant: float
    sub_bias_constant: float
    noise: np.ndarray
    past: np.ndarray  # (sub-windows, bins)
    lowest: np.ndarray  # in this sub-window, unbiased for the whole window
    sub_lowest: np.ndarray  # the same, unbiased for a sub-window
    is_dip: np.ndarray  # whether that lies inside the sub-window, not at an end


class NoiseTracker:
    """Takes blocks of positive power, (frames, bins), in turn, and gives the noise in each."""

    def __init__(self, first: np.ndarray, hop_s: float) -> None:
        """`first` is the power of the first frame, which is taken for noise."""
        self.hop_s, self.frames = hop_s, 0
        self.smoothing = Smoothing(first.copy(), first.copy(), first**2, first * 0, np.ones(1))
        sub_frames = round(SEARCH_S / SUB_WINDOWS / hop_s)
        self.search = Search(
            sub_frames,
            _bias_constant(SUB_WINDOWS * sub_frames),
            _bias_constant(sub_frames),
            noise=first.copy(),
            past=np.full((SUB_WINDOWS, len(first)), np.inf),
            lowest=np.full(len(first), np.inf),
            sub_lowest=np.full(len(first), np.inf),
            is_dip=np.zeros(len(first), bool),
        )

    def __call__(self, power: np.ndarray) -> np.ndarray:
        noise = _track(power, self.frames, self.smoothing, self.search, self.hop_s)
        self.frames += len(power)
        return noise


def _bias_constant(frames: int) -> float:
    """Between the tabulated values, it is close to a straight line in 1 / sqrt(frames)."""
    return float(np.interp(-(frames**-0.5), -np.power(BIAS_FRAMES, -0.5), BIAS_CONSTANTS))


@compiled
def _track(
    power: np.ndarray, first: int, smoothing: Smoothing, search: Search, hop_s: float
) -> np.ndarray:
    noise = np.empty_like(power)
    for t in range(len(power)):
        _smooth(power[t], search.noise, smoothing, first + t, hop_s)
        _search(smoothing.power, smoothing.inverse_freedom, search, first + t, hop_s)
        for k, value in enumerate(search.noise):
            noise[t, k] = value
    return noise


@compiled
def _smooth(
    power: np.ndarray, noise: np.ndarray, state: Smoothing, frame: int, hop_s: float
) -> None:
    """Smooth slowly where the power is near the noise, and quickly where it is not."""
    smoothed, mean, mean_square, inverse_freedom, correction = state
    total = smoothed.sum()
    keep = math.exp(-hop_s / CORRECTION_S)
    agreement = 1 / (1 + (total / power.sum() - 1) ** 2)
    correction[0] = keep * correction[0] + (1 - keep) * max(agreement, keep)
    slowest = math.exp(-hop_s / SLOWEST_S) * correction[0]
    fastest = min(math.exp(-hop_s / FASTEST_S), (total / noise.sum()) ** (-hop_s / FALL_S))
    slowest_moments = math.exp(-hop_s / VARIANCE_S)
    least_inverse = 1 / (MAX_FREEDOM * (frame + 1))
    for k in range(len(power)):
        alpha = max(slowest / (1 + (smoothed[k] / noise[k] - 1) ** 2), fastest)
        beta = min(alpha**2, slowest_moments)
        smoothed[k] = alpha * smoothed[k] + (1 - alpha) * power[k]
        mean[k] = beta * mean[k] + (1 - beta) * smoothed[k]
        mean_square[k] = beta * mean_square[k] + (1 - beta) * smoothed[k] ** 2
        relative_variance = (mean_square[k] - mean[k] ** 2) / (2 * noise[k] ** 2)
        inverse_freedom[k] = max(min(relative_variance, 1 / MIN_FREEDOM), least_inverse)


@compiled
def _search(
    power: np.ndarray, inverse_freedom: np.ndarray, state: Search, frame: int, hop_s: float
) -> None:
    sub_frames, constant, sub_constant, noise, _, lowest, sub_lowest, is_dip = state
    sub_window, position = divmod(frame, sub_frames)
    mean_inverse = inverse_freedom.mean()
    extra_bias = 1 + EXTRA_BIAS * math.sqrt(mean_inverse)
    is_last = position == sub_frames - 1
    for k in range(len(power)):
        level = power[k] * extra_bias
        unbiased = level * _bias(inverse_freedom[k], SUB_WINDOWS * sub_frames, constant)
        if unbiased < lowest[k]:
            lowest[k] = unbiased
            sub_lowest[k] = level * _bias(inverse_freedom[k], sub_frames, sub_constant)
            is_dip[k] = position > 0 and not is_last
        if position > 0 and not is_last:
            noise[k] = min(noise[k], sub_lowest[k])
    if is_last:
        rank = 0
        for limit in RISE_LIMITS:
            rank += mean_inverse >= limit
        rise = 10 ** (RISE_DB_PER_S[rank] * sub_frames * hop_s / 10)
        _end_sub_window(state, sub_window % SUB_WINDOWS, rise)


@compiled
def _end_sub_window(state: Search, slot: int, rise: float) -> None:
    """Take a local minimum a little above the window's as the noise, to follow its rise."""
    for k in range(len(state.noise)):
        state.past[slot, k] = state.lowest[k]
        state.noise[k] = state.past[:, k].min()
        if state.is_dip[k] and state.noise[k] < state.sub_lowest[k] < rise * state.noise[k]:
            state.noise[k] = state.past[:, k] = state.sub_lowest[k]
        state.lowest[k] = np.inf


@compiled
def _bias(inverse_freedom: float, frames: int, constant: float) -> float:
    """How far the mean lies above the minimum of that many frames."""
    return 1 + 2 * (frames - 1) * (1 - constant) * inverse_freedom / (
        1 - 2 * constant * inverse_freedom
    )
