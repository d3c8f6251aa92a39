"""What the DCASE 2020 baseline and Yao's models share: a CRNN with a mean teacher."""

from typing import Any, Literal, Self, TypeVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from sedflow.datasets.manifest import STRONG, TRAINING_PARTS, UNLABELLED, Manifest
from sedflow.features.settings import Features
from sedflow.training.data import Data
from sedflow.training.mixed import MixedTask
from sedflow.training.settings import Cost, Share, Trained, Widths, WindowFrames, require_decibels
from sedflow.training.task import Tensor

RANGE_DB = 80.0  # the features are floored this far below each window's peak
TIME_HALVINGS = 2  # the first so many blocks each halve time


class MeanTeacher(Trained):
    learns_from = TRAINING_PARTS
    most_threads = 16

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
        """Input frames to one output frame."""
        return 2 ** min(TIME_HALVINGS, len(self.filters))

    def require_features(self, features: Features) -> None:
        if self.consistency_on == "all":
            self._require_teachers_features(features)

    def adapted(self, features: Features, manifest: Manifest) -> Self:
        if self.batch_unlabelled and manifest.part(UNLABELLED):
            self._require_teachers_features(features)
        if not self.batch_tagged and not manifest.part(STRONG):
            raise ValueError("its only labels are tags, so `batch_tagged` must be above 0")
        return self

    def _require_teachers_features(self, features: Features) -> None:
        if self.consistency_weight:
            require_decibels(features, "the mean teacher's noise", "set `consistency_weight` to 0")

    def cost(self, features: Features, manifest: Manifest) -> Cost:
        rows = self.batch_strong + self.batch_tagged + self.batch_unlabelled
        return self.cost_of_batches(rows * self.window_frames, self.epoch_steps)


AnyMeanTeacher = TypeVar("AnyMeanTeacher", bound=MeanTeacher)


class MeanTeacherTask(MixedTask[AnyMeanTeacher]):
    def __init__(self, model: AnyMeanTeacher, data: Data, seed: int) -> None:
        sizes = (model.batch_strong, model.batch_tagged, model.batch_unlabelled)
        super().__init__(model, data, seed, sizes, model.window_frames, model.pooling)
        self.ramp_steps = model.ramp_epochs * model.epoch_steps
        self.teacher_decay = model.teacher_decay
        self.consistency_weight = model.consistency_weight

    @property
    def epoch_steps(self) -> int:
        return self.model.epoch_steps

    def inputs(self) -> list[Tensor]:
        """The features, and a mask that is 0 on the output frames that are padding."""
        import keras

        shapes = (self.frames, self.data.width), (self.frames // self.pooling, 1)
        return [keras.Input(shape) for shape in shapes]

    def learner(self) -> Any:
        from sedflow.training.learner import Learner
        from sedflow.training.teacher import Teacher, WindowLoss

        on_all = self.model.consistency_on == "all"
        loss = WindowLoss(*self.labelled, consistency_from=0 if on_all else sum(self.labelled))
        if self.consistency_weight and (on_all or self.sizes[UNLABELLED]):
            return Learner(loss, self.network(), Teacher(self.network(), self.model.teacher_snr_db))
        return Learner(loss, self.network())


def convolution(filters: int, size: int, name: str) -> Any:
    import keras

    xavier = keras.initializers.VarianceScaling(2.0, "fan_avg", "uniform")
    return keras.layers.Conv2D(filters, size, padding="same", kernel_initializer=xavier, name=name)


def pool(spectrogram: Tensor, block: int, halve_bands: bool = True) -> Tensor:
    import keras

    bands = 2 if halve_bands and spectrogram.shape[1] > 1 else 1
    size = (bands, 2 if block < TIME_HALVINGS else 1)
    return keras.layers.AveragePooling2D(size)(spectrogram) if size != (1, 1) else spectrogram
