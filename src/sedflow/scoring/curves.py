"""Precision and recall of each class over thresholds, from frame scores."""

from collections.abc import Iterator, Mapping

import numpy as np

from sedflow.core.events import EventTable
from sedflow.io.store import Store
from sedflow.scoring.results import SEGMENT_S, PrecisionRecall
from sedflow.scoring.segments import segments_in, span

# Even in log-odds, from 0.0025 to 0.9975, as a network's scores crowd at both ends.
THRESHOLDS = 1 / (1 + np.exp(-np.linspace(-6, 6, 49)))
SEGMENTS_AT_ONCE = 256


def thresholds_passed(scores: np.ndarray) -> np.ndarray:
    return np.searchsorted(THRESHOLDS, scores, side="right")


def precision_recall(
    reference: EventTable, scores: Store, durations: Mapping[str, float]
) -> dict[str, PrecisionRecall]:
    """Segment-based: a segment is detected if a frame in it reaches the threshold."""
    classes = scores.about["classes"]
    columns = {label: column for column, label in enumerate(classes)}
    # Segments by whether the class is there, by class, and by how many thresholds they pass.
    histogram = np.zeros((2, len(classes), len(THRESHOLDS) + 1), int)
    for name, events in reference.items():
        truth = np.zeros((segments_in(durations[name]), len(classes)), np.uint8)
        for event in events:
            if event.label in columns:
                truth[span(event), columns[event.label]] = 1
        for segments, peaks in _peaks(scores, name, durations[name]):
            where = (truth[segments], np.arange(len(classes)), thresholds_passed(peaks))
            np.add.at(histogram, where, 1)
    false, true = np.cumsum(histogram[..., ::-1], axis=-1)[..., ::-1]
    return {
        label: _curve(true[column, 1:], false[column, 1:], references=true[column, 0])
        for label, column in columns.items()
        if true[column, 0]
    }


def _peaks(scores: Store, name: str, duration_s: float) -> Iterator[tuple[slice, np.ndarray]]:
    """The highest score of each class among the frames that touch each segment."""
    frames = scores[name]
    edges = scores.grid.seconds(np.arange(len(frames) + 1), len(frames), duration_s)
    times = np.arange(segments_in(duration_s)) * SEGMENT_S
    firsts = np.searchsorted(edges, times + 1e-9) - 1
    stops = np.searchsorted(edges, times + SEGMENT_S - 1e-9)
    for start in range(0, len(times), SEGMENTS_AT_ONCE):
        segments = slice(start, start + SEGMENTS_AT_ONCE)
        spans = zip(firsts[segments], stops[segments], strict=True)
        yield segments, np.array([frames[a:b].max(0, initial=-np.inf) for a, b in spans])


def _curve(true: np.ndarray, false: np.ndarray, references: int) -> PrecisionRecall:
    some = true + false > 0
    precision, recall = true[some] / (true + false)[some], true[some] / references
    return PrecisionRecall(THRESHOLDS[some].tolist(), precision.tolist(), recall.tolist())
