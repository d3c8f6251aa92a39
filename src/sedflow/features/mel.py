"""Mel bands in decibels, MFCC and their deltas, equal to librosa's."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from sedflow.core.blocks import Blocks, with_context
from sedflow.core.grid import TimeGrid
from sedflow.features import tdoa
from sedflow.features.filters import Bank, cosine_basis, slaney_filters
from sedflow.features.framing import Bands, DeltaSide, MelBands
from sedflow.features.spectra import Transform, batches, cosine_window


class MelFeatures(MelBands):
    """Mel bands in decibels, or their MFCC, on centred frames as librosa computes them."""

    kind: Literal["mel"] = "mel"
    window: Literal["hann", "hamming"] = "hann"
    bands: Bands = 128
    min_hz: NonNegativeFloat = 0.0
    spectrum: Literal["magnitude", "power"] = "magnitude"
    area_normalised: bool = False
    floor_db: float = Field(-100.0, ge=-300, le=100)
    range_db: PositiveFloat | None = None  # a second floor, this far under the recording's peak
    # The first so many MFCC replace the bands. Of MFCC 0, only the deltas are kept.
    cepstra: Annotated[int, Field(ge=2)] | None = None
    delta_side_frames: DeltaSide = 4
    # The second delta is a parabola's curvature or, as in librosa 0.4, the slope of the slope.
    second_delta: Literal["curvature", "slope"] = "curvature"
    tdoa: bool = False  # append delays between left and right, by GCC-PHAT

    def compute(self, audio: Blocks) -> Iterator[np.ndarray]:
        """A frame holds each channel's values and deltas in turn, then any delays."""
        reach = 2 * self.delta_side_frames * self.deltas
        reach = max(reach, tdoa.reach(self)) if self.tdoa else reach
        sums, floor_db = _band_sums(audio, self), self.floor_db
        if self.range_db:  # the peak is known only at the end, so the band sums are all held
            sums = list(sums)
            peak = max(each[:, : len(self.channels) * self.bands].max() for each in sums)
            floor_db = max(floor_db, self.per_decade * math.log10(peak or 1e-300) - self.range_db)
        return with_context(sums, partial(_finish, settings=self, floor_db=floor_db), reach)

    @property
    def per_decade(self) -> int:
        """The decibels in a factor of ten."""
        return 10 if self.spectrum == "power" else 20

    def filters(self) -> np.ndarray:
        if self.min_hz >= self.top_hz:
            raise ValueError(f"min_hz must be below max_hz and half the rate: {self.top_hz:g} Hz")
        return slaney_filters(
            self.rate, self.fft_samples, self.bands, self.min_hz, self.top_hz, self.area_normalised
        )

    @property
    def in_decibels(self) -> bool:
        return not (self.cepstra or self.deltas or self.tdoa)

    @property
    def binaural(self) -> bool:
        return self.tdoa or super().binaural

    @property
    def grid(self) -> TimeGrid:
        hop_s = self.hop_samples / self.rate
        return TimeGrid(hop_s, -hop_s / 2)

    @property
    def width(self) -> int:
        per_channel = (self.cepstra or self.bands) * (1 + self.deltas) - bool(self.cepstra)
        return len(self.channels) * per_channel + tdoa.BANDS * self.tdoa


@lru_cache(8)
def _bank(settings: MelFeatures) -> Bank:
    return Bank(settings.filters(), squared=settings.spectrum == "power")


def _band_sums(audio: Blocks, settings: MelFeatures) -> Blocks:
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
            extra = [tdoa.correlations(left, right, settings, settings.min_hz)]
        sums = bank(spectra[: len(settings.channels)])
        yield np.concatenate([sums.reshape(len(sums), -1), *extra], axis=1)


def _finish(rows: np.ndarray, settings: MelFeatures, floor_db: float) -> np.ndarray:
    sums, correlations = np.split(rows, [len(settings.channels) * settings.bands], axis=1)
    per_decade = settings.per_decade
    values = np.log10(np.maximum(sums, 10 ** (floor_db / per_decade))) * per_decade
    values = values.reshape(len(rows), -1, settings.bands)
    if settings.cepstra:
        basis = cosine_basis(settings.bands, range(settings.cepstra))
        basis[:, 0] /= math.sqrt(2)
        values = (values.reshape(-1, settings.bands) @ basis).reshape(*values.shape[:2], -1)
    deltas = [_derivative(values, 1, settings.delta_side_frames)] if settings.deltas else []
    if settings.deltas == 2:
        source, order = (deltas[0], 1) if settings.second_delta == "slope" else (values, 2)
        deltas.append(_derivative(source, order, settings.delta_side_frames))
    static = values[..., 1:] if settings.cepstra else values
    features = np.concatenate([static, *deltas], axis=2).reshape(len(rows), -1)
    return (
        np.hstack([features, tdoa.delays_ms(correlations, settings)]) if settings.tdoa else features
    )


def _derivative(values: np.ndarray, order: int, side: int) -> np.ndarray:
    """Differentiate a polynomial fitted around each frame. The ends take the nearest whole fit."""
    count = len(values)
    values = np.pad(values, ((0, max(0, 2 * side + 1 - count)), (0, 0), (0, 0)), "edge")
    fit = np.linalg.pinv(np.vander(np.arange(-side, side + 1), order + 1))
    taps = (fit[0] * math.factorial(order)).astype(np.float32)
    inner = sum(tap * values[i : len(values) - 2 * side + i] for i, tap in enumerate(taps))
    return np.pad(inner, ((side, side), (0, 0), (0, 0)), "edge")[:count]
