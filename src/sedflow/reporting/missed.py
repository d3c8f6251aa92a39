"""Confident detections that have no label, from networks that never trained on their audio."""

from pathlib import Path

from sedflow.core.candidates import confidence
from sedflow.core.events import Event
from sedflow.core.spans import union, within
from sedflow.datasets.manifest import Manifest, by_file
from sedflow.io.events import load_events

CONFIDENT = 0.5


def possibly_missed(manifest: Manifest, decoded: Path) -> list[tuple[str, Event]]:
    """Each with the name of its file, the most confident first."""
    unlabelled = {}
    for name, events in load_events(decoded / "events.json").items():
        sure = manifest.knowledge(name).scored(e for e in events if confidence(e) >= CONFIDENT)
        labelled = {
            label: union(each for each in manifest.events[name] if each.label == label)
            for label in {each.label for each in sure}
        }
        unlabelled[name] = [each for each in sure if not within(labelled[each.label], *each[:2])]
    pairs = [(name, event) for name, events in by_file(unlabelled).items() for event in events]
    return sorted(pairs, key=lambda pair: -confidence(pair[1]))
