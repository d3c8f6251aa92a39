"""The loss of a window model, with a mean teacher for the windows that have no labels."""

from collections.abc import Callable
from dataclasses import dataclass

import keras
from keras import ops

from sedflow.training.learner import weighted_mean
from sedflow.training.task import Tensor
from sedflow.training.windows import TIMED_LABELS

DB_TO_LOG_MAGNITUDE = 0.11512925464970229  # ln(10) / 20


class Teacher(keras.Layer):
    """A copy of the student whose weights are its moving average. Its input has added noise."""

    def __init__(self, network: keras.Model, snr_db: float) -> None:
        super().__init__(dtype="float32")
        self.network, self.snr_db = network, snr_db
        self.seeds = keras.random.SeedGenerator()
        self.built = True
        self.followed = [index for index, each in enumerate(network.weights) if each.trainable]
        # Freezing the variables, not the layers, leaves dropout and batch statistics on.
        for variable in network.weights:
            variable.trainable = False

    def follow(self, student: keras.Model, decay: Tensor) -> None:
        own, theirs = self.network.weights, student.weights
        for index in self.followed:
            own[index].assign(ops.stop_gradient(decay * own[index] + (1 - decay) * theirs[index]))

    def call(self, inputs: list[Tensor]) -> dict[str, Tensor]:
        features, *others = inputs
        magnitudes = ops.exp(features * DB_TO_LOG_MAGNITUDE)
        rms = ops.sqrt(ops.mean(magnitudes * magnitudes, axis=1, keepdims=True))
        noise = keras.random.normal((1, *features.shape[1:]), seed=self.seeds)
        noisy = ops.abs(magnitudes + noise * (rms * 10 ** (-self.snr_db / 20)))
        noisy_db = ops.log(ops.maximum(noisy, 1e-10)) / DB_TO_LOG_MAGNITUDE
        outputs = self.network([noisy_db, *others], training=True)
        return {head: ops.stop_gradient(scores) for head, scores in outputs.items()}


@dataclass(frozen=True)
class WindowLoss:
    """For batches of `strong` windows, then `tagged` ones, then unlabelled ones.

    Beside the examples, a batch holds the step's "consistency" weight and the teacher's "decay".
    """

    strong: int
    tagged: int
    consistency_from: int = 0  # the first row on which student and teacher should agree
    frame_loss: Callable[..., Tensor] | None = None  # in place of the cross-entropy of the frames
    present_weight: float = 1.0  # of the frames in which a class is present
    pools_tags: bool = False  # whether to make tags of the scores, for a network that gives none

    def __call__(
        self,
        batch: dict[str, Tensor],
        training: bool,
        student: keras.Model,
        teacher: Teacher | None = None,
    ) -> Tensor:
        inputs = [batch["features"], batch["weights"]][: len(student.inputs)]
        if teacher is not None:
            teacher.follow(student, batch["decay"][0])
        outputs = student(inputs, training=training)
        if self.pools_tags:
            outputs = outputs | {"tags": linear_softmax(outputs["frames"], batch["weights"])}

        def error(head: str, weights: str, rows: slice) -> Tensor:
            scores = outputs[head][rows]
            if head in TIMED_LABELS and "certainty" in batch:
                scores *= batch["certainty"][rows]  # the chance of a sound that is also labelled
            if head == "frames" and self.frame_loss:
                return masked_loss(self.frame_loss, batch[head][rows], scores, batch[weights][rows])
            errors = ops.binary_crossentropy(batch[head][rows], scores)
            if head == "frames" and self.present_weight != 1:
                errors *= 1 + (self.present_weight - 1) * batch[head][rows]
            return weighted_mean(errors, batch[weights][rows])

        loss = 0.0
        if self.strong:
            for head in (head for head in TIMED_LABELS if head in outputs):
                loss += error(head, "weights", slice(self.strong))
        if "tags" in outputs:
            # Without tagged windows, the strong ones teach the tags that will mask the frames.
            rows = slice(self.strong if self.tagged else 0, self.strong + self.tagged)
            loss += error("tags", "tag_weights", rows)
        if teacher is not None:
            rows = slice(self.consistency_from, None)
            targets = teacher([each[rows] for each in inputs])
            squares = {head: ops.square(outputs[head][rows] - targets[head]) for head in targets}
            disagreement = weighted_mean(squares["frames"], batch["weights"][rows])
            disagreement += ops.mean(squares.get("tags", 0.0))
            loss += batch["consistency"][0] * disagreement
        return loss


def linear_softmax(scores: Tensor, weights: Tensor) -> Tensor:
    """A window's tags: the mean of its scores, each weighted by itself."""
    shares = scores * weights
    return ops.sum(scores * shares, 1, keepdims=True) / (ops.sum(shares, 1, keepdims=True) + 1e-7)


def masked_loss(
    loss: Callable[..., Tensor], labels: Tensor, scores: Tensor, weights: Tensor
) -> Tensor:
    """Padding is shown to `loss` as rightly scored silence, so that it teaches nothing."""
    errors = loss(labels * weights, ops.where(weights > 0, scores, 1e-6))
    if len(errors.shape) < 2 or errors.shape[1] != scores.shape[1]:
        return ops.mean(errors)
    return weighted_mean(errors if len(errors.shape) == 3 else errors[..., None], weights)
