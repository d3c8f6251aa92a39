"""The DCASE 2020 baseline: gated convolutions, then bidirectional GRUs."""

from typing import Any, Literal

import numpy as np

from sedflow.datasets.manifest import STRONG
from sedflow.decoding.matching import f1, match
from sedflow.decoding.runs import majority, runs
from sedflow.models.mean_teacher import RANGE_DB, MeanTeacher, MeanTeacherTask, convolution, pool
from sedflow.training.data import Data
from sedflow.training.mixed import ramp
from sedflow.training.settings import Widths
from sedflow.training.task import Batch, Task, adam
from sedflow.training.windows import Windows, stack

MEDIAN_FRAMES = 7  # the filter on the scores that the best epoch is chosen with


class BaselineCrnn(MeanTeacher):
    kind: Literal["baseline-crnn"] = "baseline-crnn"
    cells: Widths = (128, 128)  # the units of each GRU

    seconds_a_frame = 7.5e-5

    @property
    def stops_early(self) -> bool:
        return True

    def task(self, data: Data, seed: int) -> Task:
        return BaselineCrnnTask(self, data, seed)


class BaselineCrnnTask(MeanTeacherTask[BaselineCrnn]):
    def network(self) -> Any:
        import keras

        from sedflow.training.layers.heads import scores_and_tags
        from sedflow.training.layers.inputs import Frames, Spectrogram, Standardise
        from sedflow.training.layers.normalisation import Dropout, GatedNorm
        from sedflow.training.layers.recurrent import BiGru

        model, classes = self.model, self.classes
        features, valid = self.inputs()
        spectrogram = Spectrogram()(Standardise(RANGE_DB)(features))
        for block, filters in enumerate(model.filters):
            spectrogram = convolution(filters, 3, f"block{block}")(spectrogram)
            # The original's momentum of 0.99 is PyTorch's: the weight of the newest batch.
            spectrogram = GatedNorm(momentum=0.01)(spectrogram)
            spectrogram = pool(Dropout(model.dropout)(spectrogram), block)
        frames = Frames(average=True)(spectrogram)
        for units in model.cells:
            frames = BiGru(units)(frames)
        frames = Dropout(model.dropout)(frames)
        outputs = scores_and_tags(frames, valid, classes, model.attention_over, "output")
        return keras.Model([features, valid], outputs)

    def examples(self, part: str, random: np.random.Generator, step: int) -> Batch:
        return stack([self.windows[part].anywhere(random) for _ in range(self.sizes[part])])

    def optimizer(self) -> Any:
        import keras
        from keras import ops

        peak, steps = self.model.learning_rate, self.ramp_steps

        class Ramp(keras.optimizers.schedules.LearningRateSchedule):
            def __call__(self, step: Any) -> Any:
                return peak * ramp(ops.cast(step, "float32"), steps, ops.exp)

        return adam(Ramp())

    def stop_loss(self, learner: Any, held_out: Data) -> float:
        """One less the macro event F1 over the held-out windows."""
        hop_s = self.data.store.grid.hop_s * self.pooling
        counts = np.zeros((3, self.classes))
        for batch in Windows(held_out, STRONG, self.frames, self.pooling).in_order(8):
            scores = learner.networks[0].predict_on_batch([batch["features"], batch["weights"]])
            found = (scores["frames"] > 0.5) * batch["weights"] * (batch.get("certainty", 1) == 1)
            for row, column in np.ndindex(len(found), self.classes):
                true = (
                    runs(batch["frames"][row, :, column] * batch["weights"][row, :, 0] > 0) * hop_s
                )
                detected = runs(majority(found[row, :, column] > 0, MEDIAN_FRAMES)) * hop_s
                counts[:, column] += match(true, detected), len(true), len(detected)
        return 1 - float(f1(*counts).mean())
