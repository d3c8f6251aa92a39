"""An archive's events and its effort, by site, date and hour."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sedflow.core.clock import hours
from sedflow.core.events import Event
from sedflow.io.sources import Source

HEADER = (
    *("site", "date", "hour", "class"),
    *("events", "seconds_of_sound", "seconds_recorded", "utc_offset"),
)


class Hour(NamedTuple):
    """Without a clock time, only the site is known. The offset tells a repeated hour apart."""

    site: str
    date: str = ""
    hour: int = -1
    utc_offset: str = ""

    @classmethod
    def of(cls, site: str, time: datetime) -> "Hour":
        text = time.isoformat(timespec="seconds")
        return cls(site, text[:10], time.hour, text[19:])


@dataclass(slots=True)
class Tally:
    """Of one hour at one site. Only the classes that were heard have entries."""

    recorded_s: float = 0.0
    events: dict[str, int] = field(default_factory=dict)
    sound_s: dict[str, float] = field(default_factory=dict)


class Counts:
    """An event counts in the hour of its onset. Its seconds go to the hours in which they lie."""

    def __init__(self, classes: list[str]) -> None:
        self.classes = classes
        self.by_hour: dict[Hour, Tally] = defaultdict(Tally)

    def add(self, site: str, source: Source, events: list[Event]) -> None:
        pieces = list(hours(source.start, source.duration_s)) if source.start else []
        keys = [Hour.of(site, time) for time, _ in pieces] or [Hour(site)]
        tallies = [self.by_hour[key] for key in keys]
        edges_s = [0.0, *(end_s for _, end_s in pieces[:-1]), source.duration_s]
        for number, tally in enumerate(tallies):
            tally.recorded_s += edges_s[number + 1] - edges_s[number]
        for onset, offset, label, _ in events:
            first = bisect_right(edges_s, onset, 1, len(keys)) - 1
            counted = tallies[first].events
            counted[label] = counted.get(label, 0) + 1
            for number in range(first, bisect_right(edges_s, offset, 1, len(keys))):
                inside_s = min(offset, edges_s[number + 1]) - max(onset, edges_s[number])
                sound_s = tallies[number].sound_s
                sound_s[label] = sound_s.get(label, 0.0) + inside_s

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Every class in every hour that has audio, so that a zero means a true absence."""
        for key in sorted(self.by_hour):
            tally = self.by_hour[key]
            when = key.site, key.date, key.hour if key.date else None
            effort = round(tally.recorded_s, 3), key.utc_offset
            for label in self.classes:
                sound_s = round(tally.sound_s.get(label, 0.0), 3)
                yield *when, label, tally.events.get(label, 0), sound_s, *effort
