"""The DCASE 2017 baseline: a multi-label MLP on a few neighbouring frames."""

import math
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveInt

from sedflow.datasets.manifest import STRONG
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.settings import Share, Trained, Widths
from sedflow.training.task import Batch, Task, Tensor, mean_loss

BUFFER_STEPS = 128  # batches that are drawn from the recordings at a time
STOPPING_BUFFERS = 2


class FrameMlp(Trained):
    kind: Literal["frame-mlp"] = "frame-mlp"
    units: Widths = (50, 50)
    side_frames: int = Field(2, ge=0, le=100)  # it sees this many on each side of a frame
    dropout: Share = 0.2
    batch_frames: PositiveInt = 256
    # The baseline stops after 10 epochs without a gain in accuracy, and keeps its last weights.
    epochs: PositiveInt = 12

    seconds_a_frame = 3e-6

    def task(self, data: Data, seed: int) -> Task:
        return FrameMlpTask(self, data, seed)


class FrameMlpTask(Task[FrameMlp]):
    """An example is a frame with its neighbours, and only the middle one is scored."""

    compiles = True
    steps_per_call = 32

    def __init__(self, model: FrameMlp, data: Data, seed: int) -> None:
        super().__init__(model, data, seed)
        self._buffer = lru_cache(1)(lambda turn: self._draw(data, self.random(turn)))

    @property
    def windowing(self) -> Windowing:
        return Windowing(window_frames=1024, overlap_frames=2 * self.model.side_frames)

    @property
    def epoch_steps(self) -> int:
        frames = sum(len(self.data.store[name]) for name in self.data.names(STRONG))
        calls = math.ceil(frames / self.model.batch_frames / self.steps_per_call)
        return calls * self.steps_per_call

    def network(self) -> Any:
        import keras
        from keras import layers

        from sedflow.training.layers.heads import class_scores
        from sedflow.training.layers.inputs import Standardise

        features = keras.Input((None, self.data.width))
        hidden, span = Standardise()(features), 2 * self.model.side_frames + 1
        for depth, units in enumerate(self.model.units):
            # A convolution over time is a dense layer on the frames laid side by side.
            layer = layers.Dense(units) if depth else layers.Conv1D(units, span, padding="same")
            hidden = layers.Dropout(self.model.dropout)(layers.ReLU()(layer(hidden)))
        return keras.Model([features], {"frames": class_scores(hidden, self.classes, "scores")})

    def learner(self) -> Any:
        from keras import ops

        from sedflow.training.learner import Learner, weighted_mean

        def loss(batch: dict[str, Tensor], training: bool, network: Any) -> Tensor:
            scores = network([batch["features"]], training=training)["frames"]
            errors = ops.binary_crossentropy(
                batch["frames"], scores[:, self.model.side_frames] * batch["certainty"]
            )
            return weighted_mean(errors, batch["weights"])

        return Learner(loss, self.network())

    def batch(self, step: int) -> Batch:
        turn, position = divmod(step, BUFFER_STEPS)
        return {key: rows[position::BUFFER_STEPS] for key, rows in self._buffer(turn).items()}

    def stop_loss(self, learner: Any, held_out: Data) -> float:
        samples = (self._draw(held_out, self.random(turn, 1)) for turn in range(STOPPING_BUFFERS))
        return mean_loss(learner, samples)

    def _draw(self, data: Data, random: np.random.Generator) -> Batch:
        """Frames drawn evenly from all the recordings, in a random order."""
        names, count = data.names(STRONG), BUFFER_STEPS * self.model.batch_frames
        lengths = np.array([len(data.store[name]) for name in names])
        around = np.arange(-self.model.side_frames, self.model.side_frames + 1)
        features, labels, certainties = [], [], []
        shares = random.multinomial(count, lengths / lengths.sum())
        for number in np.flatnonzero(shares):
            name, length = names[number], lengths[number]
            rows = random.integers(length, size=shares[number])
            roll = data.store.grid.roll(data.manifest.events[name], data.manifest.classes, length)
            features.append(data.store[name].take(rows[:, None] + around, axis=0, mode="clip"))
            labels.append(roll[rows])
            certainties.append(data.certainty(name)[rows])
        order = random.permutation(count)
        return {
            "features": np.concatenate(features)[order],
            "frames": np.concatenate(labels)[order].astype(np.float32),
            "certainty": np.concatenate(certainties)[order],
            "weights": np.ones((count, 1), np.float32),
        }
