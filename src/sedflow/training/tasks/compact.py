"""How the `default` system's network is trained."""

from typing import Any

import keras
import numpy as np

from sedflow.datasets.manifest import STRONG, UNLABELLED
from sedflow.training.data import Data
from sedflow.training.networks.compact import compact
from sedflow.training.settings import Compact
from sedflow.training.tasks import augment
from sedflow.training.tasks.base import Batch, Learner
from sedflow.training.tasks.mixed import MixedTask
from sedflow.training.tasks.teacher import Teacher, WindowLoss
from sedflow.training.tasks.windows import stack

BALANCED_SHARE, OVERLAID_SHARE = 0.5, 0.5  # of the strong windows
STRETCH = 0.2  # the most, as a natural logarithm
GAIN_DB, TILT_DB, TRANSPOSE_BANDS = 6, 4, 1
WEIGHT_DECAY = 0.05


class CompactTask(MixedTask[Compact]):
    teacher_decay = 0.99
    consistency_weight = 2.0
    overlap_divisor = 4

    def __init__(self, model: Compact, data: Data, seed: int) -> None:
        size = model.batch_windows
        weak = max(1, size // 4) if data.names(STRONG) else size
        super().__init__(model, data, seed, (size, weak, weak), model.window, model.pooling)
        self.ramp_steps = self.epochs * self.epoch_steps / 2
        places: dict[str, list[tuple[int, float, float]]] = {}
        for number, name in enumerate(data.names(STRONG)):
            for event in data.manifest.events[name]:
                places.setdefault(event.label, []).append((number, event.onset, event.offset))
        self.events_by_class = list(places.values())

    @property
    def epoch_steps(self) -> int:
        assert self.model.epoch_steps is not None
        return self.model.epoch_steps

    def network(self) -> keras.Model:
        with_tags = bool(self.data.manifest.tags)
        return compact(
            self.model, self.data.width, self.classes, with_tags, bool(self.sizes[STRONG])
        )

    def learner(self) -> Learner:
        loss = WindowLoss(*self.labelled, self.sizes[STRONG])
        teachers = [Teacher(self.network(), snr_db=30)] if self.sizes[UNLABELLED] else []
        return Learner(loss, self.network(), *teachers)

    def optimizer(self) -> Any:
        steps = self.epochs * self.epoch_steps
        schedule = keras.optimizers.schedules.CosineDecay(
            0.0,
            steps - steps // 20,
            warmup_target=self.model.learning_rate,
            warmup_steps=steps // 20,
        )
        return keras.optimizers.AdamW(schedule, WEIGHT_DECAY, epsilon=1e-8, global_clipnorm=1.0)

    def examples(self, part: str, random: np.random.Generator, step: int) -> Batch:
        examples = [self._example(part, random) for _ in range(self.sizes[part])]
        if not self.model.augment:
            return stack(examples)
        if part == STRONG:
            examples = [
                augment.overlay(example, examples[row - 1], random.uniform(-GAIN_DB, GAIN_DB))
                if row and random.random() < OVERLAID_SHARE
                else example
                for row, example in enumerate(examples)
            ]
        batch = stack(examples)
        features = augment.colour(batch["features"], GAIN_DB, TILT_DB, random)
        return batch | {"features": augment.transpose(features, TRANSPOSE_BANDS, random)}

    def _example(self, part: str, random: np.random.Generator) -> Batch:
        windows = self.windows[part]
        stretch = float(np.exp(random.uniform(-STRETCH, STRETCH) * self.model.augment))
        if part != STRONG or not self.events_by_class or random.random() >= BALANCED_SHARE:
            return windows.anywhere(random, stretch)
        # Around an event of a class drawn evenly, so that rare classes and sparse labels are seen.
        events = self.events_by_class[random.integers(len(self.events_by_class))]
        number, onset, offset = events[random.integers(len(events))]
        time_s = random.choice([onset, offset, random.uniform(onset, offset)])
        return windows.around(number, self.data.store.grid.frame_at(time_s), random, stretch)
