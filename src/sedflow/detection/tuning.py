"""The tuning stage: each class's rule, chosen on out-of-fold scores."""

import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.datasets.splits import Split
from sedflow.detection.matching import active_seconds, f1, partners
from sedflow.detection.rules import ClassRule, FrameRule, boxes
from sedflow.files import write_json
from sedflow.store import Store

MEDIAN_FRAMES = (5, 1, 11, 25, 61)
THRESHOLDS = (0.5, 0.35, 0.65, 0.2, 0.8)
ONSET_THRESHOLDS = (None, 0.4, 0.25)
MIN_CONFIDENCES = (0.0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MIN_EVENT_FRAMES = (0, 4, 8)
PRIOR_EVENTS = 100  # a class with this many events trusts its own scores and all classes' alike
MAX_SCORES = 5_000_000  # frames times classes; beyond it, recordings are sampled


def tune(manifest: Path, scores: Path, output: Path) -> None:
    """Save a rule for each fold, chosen on the other folds, and one chosen on them all."""
    dataset = Manifest.load(manifest)
    timeline = Timeline(dataset, Store(scores))
    candidates, counts = zip(
        *(timeline.try_rules(column) for column in range(len(dataset.classes))), strict=True
    )
    for fold in (None, *dataset.folds):
        others = [index for index, each in enumerate(dataset.folds) if each != fold]
        chosen = choose(np.array(counts)[..., others].sum(axis=-1))
        rule = FrameRule(classes=[ClassRule(**candidates[0][index]) for index in chosen])
        write_json(output / f"{Split(fold=fold).name}.json", rule.model_dump())


def choose(counts: np.ndarray) -> np.ndarray:
    """The best candidate of each class, from counts of shape (classes, candidates, 2, 3).

    The merit is event F1 plus segment F1. A rare class leans on what suits all the classes.
    """
    merit = f1(*np.moveaxis(counts, -1, 0)).sum(axis=-1)
    events = counts[:, :1, 0, 1]
    trust = events / (events + PRIOR_EVENTS)
    return (trust * merit + (1 - trust) * merit.mean(axis=0)).argmax(axis=1)


class Timeline:
    """The recordings end to end with silence between, so that a rule is tried on all at once."""

    def __init__(self, dataset: Manifest, store: Store) -> None:
        self.dataset, self.grid = dataset, store.grid
        recordings = _sample(dataset, store)
        gap = max(MEDIAN_FRAMES) // 2 + 1
        longest = MAX_SCORES // len(dataset.classes)
        blocks = [
            np.pad(store[each.name][:longest], ((0, gap), (0, 0), (0, 0))) for each in recordings
        ]
        joined = np.concatenate(blocks)
        self.heads = {
            head: np.asfortranarray(joined[:, index])
            for index, head in enumerate(store.about["heads"])
        }
        starts_s = (
            np.cumulative_sum([len(block) for block in blocks], include_initial=True)
            * self.grid.hop_s
        )
        self.starts_s = starts_s[:-1]
        self.folds = np.array([dataset.folds.index(each.fold) for each in recordings])
        self.seconds = math.ceil(starts_s[-1]) + 1
        self.true: dict[str, list[tuple[float, float]]] = {label: [] for label in dataset.classes}
        for recording, start_s in zip(recordings, self.starts_s, strict=True):
            for event in sorted(dataset.events[recording.name]):
                if event.offset < longest * self.grid.hop_s:
                    self.true[event.label].append((start_s + event.onset, start_s + event.offset))

    def try_rules(self, column: int) -> tuple[list[dict], np.ndarray]:
        """Each candidate, and its (hits, true, detected) in events and in seconds, by fold."""
        true = np.reshape(self.true[self.dataset.classes[column]], (-1, 2))
        true_seconds = active_seconds(true, self.seconds)
        second_folds = self._fold_at(np.arange(self.seconds))
        true_folds = self._fold_at(true[:, 0])
        candidates, counts = [], []
        for marking in self._markings():
            rule = ClassRule(**marking)
            edges, sums = boxes(*rule.mark(self.heads, column), self.heads["frames"][:, column])
            times = np.maximum(self.grid.start_s + edges * self.grid.hop_s, 0)
            lengths = edges[:, 1] - edges[:, 0]
            hit, folds = partners(true, times), self._fold_at(times.mean(axis=1))
            for confidence, frames in product(MIN_CONFIDENCES, MIN_EVENT_FRAMES):
                kept = (sums >= confidence * lengths) & (lengths >= frames)
                active = active_seconds(times[kept], self.seconds)
                groups = (
                    *(true_folds[np.unique(hit[kept & (hit >= 0)])], true_folds, folds[kept]),
                    *(
                        second_folds[active & true_seconds],
                        second_folds[true_seconds],
                        second_folds[active],
                    ),
                )
                counts.append(
                    [np.bincount(each, minlength=len(self.dataset.folds)) for each in groups]
                )
                candidates.append(
                    marking
                    | {"min_confidence": confidence, "min_event_s": frames * self.grid.hop_s}
                )
        return candidates, np.reshape(counts, (len(counts), 2, 3, -1))

    def _markings(self) -> Iterator[dict]:
        """The plainest first, as the first of equals is chosen."""
        onsets = ONSET_THRESHOLDS if "onsets" in self.heads else (None,)
        keys = ("any_class", "onset_threshold", "median_frames", "threshold")
        for values in product((False, True), onsets, MEDIAN_FRAMES, THRESHOLDS):
            yield dict(zip(keys, values, strict=True))

    def _fold_at(self, times_s: np.ndarray) -> np.ndarray:
        return self.folds[np.searchsorted(self.starts_s, times_s, side="right") - 1]


def _sample(dataset: Manifest, store: Store) -> list[Recording]:
    """All the recordings or, where there are too many, an even share of each fold."""
    strong = dataset.part(STRONG)
    step = 1 + sum(len(store[each.name]) for each in strong) * len(dataset.classes) // MAX_SCORES
    return [
        each for fold in dataset.folds for each in [r for r in strong if r.fold == fold][::step]
    ]
