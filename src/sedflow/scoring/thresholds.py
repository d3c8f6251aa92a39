"""Each class's right and detected events against the threshold on their confidence."""

from collections import Counter

from sedflow.core.candidates import confidence
from sedflow.core.events import EventTable, Matching
from sedflow.scoring.matching import count_events
from sedflow.scoring.results import AtThreshold

THRESHOLDS = [step / 20 for step in range(1, 20)]


def count_by_threshold(
    reference: EventTable, candidates: EventTable, matching: Matching
) -> dict[str, list[AtThreshold]]:
    references = Counter(event.label for events in reference.values() for event in events)
    hits = {threshold: Counter[str]() for threshold in THRESHOLDS}
    detections = {threshold: Counter[str]() for threshold in THRESHOLDS}
    for name, true in reference.items():
        kept, tally = candidates[name], None
        for threshold in THRESHOLDS:
            fewer = [event for event in kept if confidence(event) >= threshold]
            if not tally or len(fewer) < len(kept):
                kept, tally = fewer, count_events(true, fewer, matching)
            hits[threshold].update(tally.hits)
            detections[threshold].update(tally.detections)
    return {
        label: [AtThreshold(t, hits[t][label], count, detections[t][label]) for t in THRESHOLDS]
        for label, count in sorted(references.items())
    }
