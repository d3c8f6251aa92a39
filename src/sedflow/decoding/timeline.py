"""Out-of-fold scores and their labels, end to end, so that a decoder is tried on all at once."""

import math
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from sedflow.core.events import Matching
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.decoding.calibration import Calibration
from sedflow.decoding.decoders import ClassRule, FrameRule, Scores
from sedflow.decoding.matching import active_seconds, are_right, hits
from sedflow.io.store import Store

MAX_SCORES = 5_000_000  # frames times classes; beyond it, recordings are sampled
BLOCKS_A_FOLD = 12


class Timeline:
    """`gap_frames` of silence follow each recording, so that no decoder reaches into the next.

    Each fold is cut into blocks of equal length, whose counts show how steady a gain is.
    """

    def __init__(
        self, dataset: Manifest, store: Store, matching: Matching, gap_frames: int
    ) -> None:
        self.grid, self.matching = store.grid, matching
        recordings = _sample(dataset, store)
        longest = MAX_SCORES // len(dataset.classes)
        padding = ((0, gap_frames), (0, 0), (0, 0))
        padded = [
            np.pad(_checked_scores(each.name, dataset, store, longest), padding)
            for each in recordings
        ]
        joined = np.concatenate(padded)
        self.frames = len(joined)
        self.scores = Scores(
            [joined],
            self.grid,
            store.about["heads"],
            dataset.classes,
            self.frames * self.grid.hop_s,
        )
        self.heads = {
            head: np.asfortranarray(joined[:, index])
            for index, head in enumerate(store.about["heads"])
        }
        starts_s = np.cumsum([0, *map(len, padded)]) * self.grid.hop_s
        self.seconds = math.ceil(starts_s[-1]) + 1

        folds = [each.fold for each in recordings]
        fold_starts_s = starts_s[[*map(folds.index, dataset.folds), -1]]
        self.block_folds = np.repeat(dataset.folds, BLOCKS_A_FOLD)
        self.block_starts_s = np.concatenate(
            [np.linspace(*span, BLOCKS_A_FOLD, endpoint=False) for span in pairwise(fold_starts_s)]
        )

        true: dict[str, list[tuple[float, float]]] = {label: [] for label in dataset.classes}
        for recording, start_s in zip(recordings, starts_s, strict=False):
            for event in sorted(dataset.reference(recording.name)):
                if event.offset < longest * self.grid.hop_s:
                    true[event.label].append((start_s + event.onset, start_s + event.offset))
        self.true = [np.reshape(times, (-1, 2)) for times in true.values()]
        self.true_seconds = [active_seconds(each, self.seconds) for each in self.true]
        self.counts = cache(self._counts)
        self._known_counts = lru_cache(64 * len(self.true))(self._class_counts)
        self.candidates = lru_cache(len(self.true))(self._candidates)

    def events_in(self, used: np.ndarray) -> np.ndarray:
        """Count each class's true events in the blocks that are `used`."""
        blocks = (np.searchsorted(self.block_starts_s, x[:, 0], "right") - 1 for x in self.true)
        return np.array([used[each].sum() for each in blocks])

    def calibration(self, rule: FrameRule, matching: Matching, used: np.ndarray) -> Calibration:
        """Fit it to the rule's candidates in the blocks that are `used`."""
        numbers = {label: number for number, label in enumerate(self.scores.classes)}
        events = sorted(rule.candidates(self.scores).all, key=lambda e: -(e.confidence or 0))
        rows = np.reshape([(*e[:2], numbers[e.label], e.confidence) for e in events], (-1, 4))
        rows = rows[used[np.searchsorted(self.block_starts_s, rows[:, :2].mean(axis=1)) - 1]]
        classes, right = rows[:, 2].astype(int), np.zeros(len(rows))
        for number, true in enumerate(self.true):
            right[classes == number] = are_right(true, rows[classes == number, :2], matching)
        return Calibration.fit(rows[:, 3], classes, right, len(numbers))

    def _counts(self, rule: ClassRule, column: int | None) -> np.ndarray:
        """Count as (classes, blocks, events or seconds, right or true or detected).

        With no `column`, all classes are decoded together, as sounds that never overlap.
        """
        marking = rule.model_copy(update={"min_confidence": 0, "min_event_s": 0, "max_gap_s": 0})
        times, classes, _ = rule.select(self.candidates(marking, column), self._times)
        if column is not None:
            return self._known_counts(column, times.tobytes())[None]
        return np.stack(
            [self._known_counts(n, times[classes == n].tobytes()) for n in range(len(self.true))]
        )

    def _candidates(self, rule: ClassRule, column: int | None) -> np.ndarray:
        columns = slice(None) if column is None else slice(column, column + 1)
        return rule.candidates(self.heads, columns, slice(0, self.frames))[0]

    def _times(self, edges: np.ndarray) -> np.ndarray:
        return self.grid.seconds(edges, self.frames, self.frames * self.grid.hop_s)

    def _class_counts(self, column: int, times: bytes) -> np.ndarray:
        """The times come as bytes for the cache's sake, as many rules give the same events."""
        detected = np.frombuffer(times).reshape(-1, 2)
        true, true_seconds = self.true[column], self.true_seconds[column]
        active = active_seconds(detected, self.seconds)
        events = true[hits(true, detected, self.matching), 0], true[:, 0], detected.mean(axis=1)
        seconds = map(np.flatnonzero, (active & true_seconds, true_seconds, active))
        limits_s = np.append(self.block_starts_s, np.inf)
        counts = [np.diff(np.searchsorted(each, limits_s)) for each in (*events, *seconds)]
        return np.array(counts, np.int32).T.reshape(-1, 2, 3)


def _checked_scores(name: str, dataset: Manifest, store: Store, frames: int) -> np.ndarray:
    scores = store[name][:frames]
    return (
        scores
        * dataset.knowledge(name).scored_frames(store.grid, dataset.classes, len(scores))[:, None]
    )


def _sample(dataset: Manifest, store: Store) -> list[Recording]:
    """Return the recordings by fold: all of them or, if they are too many, an even share."""
    strong = dataset.scored(STRONG)
    step = 1 + sum(len(store[each.name]) for each in strong) * len(dataset.classes) // MAX_SCORES
    return [
        each for fold in dataset.folds for each in [r for r in strong if r.fold == fold][::step]
    ]
