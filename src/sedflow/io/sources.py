"""What a table of detections says of each recording, beside its events."""

import io
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sedflow.core.clock import Clock
from sedflow.core.phrases import listed
from sedflow.io.audio import probe
from sedflow.io.audio.chunks import metadata_chunks
from sedflow.io.audio.track import ByteRange

HEAD_BYTES = 16_384  # a comment lies in these, also after a conversion to FLAC
BWF_DATE_AND_TIME = slice(320, 338)
_GUANO = re.compile(rb"^\s*Timestamp\s*:\s*(\d{4}-\d\d-\d\d[T ]\d\d:[\d:.+Z-]+)", re.MULTILINE)
_AUDIOMOTH = re.compile(
    rb"Recorded at ([\d:.]+) (\d\d)/(\d\d)/(\d{4}) (?:\(UTC(?:([+-])(\d+)(?::(\d+))?)?\) )?"
    rb"(?:by AudioMoth|during deployment)"
)
_BWF = re.compile(rb"(\d{4}).(\d\d).(\d\d)(\d\d).(\d\d).(\d\d)")


class Source(NamedTuple):
    path: Path
    duration_s: float
    sample_rate_hz: int
    start: datetime | None = None


def describe(path: Path) -> Source:
    """The start is the one in the file's metadata, with a time zone only if that gives one."""
    duration_s, sample_rate_hz, _ = probe(path)
    with io.FileIO(path) as file:
        data = ByteRange(file, 0, path.stat().st_size)
        chunks, head = metadata_chunks(data), data.read_at(0, HEAD_BYTES)
    stamps = (
        _guano(chunks.get(b"guan", b"")),
        _audiomoth(head + chunks.get(b"LIST", b"")),
        _bwf(chunks.get(b"bext", b"")),
    )
    for stamp in filter(None, stamps):
        with suppress(ValueError):  # such as the zeros of a clock that was never set
            start = datetime.fromisoformat(stamp.decode())
            return Source(path.absolute(), duration_s, sample_rate_hz, start)
    return Source(path.absolute(), duration_s, sample_rate_hz)


def with_starts(sources: dict[str, Source], clock: Clock) -> dict[str, Source]:
    return {n: each._replace(start=clock.start(n, each.start)) for n, each in sources.items()}


def untimed(sources: dict[str, Source], is_expected: bool) -> str:
    """A sentence on the recordings without a start, if others have one or one is expected."""
    names = [name for name, each in sources.items() if not each.start]
    if not names or (len(names) == len(sources) and not is_expected):
        return ""
    return (
        f"No clock time for {len(names):,} of {len(sources):,} recordings ({listed(names, 3)}): "
        "neither metadata nor name gives one, or it falls in the hour in which the clocks change."
    )


def _guano(chunk: bytes) -> bytes | None:
    return match[1] if (match := _GUANO.search(chunk)) else None


def _audiomoth(text: bytes) -> bytes | None:
    if not (match := _AUDIOMOTH.search(text)):
        return None
    time, day, month, year, sign, hours, minutes = match.groups()
    zone = b"%s%02d:%02d" % (sign or b"+", int(hours or 0), int(minutes or 0))
    return b"%s-%s-%sT%s%s" % (year, month, day, time, zone * (b"(UTC" in match[0]))


def _bwf(chunk: bytes) -> bytes | None:
    match = _BWF.fullmatch(chunk[BWF_DATE_AND_TIME])
    return b"%s-%s-%sT%s:%s:%s" % match.groups() if match else None
