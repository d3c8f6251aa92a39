"""Sets clips, which were cut out of their surroundings, into windows as recordings would hold them.

A network that heard each clip alone would be lost where sounds follow each other closely.
"""

import numpy as np

from sedflow.training.augment import add_levels, equalise
from sedflow.training.degrade import steady_noise
from sedflow.training.task import Batch
from sedflow.training.windows import TIMED_LABELS, Windows

FLOOR_PERCENTILE = 25
FLOOR_GAIN_DB = (-10, 4)  # of a clip's own background, which must not give the clip away
STRETCH, TILT_DB = 0.25, 4
MOST_OVERLAP_FRAMES = 4  # of scores, as a clip has a margin at each end


class Scenes:
    def __init__(self, windows: Windows) -> None:
        self.windows, data = windows, windows.data
        self.clips: dict[int, np.ndarray] = {}  # each one's background, by its number
        self.by_class: dict[str, list[int]] = {}
        self.others = []
        for number, name in enumerate(windows.names):
            if data.manifest.knowledge(name).is_clip:
                self.clips[number] = np.percentile(data.store[name], FLOOR_PERCENTILE, axis=0)
                self.by_class.setdefault(windows.events[number][0].label, []).append(number)
            else:
                self.others.append(number)

    def with_clip(self, number: int, random: np.random.Generator) -> Batch:
        """This clip and then others, anywhere from back to back to far apart."""
        scene = self._background(number, random)
        count, floor = len(scene["frames"]), np.median(scene["features"], axis=0)
        usual_gap = (count / 2) ** random.random()
        at = int(random.uniform(0, usual_gap))
        while at < count:
            length = self._add(scene, at, number, floor, random)
            at += max(1, length - int(random.integers(MOST_OVERLAP_FRAMES + 1)))
            at += int(random.exponential(usual_gap))
            numbers = list(self.by_class.values())[random.integers(len(self.by_class))]
            number = random.choice(numbers)
        return scene

    def _background(self, clip: int, random: np.random.Generator) -> Batch:
        """A window of other audio or, if there is none, noise like the clip's own background."""
        number = random.choice(self.others) if self.others else clip
        scene = self.windows.around(
            number, random.integers(self.windows.lengths[number]), random, 1
        )
        if not self.others:
            scene = {key: np.zeros_like(values) for key, values in scene.items()}
            noise = steady_noise(self.windows.frames, self.windows.data.width, random)
            scene["features"] += self.clips[clip] + noise
        elif self.windows.events[number] or (scene["certainty"] < scene["weights"]).any():
            return scene
        # Audio without events is as good where it repeats to fill the window.
        return scene | {key: np.ones_like(scene[key]) for key in ("weights", "certainty")}

    def _add(
        self, scene: Batch, at: int, number: int, floor: np.ndarray, random: np.random.Generator
    ) -> int:
        """Add a clip from the frame of scores `at`, and return how many of them it fills."""
        windows = self.windows
        onset = windows.data.store.grid.frame_at(windows.events[number][0].onset)
        clip = windows.around(number, onset, random, np.exp(random.uniform(-STRETCH, STRETCH)))
        length = min(int(clip["weights"].sum()), len(scene["frames"]) - at)
        gain_db = (floor - self.clips[number]).mean() + random.uniform(*FLOOR_GAIN_DB)
        levels = equalise(clip["features"][None, : length * windows.pooling], 0, TILT_DB, random)
        rows = scene["features"][at * windows.pooling :][: levels.shape[1]]
        rows[:] = add_levels(rows, levels[0] + gain_db)
        place = slice(at, at + length)
        for key in TIMED_LABELS:
            scene[key][place] = np.maximum(scene[key][place], clip[key][:length])
        known = np.minimum(scene["certainty"][place], clip["certainty"][:length])
        scene["certainty"][place] = np.maximum(known, scene["frames"][place])
        scene["tags"] = np.maximum(scene["tags"], scene["frames"].max(axis=0))
        return length
