"""The decoding stage."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sedflow.core.blocks import windows
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.datasets.splits import Split
from sedflow.decoding.activity import load_segments
from sedflow.decoding.decoders import BLOCK_FRAMES, FrameRule, Scores, SegmentRule
from sedflow.decoding.fitting import fit_rule
from sedflow.decoding.settings import Decoder
from sedflow.io.events import save_candidates
from sedflow.io.store import Store, write_store


def decode(
    decoder: Decoder,
    manifest: Path,
    scores: Path,
    part: str,
    activity: Path | None,
    tuning: Path | None,
    output: Path,
) -> None:
    """Save the events, and the smoothed scores that threshold-free metrics are taken from."""
    dataset, store, segments = Manifest.load(manifest), Store(scores), load_segments(activity)
    recordings = {each: each.fold if part == STRONG else None for each in dataset.scored(part)}
    heads, classes = store.about["heads"], store.about["classes"]
    rules = {
        fold: fit_rule(decoder, dataset, Split(fold=fold), store.grid, heads, activity, tuning)
        for fold in set(recordings.values())
    }
    found = {
        each.name: rules[fold].candidates(
            Scores(store.blocks(each.name), store.grid, heads, classes, each.duration_s),
            segments.get(each.name),
        )
        for each, fold in recordings.items()
    }
    save_candidates(output, found)
    smoothed = (
        (each.name, _where_scored(_smoothed(store, each.name, rules[fold]), each, dataset, store))
        for each, fold in recordings.items()
    )
    write_store(output / "scores", smoothed, store.grid, classes=classes)


def _where_scored(
    blocks: Iterator[np.ndarray], recording: Recording, dataset: Manifest, store: Store
) -> Iterator[np.ndarray]:
    """Frames that nobody checked get 0, so that they count as no detection at any threshold."""
    position, known = 0, dataset.knowledge(recording.name)
    for block in blocks:
        grid = TimeGrid(store.grid.hop_s, store.grid.start_s + position * store.grid.hop_s)
        yield block * known.scored_frames(grid, dataset.classes, len(block))
        position += len(block)


def _smoothed(store: Store, name: str, rule: SegmentRule | FrameRule) -> Iterator[np.ndarray]:
    if isinstance(rule, SegmentRule):
        yield from (block[:, store.about["heads"].index("frames")] for block in store.blocks(name))
        return
    from scipy.ndimage import median_filter  # slow to import, and most of a paper's jobs need none

    sizes = [each.median_frames | 1 for each in rule.classes]
    for window, part in windows(store.blocks(name), BLOCK_FRAMES, 2 * max(sizes)):
        heads = dict(zip(store.about["heads"], window.transpose(1, 0, 2), strict=True))
        columns = []
        for column, (each, size) in enumerate(zip(rule.classes, sizes, strict=True)):
            padded = np.pad(each.own_scores(heads, column), size, "symmetric")
            columns.append(median_filter(padded, size)[size:-size])
        yield np.stack(columns, axis=1)[part]
