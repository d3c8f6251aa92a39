"""Log-mel energies, MFCC, frame energy and deltas, equal to openSMILE's in its HTK mode."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from sedflow.core.blocks import Blocks, with_context
from sedflow.features.base import Channel
from sedflow.features.filters import Bank, cosine_basis, htk_filters
from sedflow.features.framing import Bands, DeltaSide, MelBands
from sedflow.features.spectra import Transform, batches, cosine_window, frame_energies

SCALE = 32768.0**2  # HTK's energies are those of 16-bit integers
FLOOR = 1.0  # on that scale, this is below the rounding noise of 16-bit audio
LIFTER = 22
FAINTEST_SIDE = 0.002  # as a share of the two sides' mean energy


class HtkFeatures(MelBands):
    """Log-mel energies or MFCC, as openSMILE computes them."""

    kind: Literal["htk"] = "htk"
    bands: Bands = 26
    cepstra: Bands | None = None  # MFCC 1 to this, in place of the bands
    energy: bool = False  # append each channel's log frame energy
    delta_side_frames: DeltaSide = 5

    def compute(self, audio: Blocks) -> Iterator[np.ndarray]:
        """A frame holds each channel's values, energy and deltas in turn."""
        reach = self.deltas * self.delta_side_frames
        return with_context(_energies(audio, self), partial(_finish, settings=self), reach)

    def filters(self) -> np.ndarray:
        return htk_filters(self.rate, self.fft_samples, self.bands, self.top_hz)

    @property
    def width(self) -> int:
        static = (self.cepstra or self.bands) + self.energy
        return len(self.channels) * static * (1 + self.deltas)


@lru_cache(8)
def _bank(settings: HtkFeatures) -> Bank:
    return Bank(settings.filters(), squared=True)


def _energies(audio: Blocks, settings: HtkFeatures) -> Iterator[np.ndarray]:
    window = cosine_window(settings.frame_samples, "hamming", periodic=False)
    transform, bank = Transform(settings, window, settings.channels), _bank(settings)
    pair = Transform(settings, window, ("mean", "difference"))
    for batch in batches(audio, settings):
        energies = None
        if len(batch) == 2 and len(settings.channels) > 2:
            energies = _from_pair(pair(batch), bank, settings.channels)
        if energies is None:
            energies = bank(transform(batch))
        if settings.energy:
            energies = np.concatenate([energies, frame_energies(batch, settings)[..., None]], 2)
        yield energies


def _from_pair(spectra: np.ndarray, bank: Bank, channels: tuple[Channel, ...]) -> np.ndarray | None:
    """Sum up to four channels into bands, from the spectra of their mean M and difference D.

    The left and the right are M ± D/2, and |M ± D/2|² = |M|² + |D|²/4 ± M·D.
    Returns None if one side is so faint in some band that rounding errors would show in it.
    """
    parts = spectra.view(np.float32)
    cross = bank.sum(parts[:1] * parts[1:])[:, 0]
    mean, difference = bank(spectra).swapaxes(0, 1)
    both = mean + difference / 4
    if (np.abs(cross) > (1 - FAINTEST_SIDE) * both).any():
        return None
    named = {"left": both + cross, "right": both - cross, "mean": mean, "difference": difference}
    return np.stack([named[channel] for channel in channels], axis=1)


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
    """Compute deltas by regression. As in openSMILE, they run `side` frames past the end."""
    count = len(values) + side
    padded = np.pad(values, ((side, 2 * side), (0, 0), (0, 0)), "edge")
    steps = range(1, side + 1)
    total = sum(k * (padded[side + k :][:count] - padded[side - k :][:count]) for k in steps)
    return np.divide(total, 2 * sum(k * k for k in steps))
