"""The VAD stage."""

from pathlib import Path

from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.decoding.activity import agreement, thresholds
from sedflow.decoding.settings import SegmentDecoder
from sedflow.decoding.vad import Vad
from sedflow.io.files import write_json
from sedflow.io.store import Store


def find_activity(
    decoder: SegmentDecoder, sample_rate_hz: int, manifest: Path, stores: list[Path], output: Path
) -> None:
    """Thresholds come from the other folds or, for a test set, from all the training folds."""
    dataset, curves = Manifest.load(manifest), Store(*stores)
    curve = decoder.curve(sample_rate_hz)
    vads = {}
    for fold in (None, *dataset.folds):
        training = [each for each in dataset.part(STRONG) if each.fold != fold]
        checked = [each for each in training if dataset.knowledge(each.name).checked is None]
        candidates = [
            Vad(
                curve=curve, start_above=start, stop_below=stop, max_segment_s=decoder.max_segment_s
            )
            for start, stop in thresholds(decoder, [curves[each.name] for each in training])
        ]
        vads[fold] = candidates[0]
        if candidates[1:]:
            vads[fold] = max(candidates, key=lambda vad: agreement(vad, checked, dataset, curves))
    segments = {
        each.name: vads[each.fold if each.part == STRONG else None]
        .segments(curves[each.name], each.duration_s)
        .tolist()
        for each in dataset.part(STRONG, *dataset.test_sets)
    }
    write_json(output / "segments.json", segments)
    write_json(output / "vad.json", vads[None].model_dump())
