"""A dataset in a few lines, for the screen."""

from collections import Counter
from collections.abc import Sequence

from sedflow.core.phrases import listed
from sedflow.datasets.manifest import STRONG, TRAINING_PARTS, Manifest, Recording
from sedflow.datasets.settings import TEST

CLASSES_SHOWN = 40


def summarise(manifest: Manifest) -> str:
    parts = [["", "recordings", "duration", "events"]]
    for part in (*TRAINING_PARTS, TEST):
        if recordings := manifest.part(part):
            parts.append(_row(part, recordings, manifest))
        unscored = [each for each in recordings if not manifest.knowledge(each.name).is_scored]
        if part == STRONG and unscored:
            parts.append(_row("  not scored", unscored, manifest))
        for fold in manifest.folds if part == STRONG else ():
            own = [each for each in manifest.scored(part) if each.fold == fold]
            parts.append(_row(f"  fold {fold}", own, manifest))
    counts = {
        "events": _events(manifest.part(STRONG), manifest),
        "tags": Counter(tag for tags in manifest.tags.values() for tag in tags),
        "test events": _events(manifest.part(TEST), manifest),
    }
    counts = {heading: count for heading, count in counts.items() if count}
    classes = [[f"{len(manifest.classes)} classes", *counts]]
    for label in manifest.classes[:CLASSES_SHOWN]:
        classes.append([f"  {repr(label)[1:-1]}", *(f"{c[label]:,}" for c in counts.values())])
    more = f"\n  and {len(rest)} more" if (rest := manifest.classes[CLASSES_SHOWN:]) else ""
    formats = Counter(
        f"{r.channels} channel(s) at {r.sample_rate_hz} Hz" for r in manifest.recordings
    )
    audio = listed(f"{name} ({count:,})" for name, count in formats.most_common())
    return f"{_align(parts)}\n\n{_align(classes)}{more}\n\nAudio: {audio}"


def _row(name: str, recordings: list[Recording], manifest: Manifest) -> list[str]:
    minutes = sum(each.duration_s for each in recordings) / 60
    duration = f"{minutes:.1f} min" if minutes < 120 else f"{minutes / 60:.1f} h"
    timed = recordings[0].name in manifest.events
    events = f"{_events(recordings, manifest).total():,}" if timed else ""
    return [name, f"{len(recordings):,}", duration, events]


def _events(recordings: list[Recording], manifest: Manifest) -> Counter[str]:
    return Counter(event.label for each in recordings for event in manifest.events[each.name])


def _align(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
