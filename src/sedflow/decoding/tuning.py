"""Chooses a decoder on out-of-fold scores.

The search starts from a plain decoder, and changes a setting only for a gain that holds across
the recordings. It first finds one decoder for all the classes, and then lets each depart from it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from statistics import median
from typing import Any

import numpy as np

from sedflow.core.events import Matching
from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.decoding.decoders import ClassRule, FrameRule
from sedflow.decoding.edges import has_edge_heads
from sedflow.decoding.matching import f1
from sedflow.decoding.timeline import Timeline
from sedflow.io.store import Store

THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
CONFIDENCES = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
ONSET_THRESHOLDS = (None, 0.7, 0.55, 0.4, 0.25, 0.15, 0.05)
LENGTHS_FRAMES = (1, 3, 5, 9, 15, 25, 41, 67, 109, 177, 287, 465, 753, 1219, 1973)
# A gain must exceed this many standard errors: for all the classes, and for one alone.
SHARED_MARGIN, CLASS_MARGIN = 0.5, 2.0
ERROR_WEIGHT = 0.5
ROUNDS = 3
MOST_CLASSES_SEARCHED = 32  # the commonest choose the shared decoder, and the others follow it

Evaluate = Callable[[ClassRule], np.ndarray]


def merit_terms(counts: np.ndarray) -> np.ndarray:
    """Turn a timeline's counts into terms of the merit that can be added over classes.

    The first row is of all the blocks, and each other row leaves one block out. The columns are
    the sum of event F1, the classes with events, and the right, true and detected segments.
    """
    total = counts.sum(axis=1, keepdims=True)
    events, seconds = np.concatenate([total, total - counts], axis=1).transpose(2, 3, 0, 1)
    return np.stack([f1(*events), events[1] > 0, *seconds], axis=-1).sum(axis=0)


def merit(terms: np.ndarray) -> np.ndarray:
    """Mean event F1 plus pooled segment F1, less half the rate of missed and false segments."""
    event_f1, classes, right, true, detected = terms.T
    error_rate = (true + detected - 2 * right) / np.maximum(true, 1)
    return event_f1 / np.maximum(classes, 1) + f1(right, true, detected) - ERROR_WEIGHT * error_rate


def sure_gain(new: np.ndarray, old: np.ndarray, margin: float) -> float:
    """Return the gain in merit, less `margin` times its standard error by the jackknife."""
    gains = merit(new) - merit(old)
    return float(gains[0] - margin * gains[1:].std() * (len(gains) - 2) ** 0.5)


class Tuner:
    def __init__(self, dataset: Manifest, store: Store, matching: Matching) -> None:
        grid, heads, strong = store.grid, store.about["heads"], dataset.scored(STRONG)
        lengths = [grid.frames_in(s) for s in dataset.median_lengths_s(strong).values()] or [1]
        # Nothing is smoothed over more than twice the longest class, or than a whole recording.
        reach = min(2 * max(lengths), median(len(store[each.name]) for each in strong))
        frames = [each for each in LENGTHS_FRAMES if each <= max(reach, 5)]
        seconds = [0.0, *((each + 0.5) * grid.hop_s for each in frames)]
        # On another day the events may be shorter, so a least length leaves them ample room.
        least_s = max(seconds[1], min(lengths) * grid.hop_s / 2)
        has_edges = has_edge_heads(heads)
        self.plain = ClassRule(
            median_frames=min(frames, key=lambda each: abs(each - median(lengths) / 3)),
            refine_edges=has_edges,
        )
        # Settings that stand in for each other are searched together.
        self.moves = [
            _grid(median_frames=frames, onset_threshold=ONSET_THRESHOLDS if has_edges else [None]),
            _grid(threshold=THRESHOLDS, min_confidence=CONFIDENCES),
            _grid(max_gap_s=seconds),
            _grid(min_event_s=[each for each in seconds if each <= least_s]),
            _grid(refine_edges=[False, has_edges]),
        ]
        self.classes = len(dataset.classes)
        self.timeline = Timeline(dataset, store, matching, gap_frames=frames[-1] + 6)

    def choose(self, without_fold: int | None = None) -> FrameRule:
        used = self.timeline.block_folds != without_fold

        def terms(columns: Sequence[int | None], rule: ClassRule) -> np.ndarray:
            counts = np.concatenate([self.timeline.counts(rule, column) for column in columns])
            return merit_terms(counts[:, used])

        events = self.timeline.events_in(used)
        commonest = sorted(np.argsort(-events, kind="stable")[:MOST_CLASSES_SEARCHED].tolist())
        shared = self._search(self.plain, partial(terms, commonest), SHARED_MARGIN)
        exclusive = self._search(self.plain, partial(terms, [None]), SHARED_MARGIN)
        total = terms(range(self.classes), shared)
        if merit(terms([None], exclusive))[0] >= merit(total)[0]:
            return FrameRule(classes=[exclusive] * self.classes, exclusive=True)
        rules = [shared] * self.classes
        for column in commonest:
            others = total - terms([column], shared)
            rules[column] = self._search(shared, partial(terms, [column]), CLASS_MARGIN, others)
            total = others + terms([column], rules[column])
        return FrameRule(classes=rules)

    def _search(
        self, rule: ClassRule, terms: Evaluate, margin: float, others: np.ndarray | float = 0.0
    ) -> ClassRule:
        """Improve one group of settings at a time. `others` are the terms of the other classes."""
        for _ in range(ROUNDS):
            before = rule
            for changes in self.moves:
                options = [rule, *(rule.model_copy(update=each) for each in changes)]
                tried = [others + terms(each) for each in options]
                rule = options[np.argmax([sure_gain(each, tried[0], margin) for each in tried])]
            if rule == before:
                break
        return rule


def _grid(**values: Any) -> list[dict[str, Any]]:
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())]
