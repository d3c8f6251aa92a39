"""The recordings that a model learns from, with their features and labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedflow.core.errors import UserError
from sedflow.datasets.manifest import Manifest, Recording
from sedflow.io.store import Store

SCALING_FRAMES = 500_000


@dataclass(frozen=True)
class Data:
    recordings: list[Recording]
    manifest: Manifest
    store: Store

    @classmethod
    def of_parts(
        cls, recordings: list[Recording], parts: tuple[str, ...], manifest: Manifest, store: Store
    ) -> "Data":
        """Those of the recordings that are in these parts. Some must have labels."""
        kept = [each for each in recordings if each.part in parts]
        if not any(manifest.events.get(each.name) or manifest.tags.get(each.name) for each in kept):
            raise UserError(
                "Without the fold that is held out, no labelled event is left to train on. "
                "Label events in more recordings, or spread them over more groups."
            )
        return cls(kept, manifest, store)

    @property
    def width(self) -> int:
        return self.store[self.recordings[0].name].shape[1]

    def names(self, part: str) -> list[str]:
        return [recording.name for recording in self.recordings if recording.part == part]

    @cached_property
    def event_frames(self) -> list[tuple[np.ndarray, int]]:
        """Each labelled event's features, as a view of the store, and the number of its class."""
        classes = {label: number for number, label in enumerate(self.manifest.classes)}
        events = [
            (
                self.store[each.name][self.store.grid.span(event.onset, event.offset)],
                classes[event.label],
            )
            for each in self.recordings
            for event in self.manifest.events.get(each.name, [])
        ]
        return [(frames, label) for frames, label in events if len(frames)]

    def certainty(self, name: str) -> np.ndarray:
        """For each frame and class of a recording, the chance that a sound would be labelled."""
        manifest, frames = self.manifest, len(self.store[name])
        events = manifest.events.get(name, [])
        return manifest.knowledge(name).certainty(events, self.store.grid, manifest.classes, frames)

    def scaling(self) -> dict[str, np.ndarray]:
        """Each feature's mean and deviation, from frames spread evenly over the recordings."""
        arrays = [self.store[recording.name] for recording in self.recordings]
        step = 1 + sum(map(len, arrays)) // SCALING_FRAMES
        count, total, squares = 0, np.zeros(self.width), np.zeros(self.width)
        for number, array in enumerate(arrays):
            sample = array[number % step :: step].astype(np.float64)
            count += len(sample)
            total += sample.sum(axis=0)
            squares += np.einsum("ij,ij->j", sample, sample)
        mean = total / count
        deviation = np.sqrt(np.maximum(squares / count - mean**2, 0))
        return {"mean": mean, "deviation": np.where(deviation > 1e-5, deviation, 1.0)}
