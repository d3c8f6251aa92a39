"""The settings of each kind of model. The defaults are those of its paper."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sedflow.core.settings import Settings
from sedflow.datasets.manifest import STRONG, TRAINING_PARTS

Share = Annotated[float, Field(ge=0, lt=1)]
WindowFrames = Annotated[int, Field(ge=16, le=100_000, multiple_of=4)]
Widths = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


class AnyModel(Settings):
    learns_from: ClassVar[tuple[str, ...]] = (STRONG,)  # parts of a dataset

    @property
    def stops_early(self) -> bool:
        """Whether it needs recordings held out to stop on, or to choose its best epoch on."""
        return False


class Trained(AnyModel):
    """What every Keras model has."""

    kind: str
    epochs: PositiveInt = 200
    patience_epochs: PositiveInt | None = None  # None: no early stopping
    learning_rate: PositiveFloat = 0.001
    mixed_precision: bool = True  # bfloat16, where the processor or GPU has it

    @property
    def stops_early(self) -> bool:
        return self.patience_epochs is not None

    @property
    def stage_epochs(self) -> int:
        """The most that this job trains for."""
        return self.epochs


class Classifier(Trained):
    """What Valenti's two networks share."""

    weight_deviation: PositiveFloat = 0.1
    patience_epochs: PositiveInt | None = 60
    stopping_measure: Literal["error", "cross-entropy"] = "error"


class Mlp(Classifier):
    kind: Literal["mlp"] = "mlp"
    units: Widths = (512, 512, 512)
    batch_frames: PositiveInt = 256


class Rnn(Classifier):
    """Gives one label to a whole segment, so it needs the `segments` decoder."""

    kind: Literal["rnn"] = "rnn"
    units: Widths = (54, 54, 54)
    sequence_frames: PositiveInt = 100  # longer events are cut into pieces
    batch_rows: PositiveInt = 16


class Lstm(Trained):
    kind: Literal["lstm"] = "lstm"
    units: Widths = (32, 32)
    window_frames: PositiveInt = 25
    batch_windows: PositiveInt = 64
    patience_epochs: PositiveInt | None = 100
    epochs: PositiveInt = 300


class MeanTeacher(Trained):
    """What the DCASE 2020 baseline and Yao's models share."""

    learns_from = TRAINING_PARTS

    window_frames: WindowFrames = 628
    filters: Widths = (16, 32, 64, 128, 128, 128, 128)
    dropout: Share = 0.5
    attention_over: Literal["classes", "time"] = "classes"
    batch_strong: PositiveInt = 6
    batch_tagged: NonNegativeInt = 6
    batch_unlabelled: NonNegativeInt = 12
    epoch_steps: PositiveInt = 263
    ramp_epochs: NonNegativeFloat = 50
    teacher_decay: Share = 0.999
    teacher_snr_db: float = 30
    consistency_weight: NonNegativeFloat = 2
    consistency_on: Literal["all", "unlabelled"] = "all"

    @property
    def pooling(self) -> int:
        """Input frames to one output frame: the first two blocks each halve time."""
        return 2 ** min(2, len(self.filters))


class BaselineCrnn(MeanTeacher):
    kind: Literal["baseline-crnn"] = "baseline-crnn"
    cells: Widths = (128, 128)

    @property
    def stops_early(self) -> bool:
        return True


class DenseCrnn(MeanTeacher):
    """Each entry of `cells` is a stage, trained with all the earlier ones frozen."""

    kind: Literal["dense-crnn"] = "dense-crnn"
    patience_epochs: None = None  # its learning rate follows a fixed schedule
    cells: Widths = (128,)
    layers_per_stage: PositiveInt = 1
    epochs: PositiveInt = 512
    later_stage_epochs: PositiveInt = 128
    final_learning_rate: PositiveFloat = 1e-7
    cosine_cycles: PositiveInt = 1
    pre_activation: bool = False
    last_bands: Literal["average", "flatten"] = "average"
    mixup_alpha: NonNegativeFloat = 0.2
    time_shift: bool = True
    checkpoints: PositiveInt = 4  # fused; evenly spaced over the last quarter of a stage

    @property
    def stage_epochs(self) -> int:
        return self.later_stage_epochs if self.previous_stage() else self.epochs

    def previous_stage(self) -> "DenseCrnn | None":
        return self.model_copy(update={"cells": self.cells[:-1]}) if self.cells[1:] else None


class Compact(Trained):
    """The network of the `default` system. What is None is chosen from the training data."""

    learns_from = TRAINING_PARTS

    kind: Literal["compact"] = "compact"
    patience_epochs: None = None  # its learning rate follows a fixed schedule
    window_frames: WindowFrames | None = None
    epoch_steps: PositiveInt | None = None
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.003
    filters: Annotated[Widths, Field(min_length=2)] = (16, 32, 64, 64)
    cells: PositiveInt = 64
    dropout: Share = 0.2
    batch_frames: PositiveInt = 8192
    augment: bool = True

    pooling: ClassVar[int] = 4  # input frames to one output frame

    @property
    def batch_windows(self) -> int:
        return max(1, self.batch_frames // self.window)

    @property
    def window(self) -> int:
        assert self.window_frames is not None
        return self.window_frames


class Gmm(AnyModel):
    kind: Literal["gmm"] = "gmm"
    components: PositiveInt = 16
    iterations: PositiveInt = 40
    smoothing_s: PositiveFloat = 1.0


class AlwaysOn(AnyModel):
    """The floor that any system must beat: the best answer that ignores the audio."""

    kind: Literal["always-on"] = "always-on"


KerasModel = Mlp | Rnn | Lstm | BaselineCrnn | DenseCrnn | Compact
Model = Annotated[KerasModel | Gmm | AlwaysOn, Field(discriminator="kind")]
