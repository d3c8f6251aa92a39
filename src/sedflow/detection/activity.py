"""The VAD stage."""

from pathlib import Path

import numpy as np

from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.detection.settings import SegmentDecoder
from sedflow.detection.vad import Vad
from sedflow.files import read_json, write_json
from sedflow.store import Store


def find_activity(
    decoder: SegmentDecoder, sample_rate_hz: int, manifest: Path, stores: list[Path], output: Path
) -> None:
    """Thresholds come from the other folds or, for a test set, from all the training folds."""
    dataset, curves = Manifest.load(manifest), Store(*stores)
    strong = dataset.part(STRONG)
    vads = {
        fold: Vad.fit(
            decoder, sample_rate_hz, (curves[each.name] for each in strong if each.fold != fold)
        )
        for fold in (None, *dataset.folds)
    }
    segments = {
        each.name: vads[each.fold if each.part == STRONG else None]
        .segments(curves[each.name], each.duration_s)
        .tolist()
        for each in dataset.part(STRONG, *dataset.test_sets)
    }
    write_json(output / "segments.json", segments)
    write_json(output / "vad.json", vads[None].model_dump())


def load_segments(activity: Path | None) -> dict[str, np.ndarray]:
    found = read_json(activity / "segments.json") if activity else {}
    return {name: np.reshape(segments, (-1, 2)) for name, segments in found.items()}
