"""The event table that every stage shares."""

from pathlib import Path
from typing import NamedTuple

from sedflow.files import read_json, write_json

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


def save_events(path: Path, table: EventTable) -> None:
    write_json(path, table)


def load_events(path: Path) -> EventTable:
    return {name: [Event(*row) for row in rows] for name, rows in read_json(path).items()}
