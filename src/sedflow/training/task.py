"""What the training loop needs to know about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.graph import Graph
from sedflow.training.settings import Trained

Batch = dict[str, np.ndarray]
Tensor = Any
AnyTrained = TypeVar("AnyTrained", bound=Trained)


class Task(ABC, Generic[AnyTrained]):
    """One model on one training set. A batch depends on the seed and the step alone.

    The planner imports every task, so Keras is imported only inside the methods that use it.
    """

    compiles = False  # whether XLA is the faster way on a CPU
    steps_per_call = 1  # between returns to Python; it must divide `epoch_steps`

    def __init__(self, model: AnyTrained, data: Data, seed: int) -> None:
        self.model, self.data, self.seed = model, data, seed
        self.classes = len(data.manifest.classes)
        self.epochs = model.stage_epochs
        self.is_refit = False  # whether `epochs` was taken from the folds
        self.start: tuple[Path, list[str]] | None = None  # an earlier network, and its classes
        self.watched: Data | None = None  # the fold that is left out; it only draws a curve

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
    def network(self) -> Any:
        """A newly initialised Keras model, from the features to a dictionary of outputs."""

    @abstractmethod
    def learner(self) -> Any:
        """A `Learner` that holds a new network and its loss."""

    @abstractmethod
    def batch(self, step: int) -> Batch: ...

    def optimizer(self) -> Any:
        return adam(self.model.learning_rate)

    def stop_loss(self, learner: Any, held_out: Data) -> float:
        """What early stopping minimises."""
        raise NotImplementedError

    def held_out_scores(self, network: Any) -> dict[str, float]:
        """Columns for the training curve, which decide nothing."""
        return {}

    def kept_epochs(self) -> list[int]:
        """After which epochs the network is kept, unless early stopping chooses."""
        return [self.epochs]

    def checked(self) -> AbstractContextManager:
        """Surrounds the training, for a network that must be examined first."""
        return nullcontext()

    def scores(self, network: Any, window: np.ndarray) -> dict[str, np.ndarray]:
        """The network's outputs for (frames, width) of any length, as detection should get them."""
        from keras import ops

        features, *masks = network.inputs
        by_frame = features.ndim == 2
        mask = np.ones((1, len(window) // self.windowing.pooling, 1), np.float32)
        network.input_spec = None  # which holds the length of the training windows
        outputs = network([window if by_frame else window[None], *[mask] * len(masks)])
        return {key: ops.convert_to_numpy(x if by_frame else x[0]) for key, x in outputs.items()}

    def save(self, network: Any, path: Path) -> None:
        """Write the `.keras` file, and beside it what the export stage reads."""
        network.save(path)
        Graph.of(network).save(path.with_suffix(".npz"))

    def random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *key])


def adam(learning_rate: Any, **options: Any) -> Any:
    import keras

    return keras.optimizers.Adam(learning_rate, epsilon=1e-8, **options)


def mean_loss(learner: Any, batches: Iterable[Batch]) -> float:
    """The mean over batches, each counted by the sum of its "weights"."""
    losses = [(learner.test_on_batch(batch), batch["weights"].sum()) for batch in batches]
    values, weights = zip(*losses, strict=True)
    return float(np.average(values, weights=weights))
