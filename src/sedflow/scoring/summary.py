"""Results as `sedflow score` prints them: as plain data, and as text."""

import math
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from sedflow.core.events import OFFSET_FRACTION, Matching
from sedflow.core.phrases import listed
from sedflow.scoring import bootstrap
from sedflow.scoring.results import SEGMENT_S, Result

Summary = dict[str, Any]
RANKED_BY = "event_f1"
COLUMNS = {
    "event_f1": "Event F1",
    "event_er": "Event ER",
    "segment_f1": "Segment F1",
    "segment_er": "Segment ER",
    "event_precision": "Precision",
    "event_recall": "Recall",
    "false_alarms_per_hour": "False/hour",
    "psds1": "PSDS1",
    "psds2": "PSDS2",
}
ALWAYS_SHOWN = 6  # the other columns appear where they have a value
OVERALL = (*COLUMNS, "event_f1_micro", "segment_f1_macro")


def summarise(result: Result) -> Summary:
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


def as_text(summary: Summary, matching: Matching) -> str:
    rows = [*summary["per_class"].items(), ("Overall", summary)]
    width = max(len(label) for label, _ in rows)
    keys = _shown([summary])
    lines = [" " * width + "".join(f"{COLUMNS[key]:>12}" for key in keys)]
    for label, scores in rows:
        cells = ("-" if scores[key] is None else f"{scores[key]:.4f}" for key in keys)
        lines.append(f"{label:{width}}" + "".join(f"{cell:>12}" for cell in cells))
    lines += [
        "",
        "Overall, event F1 is the mean over the reference's classes; the others pool all classes.",
        f"A detection is right if {matching}. Segments last {SEGMENT_S:g} s.",
    ]
    return "\n".join(lines + _coverage(summary))


def _coverage(summary: Summary) -> list[str]:
    lines = [f"Recordings scored: {summary['recordings']}."]
    if unnamed := summary["recordings_without_estimate"]:
        lines.append(f"The estimate doesn't name {unnamed} of them, whose events count as missed.")
    if summary["left_out_recordings"]:
        lines.append(
            f"Left out, as the reference doesn't name them: {summary['left_out_recordings']} "
            f"recordings with {summary['left_out_events']} events."
        )
    if extra := [c for c, scores in summary["per_class"].items() if not scores["reference_events"]]:
        lines.append(
            f"Classes that the reference lacks, counted as errors: {listed(map(repr, extra), 3)}."
        )
    return lines


def rank(results: dict[str, Result], summaries: dict[str, Summary]) -> list[Summary]:
    """The best first, each with its intervals and its paired differences from the best."""
    names = sorted(results, key=lambda name: -results[name].value(RANKED_BY))
    ranked = []
    for name in names:
        own, best, keys = [results[name]], [results[names[0]]], _shown([summaries[name]])
        intervals = {key: bootstrap.estimate(own, key)[1:] for key in keys}
        behind = {key: bootstrap.difference(own, best, key)._asdict() for key in keys}
        extra = {
            "intervals": {key: list(map(_defined, ends)) for key, ends in intervals.items()},
            "minus_best": {k: {n: _defined(x) for n, x in d.items()} for k, d in behind.items()},
        }
        ranked.append({"estimate": name} | summaries[name] | extra)
    return ranked


def ranking_as_text(ranked: list[Summary], matching: Matching) -> str:
    def figure(value: float | None, low: float | None = None, high: float | None = None) -> str:
        interval = "" if low is None else f" [{low:z.3f}, {high:z.3f}]"
        return "-" if value is None else f"{value:z.3f}{interval}"

    keys = _shown(ranked)
    rows = [["Estimate", COLUMNS[RANKED_BY], "Minus the best", *(COLUMNS[k] for k in keys[1:])]]
    for place, each in enumerate(ranked):
        cells = [figure(each[key], *each["intervals"].get(key, ())) for key in keys]
        behind = figure(**each["minus_best"][RANKED_BY]) if place else ""
        rows.append([each["estimate"], cells[0], behind, *cells[1:]])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += [
        "",
        f"In brackets: 95 % intervals from {bootstrap.RESAMPLES} resamples of the recordings.",
        "A difference is paired. If its interval includes 0, the recordings don't tell them apart.",
        f"A detection is right if {matching}. Segments last {SEGMENT_S:g} s.",
    ]
    return "\n".join(lines + [f"{e['estimate']}: {n}" for e in ranked for n in _coverage(e)])


def _shown(summaries: Sequence[Summary]) -> list[str]:
    keys = list(COLUMNS)
    known = (key for key in keys[ALWAYS_SHOWN:] if any(each[key] is not None for each in summaries))
    return [*keys[:ALWAYS_SHOWN], *known]


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value
