"""Log-mel energies, MFCC, frame energy and deltas, equal to openSMILE's in its HTK mode."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from sedflow.features.blocks import Blocks, with_context
from sedflow.features.filters import Bank, cosine_basis
from sedflow.features.settings import HtkFeatures
from sedflow.features.spectra import Transform, batches, cosine_window, frame_energies

SCALE = 32768.0**2  # HTK's energies are those of 16-bit integers
FLOOR = 1.0  # on that scale: below the rounding noise of 16-bit audio
LIFTER = 22


def htk_features(audio: Blocks, settings: HtkFeatures) -> Iterator[np.ndarray]:
    """Blocks of (frames, width): each channel's values, energy and deltas in turn."""
    reach = settings.deltas * settings.delta_side_frames
    return with_context(_energies(audio, settings), partial(_finish, settings=settings), reach)


@lru_cache(8)
def _bank(settings: HtkFeatures) -> Bank:
    return Bank(settings.filters(), squared=True)


def _energies(audio: Blocks, settings: HtkFeatures) -> Iterator[np.ndarray]:
    window = cosine_window(settings.frame_samples, "hamming", periodic=False)
    transform, bank = Transform(settings, window, settings.channels), _bank(settings)
    for batch in batches(audio, settings):
        energies = bank(transform(batch))
        if settings.energy:
            energies = np.concatenate([energies, frame_energies(batch, settings)[..., None]], 2)
        yield energies


def _finish(energies: np.ndarray, settings: HtkFeatures) -> np.ndarray:
    values = np.log(np.maximum(energies * SCALE, FLOOR))
    if settings.cepstra:
        orders = range(1, settings.cepstra + 1)
        lifter = 1 + LIFTER / 2 * np.sin(np.pi / LIFTER * np.array(orders, np.float32))
        bands, energy = np.split(values, [settings.bands], axis=2)
        cepstra = bands.reshape(-1, settings.bands) @ (
            cosine_basis(settings.bands, orders) * lifter
        )
        values = np.concatenate([cepstra.reshape(*bands.shape[:2], -1), energy], axis=2)
    parts = [values]
    for _ in range(settings.deltas):
        parts.append(_slope(parts[-1], settings.delta_side_frames))
    return np.concatenate([part[: len(values)] for part in parts], axis=2).reshape(len(values), -1)


def _slope(values: np.ndarray, side: int) -> np.ndarray:
    """By regression, with the ends repeated. As in openSMILE, it runs on for `side` frames."""
    count = len(values) + side
    padded = np.pad(values, ((side, 2 * side), (0, 0), (0, 0)), "edge")
    steps = range(1, side + 1)
    total = sum(k * (padded[side + k :][:count] - padded[side - k :][:count]) for k in steps)
    return np.divide(total, 2 * sum(k * k for k in steps))
