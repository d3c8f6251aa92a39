"""Counts by the hour, against values worked out by hand."""

from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from sedflow.core.events import Event
from sedflow.io.sources import Source
from sedflow.reporting.counts import Counts


def counted(start, duration_s, *spans):
    counts, events = Counts(["owl"]), [Event(*span, "owl") for span in spans]
    counts.add("wood", Source(Path(), duration_s, 8000, start), events)
    return [(*row[1:3], *row[4:]) for row in counts.rows()]


def in_london(*fields):
    return datetime(*fields, tzinfo=UTC).astimezone(ZoneInfo("Europe/London"))


def test_an_event_over_midnight_counts_once_and_shares_its_seconds():
    assert counted(datetime(2026, 12, 31, 23, 59), 180, (58, 63), (60, 61.5)) == [
        ("2026-12-31", 23, 1, 2, 60, ""),
        ("2027-01-01", 0, 1, 4.5, 120, ""),
    ]


def test_a_long_recording_gives_each_hour_its_effort_even_without_calls():
    start = datetime.fromisoformat("2026-05-01T04:45+05:30")
    assert counted(start, 8100, (8099, 8100)) == [
        ("2026-05-01", 4, 0, 0, 900, "+05:30"),
        ("2026-05-01", 5, 0, 0, 3600, "+05:30"),
        ("2026-05-01", 6, 1, 1, 3600, "+05:30"),
    ]


def test_the_hour_that_comes_twice_has_two_rows():
    assert counted(in_london(2026, 10, 25, 0, 30), 6000, (10, 11), (1800, 1802), (1900, 1901)) == [
        ("2026-10-25", 1, 2, 3, 3600, "+00:00"),
        ("2026-10-25", 1, 1, 1, 1800, "+01:00"),
        ("2026-10-25", 2, 0, 0, 600, "+00:00"),
    ]


def test_the_hour_that_is_skipped_has_none():
    assert counted(in_london(2026, 3, 29, 0, 50), 1200, (700, 701)) == [
        ("2026-03-29", 0, 0, 0, 600, "+00:00"),
        ("2026-03-29", 2, 1, 1, 600, "+01:00"),
    ]


def test_a_recording_without_a_start_still_counts_for_its_site():
    assert counted(None, 5000, (4000, 4002)) == [("", None, 1, 2, 5000, "")]
