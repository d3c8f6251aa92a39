"""Recurrent layers that project all their input at once, leaving little inside the loop."""

from typing import Any

import keras
from keras import ops

from sedflow.training.layers.loops import gru_states, relu_states
from sedflow.training.task import Tensor


@keras.saving.register_keras_serializable("sedflow")
class BiGru(keras.Layer):
    """A bidirectional GRU whose two directions share one loop. Gates: update, reset, new."""

    def __init__(self, units: int, **options: Any) -> None:
        super().__init__(**options)
        self.units = units

    def build(self, shape: tuple[int, ...]) -> None:
        def orthogonal(size: tuple[int, ...], dtype: str) -> Tensor:
            return ops.stack([keras.initializers.Orthogonal()(size[1:], dtype) for _ in range(2)])

        gates = 3 * self.units
        self.kernel = self.add_weight((2, shape[-1], gates), orthogonal, name="kernel")
        self.bias = self.add_weight((2, gates), "zeros", name="bias")
        self.loop = self.add_weight((2, self.units, gates), orthogonal, name="loop", autocast=False)
        self.loop_bias = self.add_weight((2, gates), "zeros", name="loop_bias", autocast=False)

    def call(self, frames: Tensor) -> Tensor:
        frames = ops.transpose(frames, (1, 0, 2))
        ahead, back = (ops.matmul(frames, self.kernel[way]) + self.bias[way] for way in range(2))
        projected = ops.cast(ops.stack([ahead, ops.flip(back, 0)], axis=1), "float32")
        states = gru_states(projected, self.loop[:], self.loop_bias[:, None])
        ahead, back = ops.unstack(ops.cast(states, self.compute_dtype), axis=1)
        return ops.transpose(ops.concatenate([ahead, ops.flip(back, 0)], axis=-1), (1, 0, 2))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], 2 * self.units)


@keras.saving.register_keras_serializable("sedflow")
class PackedRnn(keras.Layer):
    """A plain ReLU RNN over rows of sequences laid end to end, so that none needs padding.

    Its second input is 0 at the first frame of each sequence, which clears the state.
    """

    def __init__(self, units: int, deviation: float, **options: Any) -> None:
        super().__init__(**options | {"dtype": "float32"})
        self.units = units
        self.deviation = deviation

    def build(self, shapes: list[tuple[int, ...]]) -> None:
        def normal() -> Any:
            return keras.initializers.RandomNormal(stddev=self.deviation)

        self.kernel = self.add_weight((shapes[0][-1], self.units), normal(), name="kernel")
        self.loop = self.add_weight((self.units, self.units), normal(), name="loop")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def call(self, inputs: list[Tensor]) -> Tensor:
        frames, continues = (ops.transpose(each, (1, 0, 2)) for each in inputs)
        projected = ops.matmul(frames, self.kernel) + self.bias
        states = relu_states(projected, continues, self.loop[:])
        return ops.transpose(states, (1, 0, 2))

    def compute_output_shape(self, shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
        return (*shapes[0][:-1], self.units)
