"""What the training loop needs to know about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import keras
import numpy as np
from keras import ops

from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.networks.inputs import Tensor
from sedflow.training.settings import Trained

Batch = dict[str, np.ndarray]
Model = TypeVar("Model", bound=Trained)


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


class Task(ABC, Generic[Model]):
    """One model on one training set. A batch depends on the seed and the step alone."""

    compiles = False  # whether XLA is the faster way on a CPU
    steps_per_call = 1  # between returns to Python; it must divide `epoch_steps`

    def __init__(self, model: Model, data: Data, seed: int) -> None:
        self.model, self.data, self.seed = model, data, seed
        self.classes = len(data.manifest.classes)
        self.epochs = model.stage_epochs

    @property
    @abstractmethod
    def epoch_steps(self) -> int: ...

    @property
    @abstractmethod
    def windowing(self) -> Windowing: ...

    @property
    def signature(self) -> Any:
        """Tasks of one model that agree on this can share one compiled learner."""
        return None

    @abstractmethod
    def learner(self) -> Learner:
        """Newly initialised."""

    @abstractmethod
    def batch(self, step: int) -> Batch: ...

    def optimizer(self) -> Any:
        return keras.optimizers.Adam(self.model.learning_rate, epsilon=1e-8)

    def stop_loss(self, learner: Learner, held_out: Data) -> float:
        """What early stopping minimises."""
        raise NotImplementedError

    def kept_epochs(self) -> list[int]:
        """After which epochs the network is kept, unless early stopping chooses."""
        return [self.epochs]

    def random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *key])


def mean_loss(learner: Learner, batches: Any) -> float:
    """Over batches, each counted by the sum of its "weights"."""
    losses = [(learner.test_on_batch(batch), batch["weights"].sum()) for batch in batches]
    values, weights = zip(*losses, strict=True)
    return float(np.average(values, weights=weights))


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = ops.broadcast_to(weights, ops.shape(values))
    return ops.sum(values * weights) / ops.maximum(ops.sum(weights), 1e-6)
