"""Windows of recordings, with labels that stay aligned to them."""

from collections.abc import Iterator

import numpy as np

from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG
from sedflow.training.data import Data
from sedflow.training.task import Batch

TIMED_LABELS = ("frames", "onsets", "offsets")


def stack(examples: list[Batch]) -> Batch:
    return {key: np.stack([example[key] for example in examples]) for key in examples[0]}


class Windows:
    """Cuts examples from one part of the data, reading only the frames that each needs.

    An example has "features"; "frames", "onsets" and "offsets" on the pooled grid; "weights",
    which is 0 where a short recording repeats to fill the window; "tags" and "tag_weights".
    If any labels are incomplete it also has "certainty", as `Known.certainty` gives it.
    """

    def __init__(self, data: Data, part: str, frames: int, pooling: int) -> None:
        self.data, self.frames, self.pooling = data, frames, pooling
        self.names = data.names(part)
        self.lengths = np.array([len(data.store[name]) for name in self.names])
        self.ends = np.cumsum(self.lengths)
        self.columns = {label: column for column, label in enumerate(data.manifest.classes)}
        self.events = [data.manifest.events[name] if part == STRONG else [] for name in self.names]
        self.times = [
            np.array([event[:2] for event in events]).reshape(-1, 2) for events in self.events
        ]

    def anywhere(self, random: np.random.Generator, stretch: float = 1.0) -> Batch:
        """A window around a frame drawn evenly from all the recordings."""
        frame = random.integers(self.ends[-1])
        number = int(np.searchsorted(self.ends, frame, side="right"))
        return self.around(number, int(self.ends[number] - frame - 1), random, stretch)

    def around(self, number: int, frame: int, random: np.random.Generator, stretch: float) -> Batch:
        span = int(self.frames * stretch)
        start = np.clip(frame - random.integers(span), 0, max(0, self.lengths[number] - span))
        return self.cut(number, int(start), stretch)

    def in_order(self, size: int) -> Iterator[Batch]:
        """Every frame once, in batches of one shape: weightless windows fill up the last."""
        places = [
            (number, start)
            for number, length in enumerate(self.lengths)
            for start in range(0, length, self.frames)
        ]
        for first in range(0, len(places), size):
            some = places[first : first + size]
            batch = stack([self.cut(*some[row % len(some)]) for row in range(size)])
            batch["weights"][len(some) :] = 0
            yield batch

    def cut(self, number: int, start: int, stretch: float = 1.0) -> Batch:
        """From frame `start`, taking `stretch` frames of the recording to each of its own."""
        name, length = self.names[number], self.lengths[number]
        rows = start + ((np.arange(self.frames) + 0.5) * stretch).astype(int)
        source = self.data.store.grid
        grid = TimeGrid(source.hop_s * stretch, source.start_s + start * source.hop_s)
        labels = self._timed_labels(number, grid.pooled(self.pooling))
        tags = labels["frames"].max(axis=0, keepdims=True)
        tag_weights = np.ones_like(tags)
        if "certainty" in labels:
            tag_weights = np.maximum(tags, labels["certainty"].min(axis=0) == 1)
        # A tag that is absent is absent from every window; one that is present may be elsewhere.
        present = [self.columns[tag] for tag in self.data.manifest.tags.get(name, [])]
        tags[0, present], tag_weights[0, present] = 1, min(1.0, self.frames * stretch / length)
        return labels | {
            "features": self.data.store[name][rows % length],
            "weights": (rows[:: self.pooling, None] < length).astype(np.float32),
            "tags": tags,
            "tag_weights": tag_weights,
        }

    def _timed_labels(self, number: int, grid: TimeGrid) -> Batch:
        count = self.frames // self.pooling
        onsets, offsets = self.times[number].T
        within = (offsets > grid.start_s) & (onsets < grid.start_s + count * grid.hop_s)
        events: list[Event] = [self.events[number][index] for index in np.flatnonzero(within)]
        labels = {key: np.zeros((count, len(self.columns)), np.float32) for key in TIMED_LABELS}
        labels["frames"][:] = grid.roll(events, self.data.manifest.classes, count)
        for event in events:
            for key, time_s in (("onsets", event.onset), ("offsets", event.offset)):
                column = labels[key][:, self.columns[event.label]]
                np.maximum(column, grid.bump(time_s, count), out=column)
        if self.data.manifest.known:
            known, classes = (
                self.data.manifest.knowledge(self.names[number]),
                self.data.manifest.classes,
            )
            labels["certainty"] = known.certainty(events, grid, classes, count)
        return labels
