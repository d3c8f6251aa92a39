"""What Valenti's MLP and RNN share. They see labelled frames only, and choose one class."""

from typing import Any, Literal, TypeVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from sedflow.training.settings import Trained
from sedflow.training.task import Task, Tensor

Piece = tuple[np.ndarray, int]  # the frames of an event, and the number of its class


class Classifier(Trained):
    weight_deviation: PositiveFloat = 0.1
    patience_epochs: PositiveInt | None = 60
    stopping_measure: Literal["error", "cross-entropy"] = "error"


AnyClassifier = TypeVar("AnyClassifier", bound=Classifier)


class ClassifierTask(Task[AnyClassifier]):
    def dense(self, units: int, activation: str, dtype: str | None = None) -> Any:
        import keras

        start = keras.initializers.RandomNormal(stddev=self.model.weight_deviation)
        return keras.layers.Dense(units, activation, kernel_initializer=start, dtype=dtype)

    def learner(self) -> Any:
        from keras import ops

        from sedflow.training.learner import Learner, weighted_mean

        def loss(batch: dict[str, Tensor], training: bool, network: Any) -> Tensor:
            inputs = [batch[key] for key in ("features", "continues") if key in batch]
            scores, labels = network(inputs, training=training)["frames"], batch["labels"]
            if training or self.model.stopping_measure == "cross-entropy":
                errors = ops.sparse_categorical_crossentropy(labels, scores)
            else:
                errors = ops.cast(ops.not_equal(ops.argmax(scores, -1), labels), "float32")
            return weighted_mean(errors, batch["weights"])

        return Learner(loss, self.network())
