"""Fits the thresholds of a VAD to the training recordings."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sedflow.datasets.manifest import Manifest, Recording
from sedflow.decoding.matching import active_seconds, f1
from sedflow.decoding.settings import SegmentDecoder
from sedflow.decoding.vad import Vad
from sedflow.io.files import read_json
from sedflow.io.store import Store


def thresholds(decoder: SegmentDecoder, curves: list[np.ndarray]) -> list[tuple[float, float]]:
    """The (start, stop) pairs to choose from, in the units of the curves."""
    if decoder.vad == "sohn":
        return [(decoder.threshold, decoder.threshold)]
    mean, variance = _moments(curves)
    rms, spread = _moments(np.exp(each / 2) for each in curves)
    readings = {
        "log-deviation": (mean + variance**0.5, mean - variance**0.5),
        "rms-variance": (2 * math.log(rms + spread), 2 * math.log(max(rms - spread, 1e-30))),
    }
    return [
        pair for name, pair in readings.items() if decoder.energy_spread in (name, "from-labels")
    ]


def _moments(curves: Iterable[np.ndarray]) -> tuple[float, float]:
    sums = [
        (len(each), each.sum(dtype=float), np.square(each, dtype=float).sum()) for each in curves
    ]
    _, mean, square = (totals := np.sum(sums, axis=0)) / totals[0]
    return mean, max(0.0, square - mean**2)


def agreement(vad: Vad, recordings: list[Recording], dataset: Manifest, curves: Store) -> float:
    """The F1 of activity of any class, on the paper's segments of one second."""
    counts = np.zeros(3)
    for each in recordings:
        labelled = np.reshape([event[:2] for event in dataset.events[each.name]], (-1, 2))
        found = vad.segments(curves[each.name], each.duration_s)
        true, detected = (active_seconds(x, math.ceil(each.duration_s)) for x in (labelled, found))
        counts += (true & detected).sum(), true.sum(), detected.sum()
    return float(f1(*counts))


def load_segments(activity: Path | None) -> dict[str, np.ndarray]:
    found = read_json(activity / "segments.json") if activity else {}
    return {name: np.reshape(segments, (-1, 2)) for name, segments in found.items()}
