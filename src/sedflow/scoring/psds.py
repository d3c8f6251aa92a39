"""PSDS1 and PSDS2 through sed_scores_eval, within bounds on its memory."""

from collections import Counter
from typing import Any

import numpy as np
from sed_scores_eval import intersection_based
from sed_scores_eval.base_modules.scores import create_score_dataframe

from sedflow.core.events import Event, EventTable
from sedflow.scoring.curves import THRESHOLDS, thresholds_passed
from sedflow.scoring.frames import FrameScores
from sedflow.scoring.results import Psds

# DCASE task 4's, from 2021. Both have alpha_st = 1 and stop at 100 false positives an hour.
SCENARIOS: dict[str, dict[str, float]] = {
    "psds1": {"dtc_threshold": 0.7, "gtc_threshold": 0.7},
    "psds2": {"dtc_threshold": 0.1, "gtc_threshold": 0.1, "cttc_threshold": 0.3, "alpha_ct": 0.5},
}
MAX_EXACT_FRAMES = 1000  # with a longer recording, only THRESHOLDS are tried
# The library keeps an array for each recording and pair of classes, holds all the scores, and
# builds arrays of thresholds by detections by references for each recording and class.
MAX_CLASS_PAIRS = 1_000_000
MAX_SCORES = 100_000_000
MAX_CELLS = 30_000_000


def compute_psds(
    reference: EventTable, scores: FrameScores, checked_s: dict[str, float] | None = None
) -> tuple[dict[str, Psds], list[str]]:
    """The scores and notes on them. Past a limit there is only a note, as the rest still holds.

    False positives are divided by `checked_s`, or else by the whole length of the scores.
    """
    classes = sorted({event.label for events in reference.values() for event in events})
    lengths = [len(scores.values[name]) for name in reference]
    if not classes:
        return {}, ["No PSDS: the reference has no events."]
    if unknown := sorted(set(classes) - set(scores.classes)):
        return {}, [f"No PSDS: the system has no scores for the class {unknown[0]}."]
    pairs, count = len(reference) * len(classes) ** 2, sum(lengths) * len(classes)
    if pairs > MAX_CLASS_PAIRS or count > MAX_SCORES:
        return {}, [
            f"No PSDS: {len(classes)} classes in {len(reference):,} recordings are past its limits."
        ]
    # The library gets codes, since it forbids some class names.
    codes = {label: str(code) for code, label in enumerate(classes)}
    is_exact = max(lengths) <= MAX_EXACT_FRAMES
    truth, frames = {}, {}
    for name, events in reference.items():
        values, edges = _frames(scores, name, classes, is_exact)
        merged = merge_touching(events, float(np.median(np.diff(edges))))
        most_references = max(Counter(event.label for event in merged).values(), default=1)
        if max(_cells(column, most_references) for column in values.T) > MAX_CELLS:
            return {}, [f"No PSDS: {name} is too long for it. Cut it into shorter recordings."]
        truth[name] = [(event.onset, event.offset, codes[event.label]) for event in merged]
        frames[name] = create_score_dataframe(values, edges, list(codes.values()))
    durations = checked_s or {name: float(scores.edges_s[name][-1]) for name in reference}
    inputs = (frames, truth, durations)
    notes = [f"PSDS is taken over {'all' if is_exact else len(THRESHOLDS)} thresholds."]
    if joined := sum(map(len, reference.values())) - sum(map(len, truth.values())):
        notes.append(f"For PSDS, {joined} touching or overlapping reference events were merged.")
    return {name: _psds(inputs, codes, each) for name, each in SCENARIOS.items()}, notes


def merge_touching(events: list[Event], shortest_s: float) -> list[Event]:
    """Join the events of a class that touch or overlap. A point label lasts `shortest_s`."""
    merged: list[Event] = []
    for onset, offset, label, _ in sorted(events, key=lambda event: (event.label, event.onset)):
        offset = offset if offset > onset else onset + shortest_s
        if merged and merged[-1].label == label and onset <= merged[-1].offset:
            merged[-1] = merged[-1]._replace(offset=max(offset, merged[-1].offset))
        else:
            merged.append(Event(onset, offset, label))
    return merged


def _psds(inputs: tuple[Any, ...], codes: dict[str, str], scenario: dict[str, float]) -> Psds:
    if len(codes) == 1:  # nothing to cross-trigger
        scenario = {key: scenario[key] for key in ("dtc_threshold", "gtc_threshold")}
    overall, by_code, *_ = intersection_based.psds(*inputs, **scenario, alpha_st=1, max_efpr=100)
    return Psds(float(overall), {label: float(by_code[code]) for label, code in codes.items()})


def _frames(
    scores: FrameScores, name: str, classes: list[str], is_exact: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Scores of the reference's classes, and the frames' edges."""
    values = scores.values[name][:, [scores.classes.index(label) for label in classes]]
    values = (values if is_exact else thresholds_passed(values)).astype(float)
    edges = scores.edges_s[name]
    has_length = np.diff(edges) > 0
    return values[has_length], np.append(edges[:-1][has_length], edges[-1])


def _cells(series: np.ndarray, references: int) -> int:
    """The size of the largest array that the library would make for one class of one recording."""
    thresholds, before = np.unique(series), np.append(-np.inf, series[:-1])
    rises = series > before
    below, above = np.sort(before[rises]), np.sort(series[rises])
    detections = np.searchsorted(below, thresholds) - np.searchsorted(above, thresholds)
    return len(thresholds) * max(int(detections.max()) * references, len(series) // 2)
