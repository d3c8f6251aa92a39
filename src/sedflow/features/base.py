"""What the planner, the stages and the detector ask of every kind of feature."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from sedflow.core.blocks import Blocks
from sedflow.core.grid import TimeGrid
from sedflow.core.settings import Settings
from sedflow.io.audio import MAX_RATE_HZ, MIN_RATE_HZ

Channel = Literal["left", "right", "mean", "difference"]
Extractor = Callable[[Blocks], Iterator[np.ndarray]]


class FeatureSettings(Settings):
    """A kind overrides `compute`, `grid` and `width`. One that runs a model overrides the rest."""

    # The planner replaces None with the rate of the training audio.
    sample_rate_hz: Annotated[int, Field(ge=MIN_RATE_HZ, le=MAX_RATE_HZ)] | None = None
    channels: tuple[Channel, ...] = Field(("mean",), min_length=1)

    def compute(self, audio: Blocks) -> Iterator[np.ndarray]:
        """Turn blocks of (samples, channels), of any sizes, into blocks of (frames, width).

        Both are float32, and there is at least one frame.
        """
        raise NotImplementedError

    def extractor(self, folder: Path = Path(), map_windows: Callable = map) -> Extractor:
        """Load `files` from the folder, and return a `compute` for any number of recordings."""
        return self.compute

    def completed(self, sample_rate_hz: int) -> Self:
        """Fill in what the settings leave open, given the rate of the training audio."""
        rate = self.sample_rate_hz or sample_rate_hz
        return self.model_validate(self.model_dump() | {"sample_rate_hz": rate})

    def cost(self, durations_s: Sequence[float]) -> tuple[float, float]:
        """Estimate generously the megabytes and minutes that these recordings take on one core."""
        return 1000, 10 + sum(durations_s) / 60 / 20

    def without_paths(self) -> Self:
        """Return the settings as they count in a digest, where a file is known by its content."""
        return self

    def copied_to(self, folder: Path) -> Self:
        """Copy `files` into a detector's folder, and return settings that name the copies."""
        return self

    @property
    def files(self) -> tuple[Path, ...]:
        """The models that extraction reads."""
        return ()

    @property
    def missing(self) -> list[str]:
        """The settings that `completed` has yet to fill in."""
        return [] if self.sample_rate_hz else ["sample_rate_hz"]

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
    def in_decibels(self) -> bool:
        """Whether every value is the level of a band."""
        return False

    @property
    def binaural(self) -> bool:
        return self.channels != ("mean",)
