"""The bases of every model's settings: what the planner and the stages may ask of a model."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from sedflow.core.settings import Settings
from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.features.settings import Features
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.graph import Graph

if TYPE_CHECKING:
    from sedflow.training.task import Task

Share = Annotated[float, Field(ge=0, lt=1)]
FrameCount = Annotated[int, Field(ge=1, le=1_000_000)]
WindowFrames = Annotated[int, Field(ge=16, le=100_000, multiple_of=4)]
Widths = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


def _no_patience(value: Any) -> None:
    if value is not None:
        raise ValueError(
            "this model can't stop early, as its learning rate falls on a fixed schedule that "
            "ends with the last epoch. Remove this key, and lower `epochs` for a shorter training"
        )


NoPatience = Annotated[None, BeforeValidator(_no_patience)]


def require_decibels(features: Features, reason: str, other_cure: str) -> None:
    """`reason` names what treats every value as a level, such as an augmentation."""
    if not features.in_decibels:
        extras = [f"`{key}`" for key in ("cepstra", "deltas", "tdoa") if getattr(features, key, 0)]
        found = f"have {' and '.join(extras)}" if extras else f"are of kind `{features.kind}`"
        raise ValueError(
            f"{reason} needs levels in decibels, but these features {found}. Use `features: auto`, "
            f"or `kind: mel` without cepstra, deltas or tdoa; or else {other_cure}"
        )


class Cost(NamedTuple):
    """For one split on one core, beyond what any job needs to start. Memory is a generous bound."""

    memory_mb: float = 0
    minutes: float = 0


class AnyModel(Settings):
    kind: str

    stage: ClassVar[str]  # the stage that makes it
    learns_from: ClassVar[tuple[str, ...]] = (STRONG,)  # parts of a dataset
    most_threads: ClassVar[int] = 1  # that its training gains from
    can_continue: ClassVar[bool] = False  # whether its training can start from a detector's
    labels_segments: ClassVar[bool] = False  # whether it gives one answer for each VAD segment

    @property
    def stops_early(self) -> bool:
        """Whether it needs recordings held out to stop on, or to choose its best epoch on."""
        return False

    @property
    def title_details(self) -> list[str]:
        """What tells its training job from the system's others, beside the fold and the seed."""
        return []

    @property
    def files(self) -> list[Path]:
        """The user's files that it reads."""
        return []

    @property
    def identity(self) -> Self:
        """What a digest takes: the settings, with the content of any file in place of its path."""
        return self

    def require_features(self, features: Features) -> None:
        """Raise `ValueError`, with the cure, for features that it can't learn from."""

    def adapted(self, features: Features, manifest: Manifest) -> Self:
        """A copy with every setting filled in that is left to the training data.

        Raises `ValueError`, with the cure, for data that it can't learn from.
        """
        return self

    def cost(self, features: Features, manifest: Manifest) -> Cost:
        return Cost()

    def continuing(self, earlier: dict[str, Any]) -> Self | None:
        """A copy that goes on from a model with the `earlier` settings, or None if it can't."""
        return None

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
    seconds_a_frame: ClassVar[float]  # of training, as measured on one of our cores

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
        epochs = min(self.stage_epochs, 2 * (self.patience_epochs or self.stage_epochs))
        return Cost(minutes=epochs * frames * self.seconds_a_frame / 60)

    def cost_of_batches(self, batch_frames: int, epoch_steps: int) -> Cost:
        """For a convolutional network, whose memory grows with its batch."""
        seconds = self.stage_epochs * epoch_steps * batch_frames * self.seconds_a_frame
        return Cost(0.4 * batch_frames, seconds / 60)

    @abstractmethod
    def task(self, data: Data, seed: int) -> "Task": ...
