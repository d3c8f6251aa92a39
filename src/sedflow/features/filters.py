"""Triangular mel filters, and the cosine transform from their outputs to cepstra."""

import numpy as np


def _triangles(positions: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Return weights of (positions, bands). Band i spans corners i to i + 2."""
    low, centre, high = corners[:-2], corners[1:-1], corners[2:]
    at = positions[:, None]
    return np.maximum(0, np.minimum((at - low) / (centre - low), (high - at) / (high - centre)))


def htk_filters(rate: int, fft_samples: int, bands: int, max_hz: float) -> np.ndarray:
    """Build (bins, bands) triangles on the mel scale, leaving out the bin nearest `max_hz`."""
    bin_hz = rate / fft_samples
    mels = np.log1p(np.arange(fft_samples // 2 + 1) * bin_hz / 700)
    weights = _triangles(mels, np.linspace(0, np.log1p(max_hz / 700), bands + 2))
    weights[round(max_hz / bin_hz) :] = 0
    return weights


def slaney_corners(bands: int, min_hz: float, max_hz: float) -> np.ndarray:
    """Return corners in hertz, spaced linearly below 1 kHz and logarithmically above."""
    log_step = np.log(6.4) * 15 / 27
    limits = np.array([min_hz, max_hz]) / 1000
    low, high = np.minimum(limits, 1) + np.log(np.maximum(limits, 1)) / log_step
    mels = np.linspace(low, high, bands + 2)
    return 1000 * np.where(mels < 1, mels, np.exp((mels - 1) * log_step))


def slaney_filters(
    rate: int, fft_samples: int, bands: int, min_hz: float, max_hz: float, area_normalised: bool
) -> np.ndarray:
    """Build (bins, bands) triangles whose sides are straight in hertz."""
    corners = slaney_corners(bands, min_hz, max_hz)
    weights = _triangles(np.fft.rfftfreq(fft_samples, 1 / rate), corners)
    return weights * 2 / (corners[2:] - corners[:-2]) if area_normalised else weights


def used_rows(weights: np.ndarray) -> slice:
    used = np.flatnonzero(weights.any(axis=1))
    return slice(used[0], used[-1] + 1) if len(used) else slice(0, 0)


class Bank:
    """Sums spectra into bands, a few bands at a time, so that most zero weights are skipped."""

    def __init__(self, weights: np.ndarray, squared: bool) -> None:
        self.squared = squared
        self.bands = weights.shape[1]
        if squared:  # the product also adds the squares of the real and imaginary parts
            weights = weights.repeat(2, axis=0)
        self.groups = []
        size = 8 if self.bands <= 40 else 16
        for first in range(0, self.bands, size):
            columns = slice(first, first + size)
            rows = used_rows(weights[:, columns])
            self.groups.append((rows, columns, weights[rows, columns].astype(np.float32, "C")))

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        """Sum (channels, frames, bins), which are overwritten, into (frames, channels, bands)."""
        parts = spectra.view(np.float32)
        return self.sum(np.square(parts, out=parts) if self.squared else np.abs(spectra))

    def sum(self, levels: np.ndarray) -> np.ndarray:
        """Sum magnitudes or, if `squared`, products of real and of imaginary parts."""
        flat = levels.reshape(-1, levels.shape[-1])
        sums = np.empty((len(flat), self.bands), np.float32)
        for rows, columns, weights in self.groups:
            np.matmul(flat[:, rows], weights, out=sums[:, columns])
        return sums.reshape(len(levels), -1, self.bands).swapaxes(0, 1)


def cosine_basis(bands: int, orders: range) -> np.ndarray:
    """Return columns of the DCT-II. All but that of order 0 are orthonormal."""
    angles = np.pi / bands * np.outer(np.arange(bands) + 0.5, orders)
    return (np.sqrt(2 / bands) * np.cos(angles)).astype(np.float32)
