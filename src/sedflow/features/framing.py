"""The settings that the features of short frames share."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from sedflow.core.grid import TimeGrid
from sedflow.features.base import FeatureSettings

MIN_HOP_S, MAX_FRAME_S = 0.0001, 60
MAX_FRAME_SAMPLES = 1 << 16
MAX_BANDS = 512
MAX_DELTA_SIDE_FRAMES = 50

FrameLength = Annotated[float, Field(gt=0, le=MAX_FRAME_S)]
Bands = Annotated[int, Field(ge=1, le=MAX_BANDS)]
DeltaSide = Annotated[int, Field(ge=1, le=MAX_DELTA_SIDE_FRAMES)]


class Framing(FeatureSettings):
    """Short overlapping frames, of which the first starts with the audio."""

    frame_s: FrameLength = 0.04
    hop_s: float = Field(0.02, ge=MIN_HOP_S)

    @model_validator(mode="after")
    def _check_frames(self) -> Self:
        if len(set(self.channels)) < len(self.channels):
            raise ValueError("channels names a channel twice")
        if self.hop_s > self.frame_s:
            raise ValueError("hop_s is longer than frame_s, which would skip audio")
        if self.sample_rate_hz and not (
            self.hop_samples >= 1 and 4 <= self.frame_samples <= MAX_FRAME_SAMPLES
        ):
            raise ValueError(
                f"at {self.rate} Hz, frame_s is {self.frame_samples} samples and hop_s "
                f"{self.hop_samples}; a frame must be 4 to {MAX_FRAME_SAMPLES}, a hop at least 1"
            )
        return self

    @property
    def frame_samples(self) -> int:
        return round(self.frame_s * self.rate)

    @property
    def hop_samples(self) -> int:
        return round(self.hop_s * self.rate)

    @property
    def fft_samples(self) -> int:
        return self.frame_samples

    @property
    def grid(self) -> TimeGrid:
        hop_s = self.hop_samples / self.rate
        return TimeGrid(hop_s, (self.frame_samples / self.rate - hop_s) / 2)


class MelBands(Framing):
    """The settings that the two kinds of mel features share."""

    bands: Bands
    max_hz: PositiveFloat | None = None  # half the rate, unless this is lower
    cepstra: Bands | None = None
    deltas: Literal[0, 1, 2] = 0

    @model_validator(mode="after")
    def _check_bands(self) -> Self:
        if self.cepstra and self.cepstra > self.bands:
            raise ValueError(f"{self.bands} bands cannot give {self.cepstra} cepstra")
        if self.sample_rate_hz:
            empty = int((~self.filters().any(axis=0)).sum())
            if empty > self.bands // 4:
                raise ValueError(
                    f"{empty} of the {self.bands} bands are narrower than the spacing of the "
                    f"spectrum at {self.rate} Hz, and empty; use fewer bands or a longer frame_s"
                )
        return self

    def filters(self) -> np.ndarray:
        """Return the weights of the filter bank, as (bins, bands)."""
        raise NotImplementedError

    @property
    def top_hz(self) -> float:
        return min(self.max_hz or self.rate, self.rate / 2)

    @property
    def fft_samples(self) -> int:
        return 1 << (self.frame_samples - 1).bit_length()
