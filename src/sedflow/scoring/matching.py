"""Event-based counts.

sed_eval's `evaluate` tests every reference against every detection. Here its collar tests and
its matching see only the pairs whose onsets are near, which gives the same counts in linear time.
Cutting a recording at its pauses would not: a run of back-to-back events has none.
"""

import sys
from bisect import bisect_left, bisect_right
from collections import Counter

from sedflow.core.errors import UserError
from sedflow.core.events import COLLAR_S, OFFSET_FRACTION, Event
from sedflow.scoring.library import EventBasedMetrics, bipartite_match
from sedflow.scoring.results import Tally

MAX_NEAR_ONSETS = 1000  # detections that start within one reference's collar
_REACH_S = COLLAR_S + 1e-6  # so that rounding is sed_eval's to decide


def count_events(references: list[Event], detections: list[Event]) -> Tally:
    """For one recording. The order of the events doesn't matter."""
    references, detections = (
        sorted(events, key=lambda event: event[:3]) for events in (references, detections)
    )
    fitting = _fitting(references, detections)
    graph: dict[int, list[int]] = {}
    for reference, candidates in enumerate(fitting):
        for detection in candidates:
            if detections[detection].label == references[reference].label:
                graph.setdefault(detection, []).append(reference)
    # The matching recurses along a chain of overlapping collars, which may span the recording.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), len(graph) + 1000))
    matching = bipartite_match(graph)
    return Tally(
        hits=Counter(references[reference].label for reference in matching),
        references=Counter(event.label for event in references),
        detections=Counter(event.label for event in detections),
        substitutions=_substitutions(fitting, matching),
    )


def _fitting(references: list[Event], detections: list[Event]) -> list[list[int]]:
    """For each reference, the detections of any class that are within its collars."""
    onsets = [event.onset for event in detections]
    times = [event._asdict() for event in detections]
    fitting = []
    for event in references:
        near = range(
            bisect_left(onsets, event.onset - _REACH_S),
            bisect_right(onsets, event.onset + _REACH_S),
        )
        if len(near) > MAX_NEAR_ONSETS:
            raise UserError(
                f"{len(near):,} detections start within {COLLAR_S} s of {event.onset:g} s in one "
                f"recording, and the limit is {MAX_NEAR_ONSETS:,}. Does the table lack filenames?"
            )
        reference = event._asdict()
        fitting.append(
            [
                index
                for index in near
                if EventBasedMetrics.validate_onset(reference, times[index], COLLAR_S)
                and EventBasedMetrics.validate_offset(
                    reference, times[index], COLLAR_S, OFFSET_FRACTION
                )
            ]
        )
    return fitting


def _substitutions(fitting: list[list[int]], matching: dict[int, int]) -> int:
    """Each missed reference in turn takes the first detection left over that fits it."""
    taken = set(matching.values())
    for reference, candidates in enumerate(fitting):
        if reference not in matching:
            taken.update([index for index in candidates if index not in taken][:1])
    return len(taken) - len(matching)
