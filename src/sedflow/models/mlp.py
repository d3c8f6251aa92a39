"""Valenti's MLP, which classifies one frame at a time."""

import math
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from sedflow.inference.windowing import Windowing
from sedflow.models.classifier import Classifier, ClassifierTask, Piece
from sedflow.training.data import Data
from sedflow.training.settings import Widths
from sedflow.training.task import Batch, Task, Tensor, mean_loss

BUFFER_FRAMES = 2**18  # shuffled in memory at a time; more than a TUT scene has labelled
STOPPING_BATCH_FRAMES = 8192


class Mlp(Classifier):
    kind: Literal["mlp"] = "mlp"
    units: Widths = (512, 512, 512)
    batch_frames: PositiveInt = 256

    seconds_a_frame = 1e-5

    def task(self, data: Data, seed: int) -> Task:
        return MlpTask(self, data, seed)


class MlpTask(ClassifierTask[Mlp]):
    """A frame that lies in several events is one example for each."""

    windowing = Windowing(window_frames=512)
    steps_per_call = 8

    def __init__(self, model: Mlp, data: Data, seed: int) -> None:
        super().__init__(model, data, seed)
        self.events = data.event_frames
        frames = sum(len(features) for features, _ in self.events)
        self.buffers = math.ceil(frames / BUFFER_FRAMES)
        calls = math.ceil(frames / self.buffers / model.batch_frames / self.steps_per_call)
        self.buffer_steps = calls * self.steps_per_call
        self._buffer = lru_cache(1)(lambda turn: _frames(self.events, turn, self.buffers))
        self._order = lru_cache(1)(lambda turn, count: self.random(turn).permutation(count))

    @property
    def epoch_steps(self) -> int:
        return self.buffers * self.buffer_steps

    def network(self) -> Any:
        import keras

        from sedflow.training.layers.inputs import Standardise

        features = keras.Input((self.data.width,))
        hidden = Standardise()(features)
        for units in self.model.units:
            hidden = self.dense(units, "tanh")(hidden)
        scores = self.dense(self.classes, "softmax", "float32")(hidden)
        return keras.Model([features], {"frames": scores})

    def optimizer(self) -> Any:
        """Adam, by TensorFlow's own kernel. Keras's many passes over each weight cost a tenth."""
        import keras

        plain = super().optimizer()
        if keras.backend.backend() != "tensorflow":
            return plain
        import tensorflow as tf

        class FusedAdam(keras.optimizers.Adam):
            def update_step(self, gradient: Tensor, weight: Tensor, learning_rate: Tensor) -> None:
                index = self._get_variable_index(weight)
                step = keras.ops.cast(self.iterations + 1, "float32")
                tf.raw_ops.ResourceApplyAdam(
                    var=weight.handle,
                    m=self._momentums[index].handle,
                    v=self._velocities[index].handle,
                    beta1_power=self.beta_1**step,
                    beta2_power=self.beta_2**step,
                    lr=learning_rate,
                    beta1=self.beta_1,
                    beta2=self.beta_2,
                    epsilon=self.epsilon,
                    grad=gradient,
                )

        return FusedAdam.from_config(plain.get_config())

    def batch(self, step: int) -> Batch:
        turn, position = divmod(step, self.buffer_steps)
        buffer, size = self._buffer(turn % self.buffers), self.model.batch_frames
        order = self._order(turn, len(buffer["labels"]))
        rows = order.take(range(position * size, (position + 1) * size), mode="wrap")
        return {key: values[rows] for key, values in buffer.items()}

    def stop_loss(self, learner: Any, held_out: Data) -> float:
        events = held_out.event_frames
        parts = math.ceil(sum(len(features) for features, _ in events) / STOPPING_BATCH_FRAMES)
        return mean_loss(learner, (_frames(events, part, parts) for part in range(parts)))


def _frames(events: list[Piece], part: int, parts: int) -> Batch:
    """Every `parts`-th frame of the events, so that each part has its share of each class."""
    taken = [frames[(part + number) % parts :: parts] for number, (frames, _) in enumerate(events)]
    labels = np.repeat([label for _, label in events], [len(frames) for frames in taken])
    weights = np.ones(len(labels), np.float32)
    return {
        "features": np.concatenate(taken),
        "labels": labels.astype(np.int32),
        "weights": weights,
    }
