"""What every kind of feature has: a sample rate, a time grid, a width and a cost."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from sedflow.core.blocks import Blocks
from sedflow.core.grid import TimeGrid
from sedflow.core.settings import Settings
from sedflow.io.audio import MAX_RATE_HZ, MIN_RATE_HZ

Channel = Literal["left", "right", "mean", "difference"]


class FeatureSettings(Settings):
    # Generous estimates of the cost of extraction on one core, for a cluster's scheduler.
    memory_mb: ClassVar[int] = 1000
    times_real_time: ClassVar[float] = 20

    # The planner replaces None with the rate of the training audio.
    sample_rate_hz: Annotated[int, Field(ge=MIN_RATE_HZ, le=MAX_RATE_HZ)] | None = None
    channels: tuple[Channel, ...] = Field(("mean",), min_length=1)

    def compute(self, audio: Blocks) -> Iterator[np.ndarray]:
        """Turn blocks of (samples, channels), of any sizes, into blocks of (frames, width).

        Both are float32, and there is at least one frame.
        """
        raise NotImplementedError

    @property
    def grid(self) -> TimeGrid:
        raise NotImplementedError

    @property
    def width(self) -> int:
        """The number of values in a frame."""
        return len(self.channels)

    @property
    def rate(self) -> int:
        assert self.sample_rate_hz is not None
        return self.sample_rate_hz

    @property
    def top_hz(self) -> float:
        """The highest frequency that the features depend on."""
        return self.rate / 2

    @property
    def binaural(self) -> bool:
        return self.channels != ("mean",)
