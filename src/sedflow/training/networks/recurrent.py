"""Recurrent layers that project all their input at once, leaving little inside the loop."""

from typing import Any

import keras
from keras import ops

from sedflow.training.networks.inputs import Tensor


class BiGru(keras.Layer):
    """A bidirectional GRU whose two directions share one loop. Gates: update, reset, new."""

    def __init__(self, cells: int, **options: Any) -> None:
        super().__init__(**options)
        self.cells = cells

    def build(self, shape: tuple[int, ...]) -> None:
        def orthogonal(size: tuple[int, ...], dtype: str) -> Tensor:
            return ops.stack([keras.initializers.Orthogonal()(size[1:], dtype) for _ in range(2)])

        gates = 3 * self.cells
        self.kernel = self.add_weight((2, shape[-1], gates), orthogonal, name="kernel")
        self.bias = self.add_weight((2, gates), "zeros", name="bias")
        self.loop = self.add_weight((2, self.cells, gates), orthogonal, name="loop", autocast=False)
        self.loop_bias = self.add_weight((2, gates), "zeros", name="loop_bias", autocast=False)

    def call(self, frames: Tensor) -> Tensor:
        frames = ops.transpose(frames, (1, 0, 2))
        ahead, back = (ops.matmul(frames, self.kernel[way]) + self.bias[way] for way in range(2))
        projected = ops.cast(ops.stack([ahead, ops.flip(back, 0)], axis=1), "float32")
        loop, loop_bias = ops.convert_to_tensor(self.loop), self.loop_bias[:, None]

        def step(state: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
            given_z, given_r, given_n = ops.split(given, 3, axis=-1)
            own_z, own_r, own_n = ops.split(ops.matmul(state, loop) + loop_bias, 3, axis=-1)
            new = ops.tanh(given_n + ops.sigmoid(given_r + own_r) * own_n)
            state = new + ops.sigmoid(given_z + own_z) * (state - new)
            return state, state

        _, states = ops.scan(step, ops.zeros_like(projected[0, :, :, : self.cells]), projected)
        ahead, back = ops.unstack(ops.cast(states, self.compute_dtype), axis=1)
        return ops.transpose(ops.concatenate([ahead, ops.flip(back, 0)], axis=-1), (1, 0, 2))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], 2 * self.cells)


class PackedRnn(keras.Layer):
    """A plain ReLU RNN over rows of sequences laid end to end, so that none needs padding.

    Its second input is 0 at the first frame of each sequence, which clears the state.
    """

    def __init__(self, units: int, deviation: float, **options: Any) -> None:
        super().__init__(dtype="float32", **options)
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
        loop = ops.convert_to_tensor(self.loop)

        def step(state: Tensor, given: list[Tensor]) -> tuple[Tensor, Tensor]:
            state = ops.relu(given[0] + ops.matmul(state * given[1], loop))
            return state, state

        _, states = ops.scan(step, ops.zeros_like(projected[0]), [projected, continues])
        return ops.transpose(states, (1, 0, 2))

    def compute_output_shape(self, shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
        return (*shapes[0][:-1], self.units)
