"""One system's counts on one set of recordings, and the metrics that follow from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from sedflow.core.events import Matching
from sedflow.io.files import write_text

SEGMENT_S = 1.0

TableMetric = Literal[
    "event_f1",
    "event_er",
    "event_precision",
    "event_recall",
    "false_alarms_per_hour",
    "fine_event_f1",
    "segment_f1",
    "segment_er",
    "psds1",
    "psds2",
]
METRICS = (*get_args(TableMetric), "event_f1_micro", "segment_f1_macro")
MACRO_AVERAGED = ("event_f1", "fine_event_f1", "segment_f1_macro")


def lower_is_better(metric: str) -> bool:
    return metric.endswith(("_er", "_per_hour"))


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


class Tally(NamedTuple):
    """One recording's counts, by class."""

    hits: Counter[str]
    references: Counter[str]
    detections: Counter[str]
    substitutions: int


class Totals(NamedTuple):
    """Counts summed over recordings: (sums, classes), and (sums,) for the substitutions."""

    hits: np.ndarray
    references: np.ndarray
    detections: np.ndarray
    substitutions: np.ndarray

    def of_class(self, index: int) -> "Totals":
        hits, references, detections = (counts[:, [index]] for counts in self[:3])
        return Totals(hits, references, detections, np.zeros_like(self.substitutions))

    @property
    def deletions(self) -> np.ndarray:
        return (self.references - self.hits).sum(1) - self.substitutions

    @property
    def insertions(self) -> np.ndarray:
        return (self.detections - self.hits).sum(1) - self.substitutions

    def error_rate(self) -> np.ndarray:
        return ratio(self.substitutions + self.deletions + self.insertions, self.references.sum(1))

    def micro_f1(self) -> np.ndarray:
        return ratio(2 * self.hits.sum(1), (self.references + self.detections).sum(1))

    def macro_f1(self) -> np.ndarray:
        """The mean over the classes that have references. One never detected counts 0."""
        f1 = 2 * self.hits / np.maximum(self.references + self.detections, 1)
        return ratio(f1.sum(1), (self.references > 0).sum(1))


@dataclass
class Counts:
    """Of events or of segments. Sparse, as a recording holds few of the classes."""

    rows: list[tuple[int, int, int, int, int]]  # recording, class, hits, references, detections
    substitutions: list[int]  # by recording

    @staticmethod
    def of(tallies: Iterable[Tally], classes: list[str]) -> "Counts":
        columns = {label: column for column, label in enumerate(classes)}
        counts = Counts([], [])
        for recording, (hits, references, detections, substitutions) in enumerate(tallies):
            counts.substitutions.append(substitutions)
            counts.rows += [
                (recording, columns[label], hits[label], references[label], detections[label])
                for label in sorted(references + detections)
            ]
        return counts

    @cached_property
    def _by_class(self) -> dict[int, np.ndarray]:
        by_class = defaultdict(list)
        for row in self.rows:
            by_class[row[1]].append(row)
        return {label: np.array(rows) for label, rows in by_class.items()}

    def totals(self, weights: np.ndarray, classes: int) -> Totals:
        """One sum for each row of `weights`, which says how often each recording counts."""
        sums = np.zeros((3, len(weights), classes))
        for label, rows in self._by_class.items():
            sums[..., label] = (weights[:, rows[:, 0]] @ rows[:, 2:]).T
        hits, references, detections = sums
        return Totals(hits, references, detections, weights @ np.array(self.substitutions))


@dataclass
class PrecisionRecall:
    """Segment-based, at rising thresholds. It ends where nothing is detected any more."""

    thresholds: list[float]
    precision: list[float]
    recall: list[float]


class AtThreshold(NamedTuple):
    """One class's events, counted among the detections of at least some confidence."""

    threshold: float
    hits: int
    references: int
    detections: int

    @property
    def precision(self) -> float:
        return self.hits / self.detections if self.detections else math.nan

    @property
    def recall(self) -> float:
        return self.hits / self.references if self.references else math.nan


@dataclass
class Psds:
    overall: float
    per_class: dict[str, float]


