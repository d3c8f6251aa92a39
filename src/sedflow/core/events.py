"""The event table that every stage shares."""

from typing import NamedTuple

# A detection hits an event if its onset is within the collar, and its offset within the larger of
# the collar and this fraction of the event's length.
COLLAR_S, OFFSET_FRACTION = 0.2, 0.2


class Event(NamedTuple):
    """Times are in seconds. Only a detected event has a confidence."""

    onset: float
    offset: float
    label: str
    confidence: float | None = None


# By recording. An empty list is a recording known to have no events.
EventTable = dict[str, list[Event]]
