"""What the page's charts show. Each is limited, so that no study makes a huge page."""

import csv
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sedflow.reporting.charts import Axis, Curve, Plot
from sedflow.reporting.scoreboard import Entry
from sedflow.scoring.results import Result

MAX_SYSTEMS = 6
MAX_CLASSES = 16
MAX_DATASETS = 4
MAX_CONFUSED_SYSTEMS = 2
MAX_TRAINED_SYSTEMS = 12
MAX_NETWORKS = 10  # in one plot

_SHARES = [0.0, 0.25, 0.5, 0.75, 1.0]


class Confusions(NamedTuple):
    """Segments by reference class (rows) and detected class. The last of each is "none"."""

    title: str
    classes: list[str]
    counts: list[list[float]]
    shares: list[list[float]]  # of the row


def confusions(group: list[Entry]) -> list[Confusions]:
    found = []
    for entry in group[:MAX_CONFUSED_SYSTEMS]:
        for dataset, result in _first_seed(entry).items():
            labels = _commonest(result)
            kept = [*map(result.classes.index, labels), -1]
            counts = np.array(result.confusions)
            shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
            matrices = (each[np.ix_(kept, kept)].tolist() for each in (counts, shares))
            found.append(Confusions(_within(entry.system, dataset, entry), labels, *matrices))
    return found


def precision_recall(group: list[Entry]) -> list[Plot]:
    """A plot for each class, with a curve for each of the leading systems."""
    leaders = [_first_seed(entry) for entry in group[:MAX_SYSTEMS]]
    plots = []
    for dataset, best in leaders[0].items():
        for label in _commonest(best):
            curves = [
                Curve(group[colour].system, colour, curve.recall, curve.precision)
                for colour, results in enumerate(leaders)
                if (curve := results[dataset].curves.get(label))
            ]
            if curves:
                axes = Axis("Recall", _SHARES), Axis("Precision", _SHARES)
                plots.append(Plot(_within(label, dataset, group[0]), *axes, curves))
    return plots


def training(entries: list[Entry]) -> list[Plot]:
    """A plot for each system and dataset, leaving out networks that are already shown."""
    seen: set[Path] = set()
    plots = []
    for whole in entries:
        for dataset, entry in whole.by("dataset").items():
            files = [
                f for job in entry.outcomes[0].trained for f in sorted(job.glob("*/curve.tsv"))
            ]
            fresh = [file for file in files if file not in seen][:MAX_NETWORKS]
            seen.update(files)
            if curves := [curve for file in fresh for curve in _losses(file)]:
                x = Axis.over("Epoch", (x for curve in curves for x in curve.x), least_step=1)
                y = Axis.over("Loss", (y for curve in curves for y in curve.y))
                plots.append(Plot(_within(entry.system, dataset, whole), x, y, curves))
            if scores := [curve for file in fresh for curve in _column(file, "held_out_f1", 1)]:
                y = Axis("Frame F1 on the held-out fold", _SHARES)
                plots.append(Plot(_within(entry.system, dataset, whole), x, y, scores))
            if len(plots) >= MAX_TRAINED_SYSTEMS:
                return plots
    return plots


def by_threshold(entry: Entry) -> list[Plot]:
    """A plot for each class, of the precision and the recall of its events."""
    plots = []
    for dataset, result in _first_seed(entry).items():
        for label in filter(result.by_threshold.get, _commonest(result)):
            rows = result.by_threshold[label]
            x = [row.threshold for row in rows]
            curves = [
                Curve("Precision", 0, x, [row.precision for row in rows]),
                Curve("Recall", 1, x, [row.recall for row in rows]),
            ]
            axes = Axis("Threshold", _SHARES), Axis("Share", _SHARES)
            plots.append(Plot(_within(label, dataset, entry), *axes, curves))
    return plots


def _column(file: Path, column: str, colour: int) -> list[Curve]:
    with file.open(encoding="utf-8", newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    epochs, values = ([float(row.get(key) or "nan") for row in rows] for key in ("epoch", column))
    return [Curve(file.parent.name, colour, epochs, values)] * any(map(math.isfinite, values))


def _losses(file: Path) -> list[Curve]:
    curves = _column(file, "loss", 0) + _column(file, "stop_loss", 1)
    if curves[1:]:
        epochs = curves[0].x
        best = len(epochs) - 1 - int(np.nanargmin(curves[1].y[::-1]))  # of equals, the last
        label = f"{file.parent.name}, epoch {epochs[best]:g}"
        curves.insert(0, Curve(label, 1, [epochs[best]], [curves[1].y[best]]))
    return curves


def _first_seed(entry: Entry) -> dict[str, Result]:
    datasets = list(entry.by("dataset").items())[:MAX_DATASETS]
    return {name: each.results[0] for name, each in datasets}


def _commonest(result: Result) -> list[str]:
    references = result.totals("segment").references[0]
    return sorted(result.classes[i] for i in np.argsort(-references, kind="stable")[:MAX_CLASSES])


def _within(title: str, dataset: str, entry: Entry) -> str:
    return f"{title} ({dataset})" if len(entry.by("dataset")) > 1 else title
