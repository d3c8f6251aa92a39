"""The last layers of a network: scores for each frame, and tags for its whole window."""

from typing import Any

import keras
from keras import ops

from sedflow.training.task import Tensor


def class_scores(
    frames: Tensor, classes: int, name: str, activation: str = "sigmoid", bias: float = 0.0
) -> Tensor:
    dense = keras.layers.Dense(
        classes,
        activation,
        kernel_initializer=keras.initializers.RandomNormal(stddev=0.01),
        bias_initializer=keras.initializers.Constant(bias),
        name=name,
        dtype="float32",
    )
    return dense(frames)


@keras.saving.register_keras_serializable("sedflow")
class AttentionPool(keras.Layer):
    """Averages frame scores over time, weighted by a softmax over classes or over time.

    Its third input is 0 on padding, which then has no weight.
    """

    def __init__(self, over: str, **options: Any) -> None:
        super().__init__(**options | {"dtype": "float32"})
        self.over = over

    def call(self, inputs: list[Tensor]) -> Tensor:
        scores, logits, valid = inputs
        weights = ops.softmax(logits, axis=-1 if self.over == "classes" else 1)
        weights = ops.maximum(weights, 1e-7) * valid
        return ops.sum(scores * weights, 1, keepdims=True) / ops.sum(weights, 1, keepdims=True)


def scores_and_tags(
    frames: Tensor, valid: Tensor, classes: int, attention_over: str, name: str, bias: float = 0.0
) -> dict[str, Tensor]:
    scores = class_scores(frames, classes, f"{name}_scores", bias=bias)
    logits = class_scores(frames, classes, f"{name}_attention", activation="linear")
    tags = AttentionPool(attention_over, name=f"{name}_tags")([scores, logits, valid])
    return {"frames": scores, "tags": tags}
