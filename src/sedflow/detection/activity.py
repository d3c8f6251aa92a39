"""The VAD stage."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.detection.matching import active_seconds, f1
from sedflow.detection.settings import SegmentDecoder
from sedflow.detection.vad import Vad
from sedflow.files import read_json, write_json
from sedflow.store import Store


def find_activity(
    decoder: SegmentDecoder, sample_rate_hz: int, manifest: Path, stores: list[Path], output: Path
) -> None:
    """Thresholds come from the other folds or, for a test set, from all the training folds."""
    dataset, curves = Manifest.load(manifest), Store(*stores)
    curve = decoder.curve(sample_rate_hz)
    vads = {}
    for fold in (None, *dataset.folds):
        training = [each for each in dataset.part(STRONG) if each.fold != fold]
        candidates = [
            Vad(
                curve=curve, start_above=start, stop_below=stop, max_segment_s=decoder.max_segment_s
            )
            for start, stop in thresholds(decoder, [curves[each.name] for each in training])
        ]
        vads[fold] = candidates[0]
        if candidates[1:]:
            vads[fold] = max(candidates, key=lambda vad: _agreement(vad, training, dataset, curves))
    segments = {
        each.name: vads[each.fold if each.part == STRONG else None]
        .segments(curves[each.name], each.duration_s)
        .tolist()
        for each in dataset.part(STRONG, *dataset.test_sets)
    }
    write_json(output / "segments.json", segments)
    write_json(output / "vad.json", vads[None].model_dump())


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


def _agreement(vad: Vad, recordings: list[Recording], dataset: Manifest, curves: Store) -> float:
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
