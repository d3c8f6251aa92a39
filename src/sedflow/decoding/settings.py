"""The settings of each way from frame scores to events."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from sedflow.core.settings import Settings
from sedflow.features.settings import EnergyCurve, SohnCurve

MAX_MEDIAN_FRAMES = 4000

Probability = Annotated[float, Field(gt=0, lt=1)]
MedianFrames = Annotated[int, Field(gt=0, le=MAX_MEDIAN_FRAMES)]


class SegmentDecoder(Settings):
    """A VAD finds the segments, and each gets the class with the highest mean score."""

    kind: Literal["segments"] = "segments"
    vad: Literal["energy", "sohn"] = "energy"
    threshold: Probability = 0.7  # for Sohn's VAD; the energy VAD fits its thresholds
    # Two readings of "mean plus and minus variance", or the one that suits the training labels.
    energy_spread: Literal["from-labels", "log-deviation", "rms-variance"] = "from-labels"
    max_segment_s: PositiveFloat | None = None

    def curve(self, sample_rate_hz: int) -> EnergyCurve | SohnCurve:
        """The feature that the VAD puts its thresholds on."""
        kind = SohnCurve if self.vad == "sohn" else EnergyCurve
        return kind(sample_rate_hz=sample_rate_hz)


class ThresholdDecoder(Settings):
    kind: Literal["threshold"] = "threshold"
    threshold: Probability = 0.5
    tag_threshold: Probability | None = None  # a window whose tag is lower has no such event
    # "from-labels" is a third of each class's median training event, within 3 to 41 frames.
    median_frames: MedianFrames | dict[str, MedianFrames] | Literal["from-labels"] = 1
    min_event_s: NonNegativeFloat = 0.0
    max_gap_s: NonNegativeFloat = 0.0


class TunedDecoder(Settings):
    """A threshold decoder whose settings are chosen for each class on out-of-fold scores."""

    kind: Literal["tuned"] = "tuned"


Decoder = Annotated[SegmentDecoder | ThresholdDecoder | TunedDecoder, Field(discriminator="kind")]
