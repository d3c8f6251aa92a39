"""An archive's events and its effort, by site, date and hour."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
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


class Counts:
    """An event counts in the hour of its onset. Its seconds go to the hours in which they lie."""

    def __init__(self, classes: list[str]) -> None:
        self.classes = classes
        self.recorded_s: dict[Hour, float] = defaultdict(float)
        self.events: dict[tuple[Hour, str], int] = defaultdict(int)
        self.sound_s: dict[tuple[Hour, str], float] = defaultdict(float)

    def add(self, site: str, source: Source, events: list[Event]) -> None:
        pieces = list(hours(source.start, source.duration_s)) if source.start else []
        keys = [Hour.of(site, time) for time, _ in pieces] or [Hour(site)]
        edges_s = [0.0, *(end_s for _, end_s in pieces[:-1]), source.duration_s]
        for number, key in enumerate(keys):
            self.recorded_s[key] += edges_s[number + 1] - edges_s[number]
        for onset, offset, label, _ in events:
            first = bisect_right(edges_s, onset, hi=len(keys)) - 1
            self.events[keys[first], label] += 1
            for number in range(first, bisect_right(edges_s, offset, hi=len(keys))):
                inside_s = min(offset, edges_s[number + 1]) - max(onset, edges_s[number])
                self.sound_s[keys[number], label] += inside_s

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Every class in every hour that has audio, so that a zero means a true absence."""
        for key, recorded_s in sorted(self.recorded_s.items()):
            when = key.site, key.date, key.hour if key.date else None
            effort = round(recorded_s, 3), key.utc_offset
            for label in self.classes:
                sound_s = round(self.sound_s.get((key, label), 0.0), 3)
                yield *when, label, self.events.get((key, label), 0), sound_s, *effort
