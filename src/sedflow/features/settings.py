"""The settings of each kind of feature, and the frames that they give."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from sedflow.grid import TimeGrid
from sedflow.settings import Settings

Channel = Literal["left", "right", "mean", "difference"]


class Framing(Settings):
    sample_rate_hz: PositiveInt | None = None  # None: the planner fills in the training audio's
    frame_s: PositiveFloat = 0.04
    hop_s: PositiveFloat = 0.02
    channels: tuple[Channel, ...] = Field(("mean",), min_length=1)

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
    def binaural(self) -> bool:
        return self.channels != ("mean",)

    @property
    def grid(self) -> TimeGrid:
        """The first frame starts with the audio."""
        hop_s = self.hop_samples / self.rate
        return TimeGrid(hop_s, (self.frame_samples / self.rate - hop_s) / 2)


class HtkFeatures(Framing):
    """Log-mel energies or MFCC, as openSMILE computes them."""

    kind: Literal["htk"] = "htk"
    bands: PositiveInt = 26
    max_hz: PositiveFloat | None = None
    cepstra: PositiveInt | None = None  # MFCC 1 to this, in place of the bands
    energy: bool = False  # append each channel's log frame energy
    deltas: Literal[0, 1, 2] = 0
    delta_side_frames: PositiveInt = 5


class MelFeatures(Framing):
    """Mel bands in decibels, or their MFCC, on centred frames as librosa computes them."""

    kind: Literal["mel"] = "mel"
    window: Literal["hann", "hamming"] = "hann"
    bands: PositiveInt = 128
    min_hz: NonNegativeFloat = 0.0
    max_hz: PositiveFloat | None = None
    spectrum: Literal["magnitude", "power"] = "magnitude"
    area_normalised: bool = False
    floor_db: float = -100.0
    cepstra: PositiveInt | None = None  # MFCC 0 to this less one; the static 0 is dropped
    deltas: Literal[0, 1, 2] = 0
    delta_side_frames: PositiveInt = 4
    tdoa: bool = False  # append delays between left and right, by GCC-PHAT

    @property
    def grid(self) -> TimeGrid:
        hop_s = self.hop_samples / self.rate
        return TimeGrid(hop_s, -hop_s / 2)


class EnergyCurve(Framing):
    """One value a frame, for the adaptive-energy VAD."""

    kind: Literal["energy"] = "energy"
    scale: Literal["log", "rms"] = "log"


class SohnCurve(Framing):
    """One value a frame: the probability of activity, after Sohn et al. 1999."""

    kind: Literal["sohn"] = "sohn"
    frame_s: PositiveFloat = 0.02
    hop_s: PositiveFloat = 0.01


Features = Annotated[
    HtkFeatures | MelFeatures | EnergyCurve | SohnCurve, Field(discriminator="kind")
]
