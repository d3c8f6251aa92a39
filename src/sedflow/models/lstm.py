"""The multi-label LSTM after Adavanne, trained on short windows of strongly labelled audio."""

import math
from typing import Any, Literal

from pydantic import PositiveInt

from sedflow.datasets.manifest import STRONG
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.settings import FrameCount, Trained, Widths
from sedflow.training.task import Batch, Task, mean_loss
from sedflow.training.windows import Windows, stack


class Lstm(Trained):
    kind: Literal["lstm"] = "lstm"
    units: Widths = (32, 32)
    window_frames: FrameCount = 25
    batch_windows: PositiveInt = 64
    patience_epochs: PositiveInt | None = 100
    epochs: PositiveInt = 300

    seconds_a_frame = 5e-6

    def task(self, data: Data, seed: int) -> Task:
        return LstmTask(self, data, seed)


class LstmTask(Task[Lstm]):
    compiles = True

    def __init__(self, model: Lstm, data: Data, seed: int) -> None:
        super().__init__(model, data, seed)
        self.windows = Windows(data, STRONG, model.window_frames, 1)

    @property
    def windowing(self) -> Windowing:
        return Windowing(window_frames=self.model.window_frames)

    @property
    def epoch_steps(self) -> int:
        return math.ceil(
            self.windows.ends[-1] / self.model.window_frames / self.model.batch_windows
        )

    def network(self) -> Any:
        import keras

        from sedflow.training.layers.heads import class_scores
        from sedflow.training.layers.inputs import Standardise

        features = keras.Input((self.model.window_frames, self.data.width))
        hidden = Standardise()(features)
        for units in self.model.units:
            hidden = keras.layers.LSTM(units, return_sequences=True, dtype="float32")(hidden)
        return keras.Model([features], {"frames": class_scores(hidden, self.classes, "scores")})

    def learner(self) -> Any:
        from sedflow.training.learner import Learner
        from sedflow.training.teacher import WindowLoss

        return Learner(WindowLoss(self.model.batch_windows, 0), self.network())

    def batch(self, step: int) -> Batch:
        random = self.random(step)
        return stack([self.windows.anywhere(random) for _ in range(self.model.batch_windows)])

    def stop_loss(self, learner: Any, held_out: Data) -> float:
        windows = Windows(held_out, STRONG, self.model.window_frames, 1)
        return mean_loss(learner, windows.in_order(self.model.batch_windows))
