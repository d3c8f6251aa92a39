"""A network with its loss, in the form that Keras trains."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from sedflow.training.task import Tensor


class Learner(keras.Model):
    """Wraps networks in their loss. Only `call` is overridden, so any back end can train it."""

    def __init__(self, loss: Callable[..., Tensor], *networks: keras.Layer) -> None:
        super().__init__(dtype="float32")
        self.loss_of = loss
        self.networks = list(networks)  # the student, then any teacher
        self.built = True

    @property
    def state(self) -> list[Any]:
        """Weights and random seeds. Keras's saved weights lack the seeds, so they would drift."""
        return [variable for network in self.networks for variable in network.variables]

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        loss = self.loss_of(batch, training, *self.networks)
        self.add_loss(loss)
        return loss


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = ops.broadcast_to(weights, ops.shape(values))
    return ops.sum(values * weights) / ops.maximum(ops.sum(weights), 1e-6)
