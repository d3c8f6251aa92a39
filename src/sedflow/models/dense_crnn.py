"""Yao's models: a residual encoder, then densely connected recurrent stages."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from sedflow.models.mean_teacher import RANGE_DB, MeanTeacher, MeanTeacherTask, convolution, pool
from sedflow.training.augment import mixup, time_shift
from sedflow.training.data import Data
from sedflow.training.settings import NoPatience, Widths
from sedflow.training.task import Batch, Task, Tensor, adam
from sedflow.training.windows import stack


class DenseCrnn(MeanTeacher):
    """Each entry of `cells` is a stage, trained with all the earlier ones frozen."""

    kind: Literal["dense-crnn"] = "dense-crnn"
    patience_epochs: NoPatience = None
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
    checkpoints: PositiveInt = 4  # they are fused

    seconds_a_frame = 1.5e-4

    @property
    def title_details(self) -> list[str]:
        return [f"stage {len(self.cells)}"]

    @property
    def stage_epochs(self) -> int:
        return self.later_stage_epochs if self.previous_stage() else self.epochs

    def previous_stage(self) -> Self | None:
        return self.model_copy(update={"cells": self.cells[:-1]}) if self.cells[1:] else None

    def task(self, data: Data, seed: int) -> Task:
        return DenseCrnnTask(self, data, seed)


class DenseCrnnTask(MeanTeacherTask[DenseCrnn]):
    def network(self) -> Any:
        """Layers with weights are named, so that a later stage can take over an earlier one's."""
        import keras

        from sedflow.training.layers.heads import scores_and_tags
        from sedflow.training.layers.inputs import Frames, Spectrogram, Standardise
        from sedflow.training.layers.normalisation import Dropout
        from sedflow.training.layers.recurrent import BiGru

        model, classes = self.model, self.classes
        features, valid = self.inputs()
        spectrogram = Spectrogram(scales=(1, 3, 5))(Standardise(RANGE_DB)(features))
        for block, filters in enumerate(model.filters):
            spectrogram = _residual_block(
                spectrogram, filters, model.pre_activation, f"block{block}"
            )
            is_last = block == len(model.filters) - 1
            spectrogram = pool(Dropout(model.dropout)(spectrogram), block, halve_bands=not is_last)

        earlier = [Frames(average=model.last_bands == "average")(spectrogram)]
        for stage, units in enumerate(model.cells):
            frames = earlier[0]
            if stage:
                frames = keras.layers.Concatenate(dtype="float32")(earlier)
                keras.Model([features, valid], frames).trainable = False
            for depth in range(model.layers_per_stage):
                frames = BiGru(units, name=f"stage{stage}_gru{depth}")(frames)
            dropped = Dropout(model.dropout)(frames)
            outputs = scores_and_tags(
                dropped, valid, classes, model.attention_over, f"stage{stage}"
            )
            earlier = [*earlier, frames, outputs["frames"]]
        return keras.Model([features, valid], outputs)

    def examples(self, part: str, random: np.random.Generator, step: int) -> Batch:
        examples = [self.windows[part].anywhere(random) for _ in range(self.sizes[part])]
        if self.model.time_shift:
            examples = [time_shift(example, random) for example in examples]
        if not (alpha := self.model.mixup_alpha):
            return stack(examples)
        return mixup(stack(examples), self.random(step, 1).beta(alpha, alpha), random)

    def optimizer(self) -> Any:
        import keras

        schedule = keras.optimizers.schedules.CosineDecayRestarts(
            self.model.learning_rate,
            first_decay_steps=self.epochs * self.epoch_steps / self.model.cosine_cycles,
            t_mul=1.0,
            alpha=self.model.final_learning_rate / self.model.learning_rate,
        )
        return adam(schedule)

    def kept_epochs(self) -> list[int]:
        """With restarts, the ends of the last cycles. Otherwise, epochs of the last quarter."""
        cycles, count = self.model.cosine_cycles, self.model.checkpoints
        if cycles > 1:
            ends = range(max(1, cycles - count + 1), cycles + 1)
            return sorted({max(1, self.epochs * cycle // cycles) for cycle in ends})
        late = np.linspace(self.epochs, 0.75 * self.epochs, count)
        return sorted({int(epoch) for epoch in np.ceil(late)})


def _residual_block(spectrogram: Tensor, filters: int, pre_activation: bool, name: str) -> Tensor:
    import keras

    from sedflow.training.layers.normalisation import BatchNorm, Mish

    shortcut = spectrogram
    if spectrogram.shape[-1] != filters:
        shortcut = convolution(filters, 1, f"{name}_shortcut")(spectrogram)
    for half in "ab":
        convolve = convolution(filters, 3, f"{name}_{half}")
        normalise = BatchNorm(name=f"{name}_{half}_norm")
        for layer in (
            (normalise, Mish(), convolve) if pre_activation else (convolve, normalise, Mish())
        ):
            spectrogram = layer(spectrogram)
    return keras.layers.Add()([spectrogram, shortcut])
