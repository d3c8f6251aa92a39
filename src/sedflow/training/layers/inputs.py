"""The first layers of a network, so that a detector's scaling travels inside its ONNX file."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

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
class Contrast(keras.Layer):
    """Adds a channel: each band's excess over its quietest stretch in the window."""

    def __init__(self, stretch_frames: int = 8, **options: Any) -> None:
        super().__init__(**options)
        self.stretch_frames = stretch_frames

    def call(self, spectrogram: Tensor) -> Tensor:
        stretch = (1, self.stretch_frames)
        levels = ops.average_pool(spectrogram, stretch, stretch)
        return ops.concatenate(
            [spectrogram, spectrogram - ops.min(levels, 2, keepdims=True)], axis=-1
        )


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
