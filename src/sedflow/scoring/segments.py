"""Segment-based counts and confusions, a piece of a recording at a time."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from sedflow.core.events import Event
from sedflow.scoring.library import SegmentBasedMetrics, event_list_to_event_roll
from sedflow.scoring.results import SEGMENT_S, Tally

PIECE_SEGMENTS = 300

# Events as sed_eval takes them, timed in segments from the start of their piece.
Piece = list[dict[str, Any]]


def segments_in(duration_s: float) -> int:
    return math.ceil(duration_s / SEGMENT_S)


def span(event: Event) -> slice:
    """The segments that an event touches."""
    return slice(math.floor(event.onset / SEGMENT_S), segments_in(event.offset))


def count_segments(references: list[Event], detections: list[Event], segments: int) -> Tally:
    """For one recording. What lies past its `segments` doesn't count."""
    hits: Counter[str] = Counter()
    referenced, detected, substitutions = hits.copy(), hits.copy(), 0
    for labels, *pieces in _paired_pieces(references, detections, segments):
        metrics = SegmentBasedMetrics(list(labels.values()), time_resolution=1.0).evaluate(*pieces)
        for label, code in labels.items():
            hits[label] += int(metrics.class_wise[code]["Ntp"])
            referenced[label] += int(metrics.class_wise[code]["Nref"])
            detected[label] += int(metrics.class_wise[code]["Nsys"])
        substitutions += int(metrics.overall["S"])
    return Tally(hits, referenced, detected, substitutions)


def add_confusions(
    confusions: np.ndarray,
    columns: dict[str, int],
    references: list[Event],
    detections: list[Event],
    segments: int,
) -> None:
    """Add one recording to a matrix of reference by detected class, whose last class is none.

    A segment's substitutions are shared evenly among its pairs of a missed and a false class. So
    rows add up to the references, columns to the detections, and the last of each to I and D.
    """
    for labels, *pieces in _paired_pieces(references, detections, segments):
        truth, found = (_roll(piece, list(labels.values())) for piece in pieces)
        missed, false = truth & ~found, found & ~truth
        misses, falses = missed.sum(1), false.sum(1)
        share = 1 / np.maximum(np.maximum(misses, falses), 1)
        present = [columns[label] for label in labels]
        confusions[np.ix_(present, present)] += (missed.T * share) @ false
        confusions[present, present] += (truth & found).sum(0)
        confusions[present, -1] += missed.T @ (1 - falses * share)
        confusions[-1, present] += false.T @ (1 - misses * share)


def _paired_pieces(
    references: list[Event], detections: list[Event], segments: int
) -> Iterator[tuple[dict[str, str], Piece, Piece]]:
    """Pieces that hold events, each with only its own classes, so that silence costs nothing."""
    sides = _cut(references, segments), _cut(detections, segments)
    for start in sorted({*sides[0], *sides[1]}):
        # sed_eval gets codes, since it takes the label "none" for a missing one.
        present = sorted({event.label for side in sides for event in side[start]})
        labels = {label: str(code) for code, label in enumerate(present)}
        first, second = (
            [{"onset": a, "offset": b, "event_label": labels[label]} for a, b, label, _ in events]
            for events in (side[start] for side in sides)
        )
        yield labels, first, second


def _cut(events: list[Event], segments: int) -> dict[int, list[Event]]:
    pieces = defaultdict(list)
    covered: dict[str, int] = {}
    for event in sorted(events, key=lambda event: event.onset):
        # Segments that the class already covers are skipped, which bounds the work.
        first = max(span(event).start, covered.get(event.label, 0))
        stop = min(span(event).stop, segments)
        if stop <= first:
            continue
        covered[event.label] = stop
        for start in range(first - first % PIECE_SEGMENTS, stop, PIECE_SEGMENTS):
            onset, offset = max(first - start, 0), min(stop - start, PIECE_SEGMENTS)
            pieces[start].append(Event(onset, offset, event.label))
    return pieces


def _roll(piece: Piece, codes: list[str]) -> np.ndarray:
    roll = event_list_to_event_roll(piece, codes, time_resolution=1.0) > 0
    return np.pad(roll, ((0, PIECE_SEGMENTS - len(roll)), (0, 0)))
