"""Delays between the left and right channels in a few mel bands, by GCC-PHAT."""

from functools import lru_cache

import numpy as np

from sedflow.features.filters import slaney_filters, used_rows
from sedflow.features.framing import Framing

BANDS = 5
MAX_DELAY_S = 0.001  # a little more than sound takes round a head
MAX_LAGS = 48  # each way; above 48 kHz, lags are more than a sample apart
WINDOWS_S = (0.12, 0.24, 0.48)


def reach(settings: Framing) -> int:
    """Return the number of frames on each side that a delay depends on."""
    return max(_sides(settings))


def correlations(
    left: np.ndarray, right: np.ndarray, settings: Framing, min_hz: float
) -> np.ndarray:
    """Correlate spectra of (frames, bins) at each band and lag, as (frames, bands * lags)."""
    cross = left * right.conj()
    phases = (cross / np.maximum(np.abs(cross), np.float32(1e-30))).view(np.float32)
    bands = _steering(settings, min_hz)
    return np.hstack([phases[:, rows] @ steering for rows, steering in bands])


def delays_ms(correlations: np.ndarray, settings: Framing) -> np.ndarray:
    """Take the median of each band's best lag over three windows. Positive means left is first."""
    lags_ms = (1000 * _lags_s(settings.rate)).astype(np.float32)
    count = len(correlations)
    totals = np.cumsum(np.pad(correlations, ((1, 0), (0, 0))), axis=0, dtype=float)
    frame = np.arange(count)
    best = []
    for side in _sides(settings):
        sums = totals[np.minimum(frame + side + 1, count)] - totals[np.maximum(frame - side, 0)]
        best.append(lags_ms[sums.reshape(count, BANDS, -1).argmax(axis=2)])
    return np.median(best, axis=0)


def _sides(settings: Framing) -> list[int]:
    return [settings.grid.frames_in(window_s / 2) for window_s in WINDOWS_S]


def _lags_s(rate: int) -> np.ndarray:
    """Zero comes first, so that it is the answer in silence."""
    steps = min(MAX_LAGS, max(1, round(MAX_DELAY_S * rate)))
    return np.array(sorted(range(-steps, steps + 1), key=abs)) * MAX_DELAY_S / steps


@lru_cache(8)
def _steering(settings: Framing, min_hz: float) -> list[tuple[slice, np.ndarray]]:
    """Build each band's inverse transform at the lags, on real and imaginary parts in turn."""
    rate, fft_samples = settings.rate, settings.fft_samples
    filters = slaney_filters(rate, fft_samples, BANDS, min_hz, settings.top_hz, False)
    angles = 2 * np.pi * np.outer(np.fft.rfftfreq(fft_samples, 1 / rate), _lags_s(rate))
    turns = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(2 * len(angles), -1)
    bands = []
    for weights in filters.repeat(2, axis=0).T:
        rows = used_rows(weights[:, None])
        bands.append((rows, (weights[rows, None] * turns[rows]).astype(np.float32)))
    return bands
