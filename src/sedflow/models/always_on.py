"""The floor that any system must beat: the best answer that ignores the audio."""

from typing import Literal

import numpy as np

from sedflow.core.grid import TimeGrid
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.graph import Graph
from sedflow.training.settings import Fit, Fitted


class AlwaysOn(Fitted):
    kind: Literal["always-on"] = "always-on"

    def fit(self, data: Data, seed: int) -> Fit:
        logits = np.where(_commonest(data), 10.0, -10.0)
        weights = {"kernel": np.zeros((data.width, len(logits))), "bias": logits}
        return Fit(
            Graph.chain(("Dense", {"activation": "sigmoid"}, weights)),
            Windowing(window_frames=2048),
            lambda features: np.tile(1 / (1 + np.exp(-logits)), (len(features), 1)),
        )


def _commonest(data: Data) -> np.ndarray:
    """Marks as many of the commonest classes as give the best segment F1 in training."""
    classes = data.manifest.classes
    active, segments = np.zeros(len(classes)), 0
    checked = [each for each in data.recordings if data.manifest.knowledge(each.name).is_scored]
    for recording in checked or data.recordings:
        count = int(np.ceil(recording.duration_s))
        widened = [
            event._replace(onset=np.floor(event.onset), offset=np.ceil(event.offset))
            for event in data.manifest.events[recording.name]
        ]
        active += TimeGrid(1.0).roll(widened, classes, count).sum(axis=0)
        segments += count
    order = np.argsort(-active, kind="stable")
    f1 = 2 * np.cumsum(active[order]) / (active.sum() + segments * np.arange(1, len(classes) + 1))
    return np.isin(range(len(classes)), order[: f1.argmax() + 1])
