"""When a recording began. Neither a time zone nor the order of day and month is ever guessed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

HOUR_S = 3600
LIKELY_YEARS = range(1900, 2200)
_FIELDS = {"Y": r"\d{4}"} | dict.fromkeys("ymdHMS", r"\d\d") | {"j": r"\d{3}"}
_FIELDS |= {"b": "[A-Za-z]{3}", "f": r"\d{1,6}", "z": r"Z|[+-]\d\d:?\d\d"}
# As AudioMoth and Song Meter name their files, such as SMU01_20260412_053000.wav.
_RECORDER_NAME = re.compile(r"(?<!\d)((?:19[7-9]|20\d)\d{5})[_$T](\d{6})(?!\d)[^/]*$")
_OFFSET = re.compile(r"(?:UTC)?([+-])([01]?\d)(?::?([0-5]\d))?")


class Clock:
    """`pattern` finds the time in a path, in the codes of `strptime`. `zone` is that of the
    recorders' clocks where a file names none, and all times are then given in it."""

    def __init__(self, pattern: str | None = None, zone: str | None = None) -> None:
        self.pattern, self.zone = pattern, read_zone(zone) if zone else None

    def start(self, name: str, stamped: datetime | None) -> datetime | None:
        """`stamped` is the start in the file's metadata, which only the user's pattern outranks."""
        named = _by_pattern(name, self.pattern) if self.pattern else None
        if stamped and named and not named.tzinfo and named == stamped.replace(tzinfo=None):
            named = stamped  # which may know the zone
        start = named or stamped or (None if self.pattern else _by_recorders_name(name))
        if not start or start.year not in LIKELY_YEARS:
            return None
        if not self.zone:
            return start
        if start.tzinfo:
            return start.astimezone(self.zone)
        first, second = (start.replace(tzinfo=self.zone, fold=fold) for fold in (0, 1))
        # When the clocks change, an hour comes twice or not at all.
        return first if first.utcoffset() == second.utcoffset() else None


def later(start: datetime, seconds: float) -> datetime:
    """The clock's time after so many seconds have really passed."""
    if not start.tzinfo:
        return start + timedelta(seconds=seconds)
    return (start.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(start.tzinfo)


def hours(start: datetime, duration_s: float) -> Iterator[tuple[datetime, float]]:
    """Cut a recording at each full hour: the time at which each piece begins, and its end in s."""
    at_s = 0.0
    while at_s < duration_s - 1e-6:
        now = later(start, at_s)
        at_s = min(duration_s, at_s + HOUR_S - 60 * now.minute - now.second - now.microsecond / 1e6)
        yield now, at_s


def read_zone(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(name.upper()):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-length if offset[1] == "-" else length)
    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is no time zone, such as UTC+1 or Europe/London") from None


@cache
def read_pattern(pattern: str) -> re.Pattern[str]:
    codes = re.findall("%(.?)", pattern)
    has_day = "j" in codes or ("d" in codes and bool({"m", "b"} & set(codes)))
    is_whole = has_day and "H" in codes and bool({"Y", "y"} & set(codes))
    if not is_whole or len(codes) != len(_FIELDS.keys() & codes):
        raise ValueError(
            f"{pattern!r} must give the date and the hour, as %d-%m-%Y_%H%M%S does. Use each of "
            f"these codes at most once: {' '.join('%' + code for code in _FIELDS)}"
        )
    search = re.sub("%(.)", lambda code: f"(?:{_FIELDS[code[1]]})", re.escape(pattern))
    return re.compile(rf"(?<!\d){search}")


def _by_pattern(name: str, pattern: str) -> datetime | None:
    if found := read_pattern(pattern).findall(name):
        with suppress(ValueError):
            return datetime.strptime(found[-1], pattern)
    return None


def _by_recorders_name(name: str) -> datetime | None:
    if match := _RECORDER_NAME.search(name):
        with suppress(ValueError):
            return datetime.fromisoformat(f"{match[1]}T{match[2]}")
    return None
