"""Batch normalisation and gates that make few passes over a spectrogram.

On a CPU, the element-wise work of Keras's own layers costs more than the convolutions. Here a
scale and shift is a 1x1 convolution and a mean is a pooling, which have tuned kernels.
"""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from sedflow.training.task import Tensor


def pointwise(spectrogram: Tensor, matrix: Tensor, bias: Tensor) -> Tensor:
    kernel = ops.cast(matrix, spectrogram.dtype)[None, None]
    return ops.add(ops.conv(spectrogram, kernel), ops.cast(bias, spectrogram.dtype))


def channel_means(spectrogram: Tensor) -> Tensor:
    row = (1, spectrogram.shape[2])
    rows = ops.average_pool(spectrogram, row, row)
    return ops.mean(ops.cast(rows, "float32"), axis=(0, 1, 2))


@ops.custom_gradient
def moments(spectrogram: Tensor) -> tuple[Tensor, Callable[..., Tensor]]:
    """Each channel's mean and mean square."""

    def gradient(*given: Tensor) -> Tensor:
        share = given[-1] / ops.cast(ops.size(spectrogram) // spectrogram.shape[-1], "float32")
        return pointwise(spectrogram, ops.diag(2 * share[1]), share[0])

    return ops.stack(
        [channel_means(spectrogram), channel_means(spectrogram * spectrogram)]
    ), gradient


@keras.saving.register_keras_serializable("sedflow")
class BatchNorm(keras.Layer):
    def __init__(self, momentum: float = 0.9, **options: Any) -> None:
        super().__init__(**options)
        self.momentum = momentum
        self.epsilon = 1e-3

    def build(self, shape: tuple[int, ...]) -> None:
        self.gamma = self._weight("gamma", shape[-1:], "ones")
        self.beta = self._weight("beta", shape[-1:], "zeros")
        self.mean = self._weight("mean", shape[-1:], "zeros", trainable=False)
        self.variance = self._weight("variance", shape[-1:], "ones", trainable=False)

    def _weight(self, name: str, shape: tuple[int, ...], start: Any, **options: Any) -> Tensor:
        return self.add_weight(shape, start, name=name, autocast=False, **options)

    def scale_and_shift(self, spectrogram: Tensor, training: bool) -> tuple[Tensor, Tensor]:
        mean, variance = self.mean, self.variance
        if training and self.trainable:
            mean, square = ops.unstack(moments(spectrogram))
            variance = ops.relu(square - mean * mean)
            for running, new in ((self.mean, mean), (self.variance, variance)):
                running.assign(self.momentum * running + (1 - self.momentum) * new)
        scale = self.gamma * ops.rsqrt(variance + self.epsilon)
        return scale, self.beta - mean * scale

    def call(self, spectrogram: Tensor, training: bool = False) -> Tensor:
        scale, shift = self.scale_and_shift(spectrogram, training)
        return pointwise(spectrogram, ops.diag(scale), shift)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


@keras.saving.register_keras_serializable("sedflow")
class GatedNorm(BatchNorm):
    """With x the batch-normalised spectrogram: (x @ kernel + bias) * sigmoid(x)."""

    def build(self, shape: tuple[int, ...]) -> None:
        super().build(shape)
        start = keras.initializers.RandomNormal(stddev=0.01)
        self.kernel = self._weight("kernel", (shape[-1], shape[-1]), start)
        self.bias = self._weight("bias", shape[-1:], "zeros")

    def call(self, spectrogram: Tensor, training: bool = False) -> Tensor:
        scale, shift = self.scale_and_shift(spectrogram, training)
        bias = ops.matmul(shift[None], self.kernel)[0] + self.bias
        half = pointwise(spectrogram, scale[:, None] * self.kernel / 2, bias / 2)
        # sigmoid(x) = (1 + tanh(x / 2)) / 2, and tanh is three times as fast.
        return half * (1 + ops.tanh(pointwise(spectrogram, ops.diag(scale / 2), shift / 2)))


@keras.saving.register_keras_serializable("sedflow")
class Dropout(keras.layers.Dropout):
    """Keras's dropout, which is also off in a frozen layer."""

    def call(self, values: Tensor, training: bool = False) -> Tensor:
        return super().call(values, training and self.trainable)


@ops.custom_gradient
def mish(values: Tensor) -> tuple[Tensor, Callable[..., Tensor]]:
    """x tanh(softplus(x)), from one exponential."""
    power = ops.exp(ops.minimum(values, 20))
    top = power * (power + 2)
    inverse = ops.reciprocal(top + 2)
    gate = top * inverse

    def gradient(*given: Tensor) -> Tensor:
        return given[-1] * (gate + 4 * values * inverse * ((top - power) * inverse))

    return values * gate, gradient


@keras.saving.register_keras_serializable("sedflow")
class Mish(keras.Layer):
    def call(self, values: Tensor) -> Tensor:
        return mish(values)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape
