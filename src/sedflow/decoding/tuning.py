"""Chooses each class's decoder on out-of-fold scores."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.decoding.decoders import ClassRule, candidate_events, track_columns
from sedflow.decoding.matching import active_seconds, f1, partners
from sedflow.io.store import Store

MEDIAN_FRAMES = (5, 1, 11, 25, 61)
THRESHOLDS = (0.5, 0.35, 0.65, 0.2, 0.8)
ONSET_THRESHOLDS = (None, 0.4, 0.25)
FILTERS = list(product((0.0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9), (0, 4, 8)))  # least confidence, frames
SHARED_RULE_BONUS = 0.02  # a choice for each class overfits more than one choice for all
PRIOR_EVENTS = 100  # with this many events, a class's merit counts as much as the mean merit
MAX_SCORES = 5_000_000  # frames times classes; beyond it, recordings are sampled


def choose(apart: np.ndarray, together: np.ndarray) -> tuple[list[int], bool]:
    """Each class's candidate, and whether they share one. Counts are (classes, candidates, 2, 3).

    The merit is event F1 plus segment F1. A rare class's merit is shrunk towards the mean.
    """
    own, shared = (f1(*np.moveaxis(each, -1, 0)).sum(axis=-1) for each in (apart, together))
    events = apart[:, :1, 0, 1]
    trust = events / (events + PRIOR_EVENTS)
    best = (trust * own + (1 - trust) * own.mean(axis=0)).argmax(axis=1)
    if shared.mean(axis=0).max() > own[range(len(own)), best].mean() - SHARED_RULE_BONUS:
        return [int(shared.mean(axis=0).argmax())] * len(own), True
    return best.tolist(), False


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
        starts_s = np.cumsum([0, *map(len, blocks)]) * self.grid.hop_s
        self.starts_s, self.seconds = starts_s[:-1], math.ceil(starts_s[-1]) + 1
        self.folds = np.array([dataset.folds.index(each.fold) for each in recordings])
        self.second_folds = self._fold_at(np.arange(self.seconds))
        true: dict[str, list[tuple[float, float]]] = {label: [] for label in dataset.classes}
        for recording, start_s in zip(recordings, self.starts_s, strict=True):
            for event in sorted(dataset.events[recording.name]):
                if event.offset < longest * self.grid.hop_s:
                    true[event.label].append((start_s + event.onset, start_s + event.offset))
        self.true = [np.reshape(times, (-1, 2)) for times in true.values()]

        # The plainest first, as the first of equals is chosen.
        onsets = ONSET_THRESHOLDS if "onsets" in self.heads else (None,)
        self.markings = [
            ClassRule(onset_threshold=onset, median_frames=frames, threshold=threshold)
            for onset, frames, threshold in product(onsets, MEDIAN_FRAMES, THRESHOLDS)
        ]
        self.rules = [
            each.model_copy(
                update={"min_confidence": least, "min_event_s": frames * self.grid.hop_s}
            )
            for each, (least, frames) in product(self.markings, FILTERS)
        ]

    def try_rules(self, exclusive: bool) -> np.ndarray:
        """Counts of (classes, rules, events or seconds, hits or true or detected, folds)."""
        counts: list[list[list[np.ndarray]]] = [[] for _ in self.true]
        for marking, columns in product(self.markings, track_columns(len(counts), exclusive)):
            active, cuts = marking.mark(self.heads, columns)
            edges, sums = candidate_events(active, cuts, self.heads["frames"][:, columns])
            winners = sums.argmax(axis=1)
            for index, (true, own) in enumerate(
                zip(self.true[columns], counts[columns], strict=True)
            ):
                own += self._count(true, edges[winners == index], sums[winners == index, index])
        return np.reshape(counts, (len(counts), len(self.rules), 2, 3, -1))

    def _count(
        self, true: np.ndarray, edges: np.ndarray, sums: np.ndarray
    ) -> Iterator[list[np.ndarray]]:
        """For one class's candidate events, under each of the filters."""
        times = np.maximum(self.grid.start_s + edges * self.grid.hop_s, 0)
        lengths, hit = edges[:, 1] - edges[:, 0], partners(true, times)
        folds, true_folds = self._fold_at(times.mean(axis=1)), self._fold_at(true[:, 0])
        true_seconds = active_seconds(true, self.seconds)
        for least, frames in FILTERS:
            kept = (sums >= least * lengths) & (lengths >= frames)
            active = active_seconds(times[kept], self.seconds)
            events = true_folds[np.unique(hit[kept & (hit >= 0)])], true_folds, folds[kept]
            seconds = (
                self.second_folds[each] for each in (active & true_seconds, true_seconds, active)
            )
            yield [
                np.bincount(each, minlength=len(self.dataset.folds)) for each in (*events, *seconds)
            ]

    def _fold_at(self, times_s: np.ndarray) -> np.ndarray:
        return self.folds[np.searchsorted(self.starts_s, times_s, side="right") - 1]


def _sample(dataset: Manifest, store: Store) -> list[Recording]:
    """All the recordings or, where there are too many, an even share of each fold."""
    strong = dataset.part(STRONG)
    step = 1 + sum(len(store[each.name]) for each in strong) * len(dataset.classes) // MAX_SCORES
    return [
        each for fold in dataset.folds for each in [r for r in strong if r.fold == fold][::step]
    ]
