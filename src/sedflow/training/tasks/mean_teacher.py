"""How the DCASE 2020 baseline and Yao's stages are trained."""

from typing import Any, TypeVar

import keras
import numpy as np
from keras import ops

from sedflow.datasets.manifest import STRONG, UNLABELLED
from sedflow.decoding.matching import f1, match
from sedflow.decoding.runs import majority, runs
from sedflow.training.data import Data
from sedflow.training.networks import dcase2020
from sedflow.training.settings import BaselineCrnn, DenseCrnn, MeanTeacher
from sedflow.training.tasks import augment
from sedflow.training.tasks.base import Batch, Learner
from sedflow.training.tasks.mixed import MixedTask, ramp
from sedflow.training.tasks.teacher import Teacher, WindowLoss
from sedflow.training.tasks.windows import Windows, stack

Model = TypeVar("Model", bound=MeanTeacher)
BASELINE_MEDIAN_FRAMES = 7


class MeanTeacherTask(MixedTask[Model]):
    def __init__(self, model: Model, data: Data, seed: int) -> None:
        sizes = (model.batch_strong, model.batch_tagged, model.batch_unlabelled)
        super().__init__(model, data, seed, sizes, model.window_frames, model.pooling)
        self.ramp_steps = model.ramp_epochs * model.epoch_steps
        self.teacher_decay = model.teacher_decay
        self.consistency_weight = model.consistency_weight

    @property
    def epoch_steps(self) -> int:
        return self.model.epoch_steps

    def learner(self) -> Learner:
        on_all = self.model.consistency_on == "all"
        loss = WindowLoss(*self.labelled, consistency_from=0 if on_all else sum(self.labelled))
        if self.consistency_weight and (on_all or self.sizes[UNLABELLED]):
            return Learner(loss, self.network(), Teacher(self.network(), self.model.teacher_snr_db))
        return Learner(loss, self.network())


class BaselineTask(MeanTeacherTask[BaselineCrnn]):
    def network(self) -> keras.Model:
        return dcase2020.baseline_crnn(self.model, self.data.width, self.classes)

    def examples(self, part: str, random: np.random.Generator, step: int) -> Batch:
        return stack([self.windows[part].anywhere(random) for _ in range(self.sizes[part])])

    def optimizer(self) -> Any:
        peak, steps = self.model.learning_rate, self.ramp_steps

        class Ramp(keras.optimizers.schedules.LearningRateSchedule):
            def __call__(self, step: Any) -> Any:
                return peak * ramp(ops.cast(step, "float32"), steps, ops.exp)

        return keras.optimizers.Adam(Ramp(), epsilon=1e-8)

    def stop_loss(self, learner: Learner, held_out: Data) -> float:
        """One less the macro event F1 over the held-out windows."""
        hop_s = self.data.store.grid.hop_s * self.pooling
        counts = np.zeros((3, self.classes))
        for batch in Windows(held_out, STRONG, self.frames, self.pooling).in_order(8):
            scores = learner.networks[0].predict_on_batch([batch["features"], batch["weights"]])
            found = (scores["frames"] > 0.5) * batch["weights"]
            for row, column in np.ndindex(len(found), self.classes):
                true = (
                    runs(batch["frames"][row, :, column] * batch["weights"][row, :, 0] > 0) * hop_s
                )
                detected = runs(majority(found[row, :, column] > 0, BASELINE_MEDIAN_FRAMES)) * hop_s
                counts[:, column] += match(true, detected), len(true), len(detected)
        return 1 - float(f1(*counts).mean())


class DenseTask(MeanTeacherTask[DenseCrnn]):
    def network(self) -> keras.Model:
        return dcase2020.dense_crnn(self.model, self.data.width, self.classes)

    def examples(self, part: str, random: np.random.Generator, step: int) -> Batch:
        examples = [self.windows[part].anywhere(random) for _ in range(self.sizes[part])]
        if self.model.time_shift:
            examples = [augment.shift(example, random) for example in examples]
        if not (alpha := self.model.mixup_alpha):
            return stack(examples)
        return augment.mixup(stack(examples), self.random(step, 1).beta(alpha, alpha), random)

    def optimizer(self) -> Any:
        schedule = keras.optimizers.schedules.CosineDecayRestarts(
            self.model.learning_rate,
            first_decay_steps=self.epochs * self.epoch_steps / self.model.cosine_cycles,
            t_mul=1.0,
            alpha=self.model.final_learning_rate / self.model.learning_rate,
        )
        return keras.optimizers.Adam(schedule, epsilon=1e-8)

    def kept_epochs(self) -> list[int]:
        late = np.linspace(self.epochs, 0.75 * self.epochs, self.model.checkpoints)
        return sorted({int(epoch) for epoch in np.ceil(late)})
