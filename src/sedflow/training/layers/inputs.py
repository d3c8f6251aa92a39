"""The first layers of a network, so that a detector's scaling travels inside its ONNX file."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from sedflow.training.levels import LOWEST_DB, RANGE_DB, SILENCE_DB, STRETCH_FRAMES, UNIT_DB
from sedflow.training.task import Tensor


@keras.saving.register_keras_serializable("sedflow")
class Standardise(keras.Layer):
    """Scales each feature, after flooring a window `range_db` below its peak if that is given."""

    def __init__(self, range_db: float | None = None, **options: Any) -> None:
        super().__init__(**options | {"name": "standardise", "dtype": "float32"})
        self.range_db = range_db

    def build(self, shape: tuple[int, ...]) -> None:
        self.mean = self.add_weight(shape[-1:], "zeros", trainable=False, name="mean")
        self.deviation = self.add_weight(shape[-1:], "ones", trainable=False, name="deviation")

    def call(self, features: Tensor) -> Tensor:
        if self.range_db is not None:
            peak = ops.max(features, axis=(1, 2), keepdims=True)
            features = ops.maximum(features, peak - self.range_db)
        return (features - self.mean) * (1 / self.deviation)


@keras.saving.register_keras_serializable("sedflow")
class Spectrogram(keras.Layer):
    """From (batch, frames, bands) to (batch, bands, frames, a moving average for each scale).

    Bands come first because convolutions run fastest with the long axis innermost.
    """

    def __init__(self, scales: Sequence[int] = (1,), **options: Any) -> None:
        super().__init__(**options)
        self.scales = scales

    def call(self, features: Tensor) -> Tensor:
        spectrogram = ops.transpose(features, (0, 2, 1))[..., None]
        planes = [
            ops.average_pool(spectrogram, (1, scale), 1, "same") if scale > 1 else spectrogram
            for scale in self.scales
        ]
        return ops.concatenate(planes, axis=-1)


@keras.saving.register_keras_serializable("sedflow")
class RelativeLevels(keras.Layer):
    """From (batch, frames, bands) in decibels to a spectrogram that no gain changes.

    Its first channel is each level against the window's mean level and the training audio's mean
    spectrum. Its second is each level against the band's background: the mean of the quieter
    stretches of the window. Stretches with digital silence count towards neither.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | {"name": "standardise", "dtype": "float32"})

    def build(self, shape: tuple[int, ...]) -> None:
        self.mean = self.add_weight(shape[-1:], "zeros", trainable=False, name="mean")

    def call(self, features: Tensor) -> Tensor:
        def stretches(values: Tensor) -> Tensor:
            whole = values[:, : values.shape[1] // STRETCH_FRAMES * STRETCH_FRAMES]
            return ops.reshape(
                whole, (-1, whole.shape[1] // STRETCH_FRAMES, STRETCH_FRAMES, values.shape[2])
            )

        def mean(values: Tensor, weights: Tensor) -> Tensor:
            return ops.sum(values * weights, 1, keepdims=True) / ops.sum(weights, 1, keepdims=True)

        loudest = ops.max(features, 2, keepdims=True)
        peak = ops.max(loudest, 1, keepdims=True)
        features = ops.maximum(features, peak - RANGE_DB)
        levels = ops.mean(stretches(features), 2)
        heard = ops.sigmoid(ops.min(stretches(loudest), 2) - peak + SILENCE_DB) + 1e-6
        usual = mean(levels, heard)
        background = mean(levels, heard * ops.sigmoid(usual - levels))
        spectrum = ops.mean(usual, 2, keepdims=True) + self.mean - ops.mean(self.mean)
        planes = [
            ops.maximum(features - reference, lowest_db) / UNIT_DB
            for reference, lowest_db in zip((spectrum, background), LOWEST_DB, strict=True)
        ]
        return ops.stack([ops.transpose(each, (0, 2, 1)) for each in planes], axis=-1)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], shape[2], shape[1], 2)


@keras.saving.register_keras_serializable("sedflow")
class Frames(keras.Layer):
    """From a spectrogram back to (batch, frames, values), by averaging or flattening its bands."""

    def __init__(self, average: bool, **options: Any) -> None:
        super().__init__(**options)
        self.average = average

    def call(self, spectrogram: Tensor) -> Tensor:
        if self.average:
            return ops.mean(spectrogram, axis=1)
        batch, bands, frames, channels = ops.shape(spectrogram)
        return ops.reshape(
            ops.transpose(spectrogram, (0, 2, 1, 3)), (batch, frames, bands * channels)
        )
