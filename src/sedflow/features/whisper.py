"""The log-mel spectrogram that Whisper's encoder takes (Radford et al. 2023)."""

from functools import cache

import numpy as np

from sedflow.features.filters import slaney_filters
from sedflow.features.spectra import cosine_window

RATE_HZ, WINDOW_S = 16_000, 30.0
FRAME_SAMPLES, HOP_SAMPLES = 400, 160
POWER_FLOOR, DECADES = 1e-10, 8  # levels are kept within so many decades of the window's highest
BANDS = {"whisper-80": 80, "whisper-128": 128}


def log_mel(samples: np.ndarray, bands: int) -> np.ndarray:
    """Return (1, bands, frames) for one window of mono audio."""
    padded = np.pad(samples, FRAME_SAMPLES // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, FRAME_SAMPLES)[:-1:HOP_SAMPLES]
    spectra = np.fft.rfft(frames * cosine_window(FRAME_SAMPLES, "hann", periodic=True))
    levels = np.log10(np.maximum(np.abs(spectra) ** 2 @ _filters(bands), POWER_FLOOR))
    return (np.maximum(levels, levels.max() - DECADES) / 4 + 1).T[None].astype(np.float32, "C")


@cache
def _filters(bands: int) -> np.ndarray:
    return slaney_filters(RATE_HZ, FRAME_SAMPLES, bands, 0, RATE_HZ / 2, area_normalised=True)
