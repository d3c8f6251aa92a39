"""What the models share that learn from strong, tagged and unlabelled windows at once."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np

from sedflow.datasets.manifest import STRONG, TAGGED, TRAINING_PARTS
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.task import AnyTrained, Batch, Task
from sedflow.training.windows import Windows


def ramp(step: Any, steps: float, exp: Any = math.exp) -> Any:
    """Rises from nearly 0 to 1 over `steps`. Written so that it takes a number or a tensor."""
    left = 1 - step / max(steps, 1e-6)
    return exp(-5 * ((left + abs(left)) / 2) ** 2)


class MixedTask(Task[AnyTrained]):
    ramp_steps: float
    teacher_decay: float
    consistency_weight: float
    overlap_divisor = 16  # in detection, this share of a window's ends is only context

    def __init__(
        self,
        model: AnyTrained,
        data: Data,
        seed: int,
        sizes: tuple[int, int, int],
        frames: int,
        pooling: int,
    ) -> None:
        super().__init__(model, data, seed)
        self.frames, self.pooling = frames, pooling
        self.sizes = {
            part: size if data.names(part) else 0
            for part, size in zip(TRAINING_PARTS, sizes, strict=True)
        }
        self.windows = {
            part: Windows(data, part, frames, pooling) for part, size in self.sizes.items() if size
        }

    @property
    def labelled(self) -> tuple[int, int]:
        return self.sizes[STRONG], self.sizes[TAGGED]

    @property
    def signature(self) -> Any:
        return self.sizes

    @property
    def windowing(self) -> Windowing:
        overlap = 2 * self.pooling * (self.frames // self.pooling // self.overlap_divisor)
        return Windowing(
            window_frames=self.frames,
            overlap_frames=overlap,
            pooling=self.pooling,
            filling="symmetric",
        )

    @abstractmethod
    def examples(self, part: str, random: np.random.Generator, step: int) -> Batch: ...

    def batch(self, step: int) -> Batch:
        random = self.random(step)
        parts = [self.examples(part, random, step) for part in self.windows]
        batch = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        schedule = {
            "consistency": self.consistency_weight * ramp(step, self.ramp_steps),
            # At step 0 the decay is 0, so the teacher starts as a copy of the student.
            "decay": min(self.teacher_decay, 1 - 1 / (step + 1)),
        }
        rows = len(batch["features"])
        return batch | {key: np.full(rows, value, np.float32) for key, value in schedule.items()}
