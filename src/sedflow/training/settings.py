"""The bases of every model's settings: what the planner and the stages may ask of a model."""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from sedflow.core.settings import Settings
from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.features.settings import Features
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.graph import Graph

if TYPE_CHECKING:
    from sedflow.training.task import Task

Share = Annotated[float, Field(ge=0, lt=1)]
WindowFrames = Annotated[int, Field(ge=16, le=100_000, multiple_of=4)]
Widths = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


class Cost(NamedTuple):
    """A generous estimate for one split on one core, beyond what any job needs to start."""

    memory_mb: float = 0
    minutes: float = 0


class AnyModel(Settings):
    kind: str

    stage: ClassVar[str]  # the stage that makes it
    learns_from: ClassVar[tuple[str, ...]] = (STRONG,)  # parts of a dataset
    labels_segments: ClassVar[bool] = False  # whether it gives one answer for each VAD segment

    @property
    def stops_early(self) -> bool:
        """Whether it needs recordings held out to stop on, or to choose its best epoch on."""
        return False

    @property
    def title_details(self) -> list[str]:
        """What tells its training job from the system's others, beside the fold and the seed."""
        return []

    def adapted(self, features: Features, manifest: Manifest) -> Self:
        """A copy with every setting filled in that is left to the training data."""
        return self

    def cost(self, features: Features, manifest: Manifest) -> Cost:
        return Cost()

    def previous_stage(self) -> Self | None:
        """The model whose trained weights this one starts from."""
        return None


class Fit(NamedTuple):
    graph: Graph
    windowing: Windowing
    # From (frames, width) to (frames, classes), without the graph. The export is checked with it.
    scores: Callable[[np.ndarray], np.ndarray]


class Fitted(AnyModel):
    """A model that is fitted in one call, without Keras."""

    stage = "fit"

    @abstractmethod
    def fit(self, data: Data, seed: int) -> Fit: ...


class Trained(AnyModel):
    """A Keras network, trained epoch by epoch."""

    stage = "train"
    seconds_a_frame: ClassVar[float]  # of training, on one core

    epochs: PositiveInt = 200
    patience_epochs: PositiveInt | None = None  # None: no early stopping
    learning_rate: PositiveFloat = 0.001
    mixed_precision: bool = True  # bfloat16, where the processor or GPU has it

    @property
    def stops_early(self) -> bool:
        return self.patience_epochs is not None

    @property
    def stage_epochs(self) -> int:
        """The most epochs that one job trains for."""
        return self.epochs

    def cost(self, features: Features, manifest: Manifest) -> Cost:
        """For a model whose epoch is one pass over the strongly labelled audio."""
        frames = features.grid.frames_in(sum(each.duration_s for each in manifest.part(STRONG)))
        return Cost(minutes=self.stage_epochs * frames * self.seconds_a_frame / 60)

    def cost_of_batches(self, batch_frames: int, epoch_steps: int) -> Cost:
        """For a convolutional network, whose memory grows with its batch."""
        seconds = self.stage_epochs * epoch_steps * batch_frames * self.seconds_a_frame
        return Cost(0.4 * batch_frames, seconds / 60)

    @abstractmethod
    def task(self, data: Data, seed: int) -> "Task": ...
