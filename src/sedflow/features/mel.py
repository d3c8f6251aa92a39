"""Mel bands in decibels, MFCC and their deltas, equal to librosa's."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from sedflow.core.blocks import Blocks, with_context
from sedflow.features import tdoa
from sedflow.features.filters import Bank, cosine_basis
from sedflow.features.settings import MelFeatures
from sedflow.features.spectra import Transform, batches, cosine_window


def mel_features(audio: Blocks, settings: MelFeatures) -> Iterator[np.ndarray]:
    """Blocks of (frames, width): each channel's values and deltas in turn, then any delays."""
    reach = max(2 * settings.delta_side_frames * bool(settings.deltas), tdoa.reach(settings))
    return with_context(_band_sums(audio, settings), partial(_finish, settings=settings), reach)


@lru_cache(8)
def _bank(settings: MelFeatures) -> Bank:
    return Bank(settings.filters(), squared=settings.spectrum == "power")


def _band_sums(audio: Blocks, settings: MelFeatures) -> Iterator[np.ndarray]:
    window = cosine_window(settings.frame_samples, settings.window, periodic=True)
    channels = settings.channels
    if settings.tdoa:
        channels = tuple(dict.fromkeys((*channels, "left", "right")))
    transform, bank = Transform(settings, window, channels), _bank(settings)
    for batch in batches(audio, settings, centred=True):
        spectra = transform(batch)
        extra = []
        if settings.tdoa:
            left, right = (spectra[channels.index(side)] for side in ("left", "right"))
            extra = [tdoa.correlations(left, right, settings)]
        sums = bank(spectra[: len(settings.channels)])
        yield np.concatenate([sums.reshape(len(sums), -1), *extra], axis=1)


def _finish(rows: np.ndarray, settings: MelFeatures) -> np.ndarray:
    sums, correlations = np.split(rows, [len(settings.channels) * settings.bands], axis=1)
    per_decade = 10 if settings.spectrum == "power" else 20
    values = np.log10(np.maximum(sums, 10 ** (settings.floor_db / per_decade))) * per_decade
    values = values.reshape(len(rows), -1, settings.bands)
    if settings.cepstra:
        basis = cosine_basis(settings.bands, range(settings.cepstra))
        basis[:, 0] /= math.sqrt(2)
        values = (values.reshape(-1, settings.bands) @ basis).reshape(*values.shape[:2], -1)
    orders = range(1, settings.deltas + 1)
    deltas = [_derivative(values, order, settings.delta_side_frames) for order in orders]
    static = values[..., 1:] if settings.cepstra else values
    features = np.concatenate([static, *deltas], axis=2).reshape(len(rows), -1)
    return (
        np.hstack([features, tdoa.delays_ms(correlations, settings)]) if settings.tdoa else features
    )


def _derivative(values: np.ndarray, order: int, side: int) -> np.ndarray:
    """Of the polynomial fitted around each frame. The ends take the nearest whole fit."""
    count = len(values)
    values = np.pad(values, ((0, max(0, 2 * side + 1 - count)), (0, 0), (0, 0)), "edge")
    fit = np.linalg.pinv(np.vander(np.arange(-side, side + 1), order + 1))
    taps = (fit[0] * math.factorial(order)).astype(np.float32)
    inner = sum(tap * values[i : len(values) - 2 * side + i] for i, tap in enumerate(taps))
    return np.pad(inner, ((side, side), (0, 0), (0, 0)), "edge")[:count]
