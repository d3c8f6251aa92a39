"""The settings of each kind of feature, and the frames that they give."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from sedflow.core.grid import TimeGrid
from sedflow.core.settings import Settings
from sedflow.features.filters import htk_filters, slaney_filters

MIN_RATE_HZ, MAX_RATE_HZ = 100, 1_000_000
MIN_HOP_S, MAX_FRAME_S = 0.0001, 60
MAX_FRAME_SAMPLES = 1 << 16
MAX_BANDS = 512
MAX_DELTA_SIDE_FRAMES = 50
TDOA_BANDS = 5

Channel = Literal["left", "right", "mean", "difference"]
FrameLength = Annotated[float, Field(gt=0, le=MAX_FRAME_S)]
Bands = Annotated[int, Field(ge=1, le=MAX_BANDS)]
DeltaSide = Annotated[int, Field(ge=1, le=MAX_DELTA_SIDE_FRAMES)]


class Framing(Settings):
    # None: the planner fills in the training audio's.
    sample_rate_hz: Annotated[int, Field(ge=MIN_RATE_HZ, le=MAX_RATE_HZ)] | None = None
    frame_s: FrameLength = 0.04
    hop_s: float = Field(0.02, ge=MIN_HOP_S)
    channels: tuple[Channel, ...] = Field(("mean",), min_length=1)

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
    def rate(self) -> int:
        assert self.sample_rate_hz is not None
        return self.sample_rate_hz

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
    def top_hz(self) -> float:
        return self.rate / 2

    @property
    def binaural(self) -> bool:
        return self.channels != ("mean",)

    @property
    def grid(self) -> TimeGrid:
        """The first frame starts with the audio."""
        hop_s = self.hop_samples / self.rate
        return TimeGrid(hop_s, (self.frame_samples / self.rate - hop_s) / 2)

    @property
    def width(self) -> int:
        """The number of values in a frame."""
        return len(self.channels)


class MelBands(Framing):
    """What the two kinds of mel features share."""

    bands: Bands
    max_hz: PositiveFloat | None = None  # None, or more than half the rate: half the rate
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
        """Weights of (bins, bands)."""
        raise NotImplementedError

    @property
    def top_hz(self) -> float:
        return min(self.max_hz or self.rate, self.rate / 2)

    @property
    def fft_samples(self) -> int:
        return 1 << (self.frame_samples - 1).bit_length()


class HtkFeatures(MelBands):
    """Log-mel energies or MFCC, as openSMILE computes them."""

    kind: Literal["htk"] = "htk"
    bands: Bands = 26
    cepstra: Bands | None = None  # MFCC 1 to this, in place of the bands
    energy: bool = False  # append each channel's log frame energy
    delta_side_frames: DeltaSide = 5

    def filters(self) -> np.ndarray:
        return htk_filters(self.rate, self.fft_samples, self.bands, self.top_hz)

    @property
    def width(self) -> int:
        static = (self.cepstra or self.bands) + self.energy
        return len(self.channels) * static * (1 + self.deltas)


class MelFeatures(MelBands):
    """Mel bands in decibels, or their MFCC, on centred frames as librosa computes them."""

    kind: Literal["mel"] = "mel"
    window: Literal["hann", "hamming"] = "hann"
    bands: Bands = 128
    min_hz: NonNegativeFloat = 0.0
    spectrum: Literal["magnitude", "power"] = "magnitude"
    area_normalised: bool = False
    floor_db: float = Field(-100.0, ge=-300, le=100)
    # MFCC 0 to this less one; the static 0 is dropped
    cepstra: Annotated[int, Field(ge=2)] | None = None
    delta_side_frames: DeltaSide = 4
    tdoa: bool = False  # append delays between left and right, by GCC-PHAT

    def filters(self) -> np.ndarray:
        if self.min_hz >= self.top_hz:
            raise ValueError(f"min_hz must be below max_hz and half the rate: {self.top_hz:g} Hz")
        return slaney_filters(
            self.rate, self.fft_samples, self.bands, self.min_hz, self.top_hz, self.area_normalised
        )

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
        return len(self.channels) * per_channel + TDOA_BANDS * self.tdoa


class EnergyCurve(Framing):
    """One value a frame, for the energy VAD: the natural logarithm of the mean square."""

    kind: Literal["energy"] = "energy"
    channels: tuple[Channel] = ("mean",)


class SohnCurve(Framing):
    """One value a frame: the probability of activity, after Sohn et al. 1999."""

    kind: Literal["sohn"] = "sohn"
    channels: tuple[Channel] = ("mean",)
    frame_s: FrameLength = 0.02
    hop_s: float = Field(0.01, ge=MIN_HOP_S, le=0.04)  # the hang-over assumes pauses of 50 ms


Features = Annotated[
    HtkFeatures | MelFeatures | EnergyCurve | SohnCurve, Field(discriminator="kind")
]
