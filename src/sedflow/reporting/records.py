"""An experiment's scores as plain records, for programs to read."""

import math
from pathlib import Path
from typing import Any

from sedflow.io.files import write_json
from sedflow.io.tsv import write_tsv
from sedflow.reporting.metrics import SHOWN
from sedflow.reporting.scoreboard import Entry, Scoreboard

KEYS = ("system", "dataset", "scored_on")
FIRST_METRICS = 6  # those of version 0.1


def write_scores(path: Path, board: Scoreboard) -> None:
    """The columns of version 0.1 keep their places, and later metrics follow them."""
    first, last = list(SHOWN)[:FIRST_METRICS], list(SHOWN)[FIRST_METRICS:]
    rows = []
    for keys, entry in _by_dataset(board):
        scores = [_rounded(entry.value(metric)) for metric in SHOWN]
        scores[FIRST_METRICS:FIRST_METRICS] = [len(entry.outcomes), *board.coverage(entry)]
        rows.append([*keys, *scores])
    write_tsv(path, [*KEYS, *first, "seeds", "recordings", "recordings_listed", *last], rows)


def write_seeds(path: Path, board: Scoreboard) -> None:
    rows = (
        [*keys, seed, *(_rounded(one.value(metric)) for metric in SHOWN)]
        for keys, entry in _by_dataset(board)
        for seed, one in entry.by("seed").items()
    )
    write_tsv(path, [*KEYS, "seed", *SHOWN], rows)


def write_thresholds(path: Path, board: Scoreboard) -> None:
    """Of the first seed, whose networks are the detector's."""
    rows = []
    for keys, entry in _by_dataset(board):
        result = entry.results[0]
        for label, counts in result.by_threshold.items():
            hours = sum(result.checked_s(label)) / 3600 or math.nan
            for each in counts:
                rates = each.precision, each.recall, (each.detections - each.hits) / hours
                rows.append([*keys, label, each.threshold, *map(_rounded, rates), each.detections])
    rates_header = ["precision", "recall", "false_alarms_per_hour"]
    write_tsv(path, [*KEYS, "class", "threshold", *rates_header, "detections"], rows)


def write_detector_scores(path: Path, board: Scoreboard, dataset: str, system: str) -> None:
    """How well one detector scored, and on what."""
    scores: list[dict[str, Any]] = []
    for keys, entry in _by_dataset(board):
        if keys[:2] == (system, dataset):
            result = entry.results[0]
            scores.append(
                {
                    "scored_on": entry.scored_on,
                    "recordings": len(result.recordings),
                    "minutes": round(sum(result.durations_s) / 60, 2),
                    "events": int(result.totals("event").references.sum()),
                    "a_detection_is_right_if": str(result.matching),
                    **{metric: _rounded(result.value(metric)) for metric in SHOWN},
                    "per_class": {
                        label: {metric: _rounded(result.value(metric, label)) for metric in SHOWN}
                        for label in result.classes
                    },
                }
            )
    notes = board.manifests[dataset].notes
    write_json(path, {"dataset": dataset, "scores": scores, "notes": notes}, indent=2)


def _by_dataset(board: Scoreboard) -> list[tuple[tuple[str, str, str], Entry]]:
    return [
        ((entry.system, dataset, entry.scored_on), entry)
        for whole in board.clean
        for dataset, entry in whole.by("dataset").items()
    ]


def _rounded(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 6)
