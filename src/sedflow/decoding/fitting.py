"""Turns a decoder's settings into the fitted decoder of one split."""

from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import Manifest
from sedflow.datasets.splits import Split
from sedflow.decoding.decoders import ClassRule, FrameRule, SegmentRule
from sedflow.decoding.edges import has_edge_heads
from sedflow.decoding.settings import Decoder, SegmentDecoder, ThresholdDecoder, TunedDecoder
from sedflow.io.files import read_json

SHORTEST_MEDIAN_FRAMES, LONGEST_MEDIAN_FRAMES = 3, 41
UNTUNED_ONSET_THRESHOLD = 0.4


def fit_rule(
    decoder: Decoder,
    manifest: Manifest,
    split: Split,
    grid: TimeGrid,
    heads: list[str],
    activity: Path | None,
    tuning: Path | None,
) -> SegmentRule | FrameRule:
    if isinstance(decoder, SegmentDecoder):
        assert activity
        return SegmentRule(vad=read_json(activity / "vad.json"))
    if isinstance(decoder, TunedDecoder):
        if tuning:
            return FrameRule(**read_json(tuning / f"{split.name}.json"))
        return _untuned(manifest, split, grid, has_edge_heads(heads))
    shared = decoder.model_dump(exclude={"kind", "median_frames"})
    lengths = _median_frames(decoder, manifest, split, grid)
    return FrameRule(classes=[ClassRule(median_frames=each, **shared) for each in lengths])


def _untuned(manifest: Manifest, split: Split, grid: TimeGrid, has_edges: bool) -> FrameRule:
    """For a dataset in which nothing is labelled in full, so that nothing can be tuned."""
    has_lengths = any(manifest.events.get(each.name) for each in split.allowed(manifest))
    decoder = ThresholdDecoder(median_frames="from-labels" if has_lengths else 5)
    onset_threshold = UNTUNED_ONSET_THRESHOLD if has_edges else None
    return FrameRule(
        classes=[
            ClassRule(median_frames=each, onset_threshold=onset_threshold, refine_edges=has_edges)
            for each in _median_frames(decoder, manifest, split, grid)
        ]
    )


def _median_frames(
    decoder: ThresholdDecoder, manifest: Manifest, split: Split, grid: TimeGrid
) -> list[int]:
    given = decoder.median_frames
    if isinstance(given, int):
        return [given] * len(manifest.classes)
    if isinstance(given, dict):
        if set(given) != set(manifest.classes):
            raise UserError(
                f"`median_frames` must name exactly these classes: {', '.join(manifest.classes)}."
            )
        return [given[label] for label in manifest.classes]
    lengths_s = manifest.median_lengths_s(split.allowed(manifest))
    thirds = (grid.frames_in(lengths_s.get(label, 0) / 3) | 1 for label in manifest.classes)
    return [min(max(each, SHORTEST_MEDIAN_FRAMES), LONGEST_MEDIAN_FRAMES) for each in thirds]
