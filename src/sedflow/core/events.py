"""The event table that every stage shares."""

from typing import Literal, NamedTuple

COLLAR_S, OFFSET_FRACTION = 0.2, 0.2
MIN_COLLAR_S, MAX_COLLAR_S = 0.0001, 3600
Match = Literal["collar", "onset", "overlap"]


class Matching(NamedTuple):
    """When a detection of the right class counts as right. Matching is always one to one.

    With "collar", its onset must be within the collar, and its offset within the larger of the
    collar and OFFSET_FRACTION of the event's length. With "onset", only the onset counts. With
    "overlap", any overlap is enough.
    """

    match: Match = "collar"
    collar_s: float = COLLAR_S

    def __str__(self) -> str:
        collar = f"{self.collar_s * 1000:g} ms" if self.collar_s < 1 else f"{self.collar_s:g} s"
        offset = f"the larger of that and {OFFSET_FRACTION * 100:g} % of its length"
        return {
            "collar": f"its onset is within {collar}, and its offset within {offset}",
            "onset": f"its onset is within {collar}",
            "overlap": "it overlaps an event of its class",
        }[self.match]


USUAL_MATCHING = Matching()  # that of DCASE task 4


class Event(NamedTuple):
    """Times are in seconds. Only a detected event has a confidence."""

    onset: float
    offset: float
    label: str
    confidence: float | None = None


def cut_out(events: list[Event], start_s: float, end_s: float) -> list[Event]:
    """The parts of the events in a stretch of their recording, timed from its start."""
    return [
        Event(max(onset, start_s) - start_s, min(offset, end_s) - start_s, label, confidence)
        for onset, offset, label, confidence in events
        if onset < end_s and (offset > start_s or onset == start_s)
    ]


# By recording. An empty list is a recording known to have no events.
EventTable = dict[str, list[Event]]
