"""The only place where frames become seconds and seconds become frames."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sedflow.core.events import Event


@dataclass(frozen=True)
class TimeGrid:
    """Frame i stands for the `hop_s` seconds from `start_s + i * hop_s`, around its centre."""

    hop_s: float
    start_s: float = 0.0

    def pooled(self, frames: int) -> "TimeGrid":
        return TimeGrid(self.hop_s * frames, self.start_s)

    def frames_in(self, length_s: float) -> int:
        return round(length_s / self.hop_s)

    def frame_at(self, time_s: float) -> int:
        return max(0, math.floor((time_s - self.start_s) / self.hop_s + 1e-9))

    def span(self, onset_s: float, offset_s: float) -> slice:
        """The frames whose centres lie in the interval, or else the one under its middle."""
        start = self.frame_at(onset_s + self.hop_s / 2)
        stop = self.frame_at(offset_s + self.hop_s / 2)
        if stop > start:
            return slice(start, stop)
        middle = self.frame_at((onset_s + offset_s) / 2)
        return slice(middle, middle + 1)

    def seconds(self, edges: np.ndarray, frames: int, duration_s: float) -> np.ndarray:
        """Times of frame edges. The outer edges of a recording are its start and its end."""
        times = np.clip(self.start_s + edges * self.hop_s, 0.0, duration_s)
        return np.where(edges <= 0, 0.0, np.where(edges >= frames, duration_s, times))

    def bump(self, time_s: float, frames: int) -> np.ndarray:
        """1 at an instant, falling to 0 three frames away: a target that forgives small errors."""
        distance = np.arange(frames) + 0.5 - (time_s - self.start_s) / self.hop_s
        return np.maximum(0.0, 1 - np.abs(distance) / 3)

    def roll(self, events: Iterable[Event], classes: Sequence[str], frames: int) -> np.ndarray:
        """Which classes are active in which frames, as booleans of shape (frames, classes)."""
        columns = {label: column for column, label in enumerate(classes)}
        active = np.zeros((frames, len(classes)), bool)
        for event in events:
            active[self.span(event.onset, event.offset), columns[event.label]] = True
        return active