@dataclass
class Result:
    """A metric that is undefined, or was not computed, is NaN."""

    classes: list[str]  # sorted: those of the reference, and any others that were detected
    recordings: list[str]
    segments: list[int]  # the length of each recording
    counts: dict[str, Counts]  # by basis: "segment", "event" and, for short events, "fine"
    matching: Matching  # of the "event" counts
    durations_s: list[float]  # of what was checked in each recording; empty if they are unknown
    # The same for each class that was checked in less than that.
    class_durations_s: dict[str, list[float]] = field(default_factory=dict)
    fine_matching: Matching | None = None
    folds: list[int] = field(default_factory=list)  # of each recording
    # Segments by reference class (rows) and detected class; the last of each stands for none.
    confusions: list[list[float]] = field(default_factory=list)
    curves: dict[str, PrecisionRecall] = field(default_factory=dict)
    by_threshold: dict[str, list[AtThreshold]] = field(default_factory=dict)
    counted: Matching | None = None  # the matching of those
    psds: dict[str, Psds] = field(default_factory=dict)  # "psds1" and "psds2", where asked for
    notes: list[str] = field(default_factory=list)  # to show beside the scores

    def totals(self, basis: str, weights: np.ndarray | None = None) -> Totals:
        """The counts of one basis; without weights, one sum over all recordings."""
        if weights is None:
            return self._pooled[basis]
        return self.counts[basis].totals(weights, len(self.classes))

    @cached_property
    def _pooled(self) -> dict[str, Totals]:
        return {basis: self.totals(basis, self._all()) for basis in self.counts}

    def value(self, metric: str, label: str | None = None) -> float:
        """Pooled over all recordings, overall or for one class."""
        if psds := self.psds.get(metric):
            return psds.overall if label is None else psds.per_class.get(label, math.nan)
        return float(self.weighted(metric, None, label)[0])

    def checked_s(self, label: str | None = None) -> list[float]:
        """The seconds of each recording in which a false alarm could count."""
        return self.class_durations_s.get(label or "", self.durations_s)

    def per_class(self, metric: str) -> dict[str, float]:
        return {label: self.value(metric, label) for label in self.classes}

    def mean_of_folds(self, metric: str) -> float:
        """Each fold scored alone, then averaged over those that have a score."""
        if not self.folds:
            return math.nan
        by_fold = self.weighted(metric, 1.0 * np.equal.outer(np.unique(self.folds), self.folds))
        return float(ratio(np.nansum(by_fold), np.isfinite(by_fold).sum()))

    def weighted(
        self, metric: str, weights: np.ndarray | None, label: str | None = None
    ) -> np.ndarray:
        """The metric for each row of `weights`, (rows, recordings). PSDS has no such form."""
        if metric not in METRICS:
            raise KeyError(metric)
        rows = self._all() if weights is None else weights
        basis = "event" if metric == "false_alarms_per_hour" else metric.partition("_")[0]
        if basis not in self.counts or (label is not None and label not in self.classes):
            return np.full(len(rows), np.nan)
        totals = self.totals(basis, weights)
        if label is not None:
            totals = totals.of_class(self.classes.index(label))
        if metric == "false_alarms_per_hour":
            hours = rows @ np.array(self.checked_s(label) or [0] * len(self.recordings)) / 3600
            return ratio((totals.detections - totals.hits).sum(1), hours)
        if metric == "event_precision":
            return ratio(totals.hits.sum(1), totals.detections.sum(1))
        if metric == "event_recall":
            return ratio(totals.hits.sum(1), totals.references.sum(1))
        if lower_is_better(metric):
            return totals.error_rate()
        return totals.macro_f1() if metric in MACRO_AVERAGED else totals.micro_f1()

    def _all(self) -> np.ndarray:
        return np.ones((1, len(self.recordings)))

    def save(self, path: Path) -> None:
        write_text(path, _json().dump_json(self).decode())

    @staticmethod
    def load(path: Path) -> "Result":
        return _json().validate_json(path.read_bytes())


@cache
def _json() -> Any:
    from pydantic import TypeAdapter  # `sedflow score` starts sooner without it

    return TypeAdapter(Result)
