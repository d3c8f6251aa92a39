"""The multi-label LSTM, trained on short windows of strongly labelled audio."""

import math

from sedflow.datasets.manifest import STRONG
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.networks import dcase2016
from sedflow.training.settings import Lstm
from sedflow.training.tasks.base import Batch, Learner, Task, mean_loss
from sedflow.training.tasks.teacher import WindowLoss
from sedflow.training.tasks.windows import Windows, stack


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

    def learner(self) -> Learner:
        network = dcase2016.lstm(self.model, self.data.width, self.classes)
        return Learner(WindowLoss(self.model.batch_windows, 0), network)

    def batch(self, step: int) -> Batch:
        random = self.random(step)
        return stack([self.windows.anywhere(random) for _ in range(self.model.batch_windows)])

    def stop_loss(self, learner: Learner, held_out: Data) -> float:
        windows = Windows(held_out, STRONG, self.model.window_frames, 1)
        return mean_loss(learner, windows.in_order(self.model.batch_windows))
