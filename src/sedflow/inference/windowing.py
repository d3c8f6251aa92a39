"""How a recording's frames are cut into windows for a network."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from sedflow.core.settings import Settings


class Windowing(Settings):
    window_frames: int = Field(gt=0, le=1_000_000)
    overlap_frames: NonNegativeInt = 0  # each of two neighbouring windows scores half of these
    pooling: PositiveInt = 1  # input frames to one output frame
    # How a short window is filled. Repeating it puts the sound at its start after its end.
    filling: Literal["wrap", "symmetric"] = "wrap"
    whole_segments: bool = False  # each VAD segment gets the scores of its last frame

    @model_validator(mode="after")
    def _advances(self) -> Self:
        if self.overlap_frames >= self.window_frames:
            raise ValueError("the overlap must be shorter than the window")
        if self.window_frames % self.pooling or (
            self.pooling > 1 and self.overlap_frames % (2 * self.pooling)
        ):
            raise ValueError("the window and half the overlap must be multiples of the pooling")
        return self
