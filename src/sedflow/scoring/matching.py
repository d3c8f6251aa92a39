"""Event-based counts.

sed_eval's `evaluate` tests every reference against every detection. Here its collar tests and
its matching see only the pairs whose onsets are near, which gives the same counts in linear time.
Cutting a recording at its pauses would not: a run of back-to-back events has none.
"""

import sys
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator

from sedflow.core.errors import UserError
from sedflow.core.events import OFFSET_FRACTION, Event, Matching
from sedflow.scoring.library import EventBasedMetrics, bipartite_match
from sedflow.scoring.results import Tally

MAX_NEAR_ONSETS = 1000  # detections that start within one reference's collar
MAX_OVERLAPS = 5_000_000  # pairs of a reference and a detection, in one recording
_NO_FILENAMES = "Does the table lack filenames?"


def count_events(references: list[Event], detections: list[Event], matching: Matching) -> Tally:
    """For one recording. The order of the events doesn't matter."""
    references, detections = (
        sorted(events, key=lambda event: event[:3]) for events in (references, detections)
    )
    fitting = _fitting(references, detections, matching)
    matched = _match(references, detections, fitting)
    return Tally(
        hits=Counter(references[reference].label for reference in matched),
        references=Counter(event.label for event in references),
        detections=Counter(event.label for event in detections),
        substitutions=_substitutions(fitting, matched),
    )


def _match(
    references: list[Event], detections: list[Event], fitting: list[list[int]]
) -> dict[int, int]:
    """Pair as many references as possible with a fitting detection of their class."""
    graph: dict[int, list[int]] = {}
    for reference, candidates in enumerate(fitting):
        for detection in candidates:
            if detections[detection].label == references[reference].label:
                graph.setdefault(detection, []).append(reference)
    # The matching recurses along a chain of overlapping collars, which may span the recording.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), len(graph) + 1000))
    return bipartite_match(graph)


def _fitting(
    references: list[Event], detections: list[Event], matching: Matching
) -> list[list[int]]:
    """For each reference, the detections of any class whose times fit it."""
    if matching.match == "overlap":
        return list(_overlapping(references, detections))
    onsets = [event.onset for event in detections]
    times = [event._asdict() for event in detections]
    collar_s = matching.collar_s
    reach_s = collar_s + 1e-6  # so that rounding is sed_eval's to decide

    def fits(reference: dict[str, float], detection: dict[str, float]) -> bool:
        return EventBasedMetrics.validate_onset(reference, detection, collar_s) and (
            matching.match == "onset"
            or EventBasedMetrics.validate_offset(reference, detection, collar_s, OFFSET_FRACTION)
        )

    fitting = []
    for event in references:
        near = range(
            bisect_left(onsets, event.onset - reach_s), bisect_right(onsets, event.onset + reach_s)
        )
        if len(near) > MAX_NEAR_ONSETS:
            raise UserError(
                f"{len(near):,} detections start within {collar_s:g} s of {event.onset:g} s in one "
                f"recording, and the limit is {MAX_NEAR_ONSETS:,}. {_NO_FILENAMES}"
            )
        reference = event._asdict()
        fitting.append([index for index in near if fits(reference, times[index])])
    return fitting


def _overlapping(references: list[Event], detections: list[Event]) -> Iterator[list[int]]:
    """Events that only touch don't overlap, unless one of them is a point."""
    onsets = [event.onset for event in detections]
    running: list[int] = []  # the detections that started earlier, and have not ended
    started = pairs = 0
    for event in references:
        earlier, started = started, bisect_left(onsets, event.onset)
        running += range(earlier, started)
        running = [index for index in running if detections[index].offset >= event.onset]
        near = [*running, *range(started, bisect_right(onsets, event.offset))]
        if (pairs := pairs + len(near)) > MAX_OVERLAPS:
            raise UserError(
                f"Over {MAX_OVERLAPS:,} pairs of events overlap in one recording. {_NO_FILENAMES}"
            )
        yield [index for index in near if not _only_touch(event, detections[index])]


def _only_touch(first: Event, second: Event) -> bool:
    have_length = first.offset > first.onset and second.offset > second.onset
    return have_length and (first.offset == second.onset or second.offset == first.onset)


def _substitutions(fitting: list[list[int]], matched: dict[int, int]) -> int:
    """Each missed reference in turn takes the first detection left over that fits it."""
    taken = set(matched.values())
    for reference, candidates in enumerate(fitting):
        if reference not in matched:
            taken.update([index for index in candidates if index not in taken][:1])
    return len(taken) - len(matched)
