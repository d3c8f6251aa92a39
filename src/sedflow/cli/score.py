"""Score detected events against reference labels."""

import argparse
import json
import math
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sedflow.cli.label_options import add_label_arguments, given_answers
from sedflow.cli.matching_options import add_matching_arguments, given_matching
from sedflow.core.events import OFFSET_FRACTION, Matching
from sedflow.core.phrases import listed
from sedflow.labels.comparison import read_sides
from sedflow.scoring.counts import score
from sedflow.scoring.results import SEGMENT_S, Result

COLUMNS = {
    "event_f1": "Event F1",
    "event_er": "Event ER",
    "segment_f1": "Segment F1",
    "segment_er": "Segment ER",
    "event_precision": "Precision",
    "event_recall": "Recall",
}
OVERALL = (*COLUMNS, "event_f1_micro", "segment_f1_macro")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reference", type=Path, help="the true events: a table, or a folder of them"
    )
    parser.add_argument("estimate", type=Path, help="the detected events, in any of those forms")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_matching_arguments(parser)
    add_label_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    matching = Matching(**given_matching(arguments))
    sides = read_sides(arguments.reference, arguments.estimate, given_answers(arguments))
    for note in sides.notes:
        print(note, file=sys.stderr)
    reference, estimate, paired = sides.reference, sides.estimate, sides.paired
    renamed = {ours: estimate[theirs] for theirs, ours in paired.items()}
    result = score(reference, renamed, None, matching)
    summary = _summary(result) | {
        "recordings_without_estimate": len(reference) - len(paired),
        "left_out_recordings": len(estimate) - len(paired),
        "left_out_events": sum(len(estimate[name]) for name in estimate if name not in paired),
    }
    print(
        json.dumps(summary, indent=2, allow_nan=False)
        if arguments.json
        else _as_text(summary, matching)
    )
    return 0


def _summary(result: Result) -> dict[str, Any]:
    totals = result.totals("event")
    per_class = {
        label: {metric: _defined(result.value(metric, label)) for metric in COLUMNS}
        | {"reference_events": int(references), "detected_events": int(detections)}
        for label, references, detections in zip(
            result.classes, totals.references[0], totals.detections[0], strict=True
        )
    }
    return {metric: _defined(result.value(metric)) for metric in OVERALL} | {
        "per_class": per_class,
        "settings": {
            **result.matching._asdict(),
            "offset_fraction": OFFSET_FRACTION,
            "segment_s": SEGMENT_S,
            "sed_eval": version("sed_eval"),
        },
        "recordings": len(result.recordings),
    }


def _as_text(summary: dict[str, Any], matching: Matching) -> str:
    rows = [*summary["per_class"].items(), ("Overall", summary)]
    width = max(len(label) for label, _ in rows)
    lines = [" " * width + "".join(f"{title:>12}" for title in COLUMNS.values())]
    for label, scores in rows:
        cells = ("-" if scores[key] is None else f"{scores[key]:.4f}" for key in COLUMNS)
        lines.append(f"{label:{width}}" + "".join(f"{cell:>12}" for cell in cells))
    lines += [
        "",
        "Overall, event F1 is the mean over the reference's classes; the others pool all classes.",
        f"A detection is right if {matching}. Segments last {SEGMENT_S:g} s.",
        f"Recordings scored: {summary['recordings']}.",
    ]
    if unnamed := summary["recordings_without_estimate"]:
        lines.append(f"The estimate doesn't name {unnamed} of them, whose events count as missed.")
    if summary["left_out_recordings"]:
        lines.append(
            f"Left out, as the reference doesn't name them: {summary['left_out_recordings']} "
            f"recordings with {summary['left_out_events']} events."
        )
    if extra := [label for label, scores in rows[:-1] if not scores["reference_events"]]:
        lines.append(
            f"Classes that the reference lacks, counted as errors: {listed(map(repr, extra), 3)}."
        )
    return "\n".join(lines)


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value
