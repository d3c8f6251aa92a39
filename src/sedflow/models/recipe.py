"""How the `default` system trains: its windows, sampling, augmentation and schedule.

The compact network and a user's own network share this recipe.
"""

import math
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from sedflow.datasets.manifest import STRONG, TRAINING_PARTS, UNLABELLED, Manifest
from sedflow.features.settings import Features
from sedflow.training.augment import equalise, overlay, pitch_shift
from sedflow.training.data import Data
from sedflow.training.degrade import degrade
from sedflow.training.mixed import MixedTask
from sedflow.training.scenes import Scenes
from sedflow.training.settings import Cost, NoPatience, Trained, WindowFrames, require_decibels
from sedflow.training.task import Batch
from sedflow.training.windows import Windows, stack

WINDOWS_FRAMES = (32, 64, 128, 256, 512, 1024)
USUAL_WINDOW_FRAMES = 256  # with longer ones, a batch holds too few events of a sparse recording
USUAL_FRAMES, USUAL_CLASSES, USUAL_EPOCH_STEPS = 150_000, 6, 100
PRESENT_WEIGHTS = (1, 2, 4)
BALANCED_SHARE, OVERLAID_SHARE = 0.5, 0.5  # of the strong windows
STRETCH = 0.2  # the largest time stretch, as a natural logarithm
GAIN_DB, TILT_DB, PITCH_SHIFT_BANDS = 6, 4, 1
WEIGHT_DECAY = 0.05


class Recipe(Trained):
    """The settings that default to None are chosen from the training data unless they are set."""

    patience_epochs: NoPatience = None
    window_frames: WindowFrames | None = None
    epoch_steps: PositiveInt | None = None
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.003
    batch_frames: PositiveInt = 8192
    present_weight: PositiveFloat | None = None
    augment: bool = True

    learns_from = TRAINING_PARTS

    @property
    def window(self) -> int:
        assert self.window_frames is not None
        return self.window_frames

    def require_features(self, features: Features) -> None:
        if self.augment:
            require_decibels(features, "the model's augmentation", "set its `augment` to false")

    def adapted(self, features: Features, manifest: Manifest) -> Self:
        if manifest.part(UNLABELLED):
            require_decibels(features, "the mean teacher's noise", "leave out the unlabelled audio")
        # Excerpts of what nobody labelled only accompany the labelled ones, and add no steps.
        durations_s = [
            each.duration_s
            for each in manifest.part(*TRAINING_PARTS)
            if each.part != UNLABELLED or each.start_s is None
        ]
        frames_in = features.grid.frames_in
        # Room for the longest class, but no more than the recordings hold.
        wanted = max(USUAL_WINDOW_FRAMES, frames_in(max(manifest.class_lengths_s)))
        wanted = min(wanted, frames_in(max(durations_s)))
        window = next((each for each in WINDOWS_FRAMES if each >= wanted), WINDOWS_FRAMES[-1])
        # Steps grow with the root of the audio's length or of the number of classes.
        size = max(
            frames_in(sum(durations_s)) / USUAL_FRAMES, len(manifest.classes) / USUAL_CLASSES
        )
        doublings = max(-2, round(math.log2(size)))
        steps = round(USUAL_EPOCH_STEPS * 2 ** (doublings / 2))
        chosen = {
            "window_frames": self.window_frames or window,
            "epoch_steps": self.epoch_steps or steps,
            "present_weight": self.present_weight or _present_weight(manifest),
        }
        return self.model_copy(update=chosen)

    def cost(self, features: Features, manifest: Manifest) -> Cost:
        return self.cost_of_batches(max(self.batch_frames, self.window), self.epoch_steps or 0)


def _present_weight(manifest: Manifest) -> float:
    """The rarer the classes are, the more the frames count in which they are present."""
    strong = manifest.scored(STRONG)
    present_s = sum(e.offset - e.onset for each in strong for e in manifest.events[each.name])
    possible_s = sum(each.duration_s for each in strong) * len(manifest.classes)
    wanted = 0.5 * math.sqrt(possible_s / max(present_s, 1e-3))
    return float(min(PRESENT_WEIGHTS, key=lambda weight: abs(weight - wanted)))


AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)


class RecipeTask(MixedTask[AnyRecipe]):
    teacher_decay = 0.99
    consistency_weight = 2.0
    overlap_divisor = 4

    def __init__(self, model: AnyRecipe, data: Data, seed: int, frames: int, pooling: int) -> None:
        size = max(1, model.batch_frames // frames)
        weak = max(1, size // 4) if data.names(STRONG) else size
        super().__init__(model, data, seed, (size, weak, weak), frames, pooling)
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

    def loss(self) -> Any:
        from sedflow.training.teacher import WindowLoss

        return WindowLoss(
            *self.labelled, self.sizes[STRONG], present_weight=self.model.present_weight or 1
        )

    def learner(self) -> Any:
        from sedflow.training.learner import Learner
        from sedflow.training.teacher import Teacher

        teachers = [Teacher(self.network(), snr_db=30)] if self.sizes[UNLABELLED] else []
        return Learner(self.loss(), self.network(), *teachers)

    def optimizer(self) -> Any:
        import keras

        steps = self.epochs * self.epoch_steps
        schedule = keras.optimizers.schedules.CosineDecay(
            0.0,
            steps - steps // 20,
            warmup_target=self.model.learning_rate,
            warmup_steps=steps // 20,
        )
        return keras.optimizers.AdamW(schedule, WEIGHT_DECAY, epsilon=1e-8, global_clipnorm=1.0)

    def held_out_scores(self, network: Any) -> dict[str, float]:
        if not self.watched:
            return {}
        batch = self._watched_batch
        scores = network.predict_on_batch(
            [batch["features"], batch["weights"]][: len(network.inputs)]
        )
        known = batch["weights"] * (batch.get("certainty", 1) == 1)
        true, found = batch["frames"] * known, (scores["frames"] > 0.5) * known
        return {"held_out_f1": float(2 * (true * found).sum() / max((true + found).sum(), 1))}

    @cached_property
    def _watched_batch(self) -> Batch:
        assert self.watched
        windows, random = Windows(self.watched, STRONG, self.frames, self.pooling), self.random()
        return stack([windows.anywhere(random) for _ in range(2 * self.sizes[STRONG] or 1)])

    def examples(self, part: str, random: np.random.Generator, step: int) -> Batch:
        examples = [self._example(part, random) for _ in range(self.sizes[part])]
        if not self.model.augment:
            return stack(examples)
        if part == STRONG:
            examples = [
                overlay(example, examples[row - 1], random.uniform(-GAIN_DB, GAIN_DB))
                if row and random.random() < OVERLAID_SHARE
                else example
                for row, example in enumerate(examples)
            ]
        # Where events are rare, the networks have too few clean ones to spare.
        share = 0.5 if (self.model.present_weight or 1) >= max(PRESENT_WEIGHTS) else 1
        batch = stack([degrade(e, random) if random.random() < share else e for e in examples])
        features = equalise(batch["features"], GAIN_DB, TILT_DB, random)
        return batch | {"features": pitch_shift(features, PITCH_SHIFT_BANDS, random)}

    def _example(self, part: str, random: np.random.Generator) -> Batch:
        windows = self.windows[part]
        stretch = float(np.exp(random.uniform(-STRETCH, STRETCH) * self.model.augment))
        if part != STRONG or not self.events_by_class or random.random() >= BALANCED_SHARE:
            return windows.anywhere(random, stretch)
        # Around an event of a class drawn evenly, so that rare classes and sparse labels are seen.
        events = self.events_by_class[random.integers(len(self.events_by_class))]
        number, onset, offset = events[random.integers(len(events))]
        if self.model.augment and number in self._scenes.clips:
            return self._scenes.with_clip(number, random)
        time_s = random.choice([onset, offset, random.uniform(onset, offset)])
        return windows.around(number, self.data.store.grid.frame_at(time_s), random, stretch)

    @cached_property
    def _scenes(self) -> Scenes:
        return Scenes(self.windows[STRONG])
