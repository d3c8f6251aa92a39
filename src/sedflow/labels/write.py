"""Events as a DCASE table, Raven selection tables or Audacity label tracks."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal, get_args

from sedflow.core.clock import later
from sedflow.core.errors import UserError
from sedflow.core.events import Event, EventTable
from sedflow.io.folders import AUDIO_SUFFIX
from sedflow.io.sources import Source
from sedflow.io.tsv import (
    first_cell,
    format_cell,
    format_tsv,
    quote,
    tsv_lines,
    unguard,
    write_pieces,
)

Format = Literal["dcase", "raven", "audacity"]
FORMATS: tuple[Format, ...] = get_args(Format)
Sources = Mapping[str, Source]
NO_SOURCES: Sources = {}

# With our name in them, these never replace labels that a user keeps beside the audio.
_SUFFIXES = {"raven": ".sedflow.selections.txt", "audacity": ".sedflow.txt"}
_RAVEN_HEADER = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Begin File", "Annotation", "Confidence"),
    *("Begin Path", "File Offset (s)"),
)


def write_events(
    table: EventTable,
    path: Path,
    format: Format = "dcase",
    high_hz: float = 8000,
    sources: Sources = NO_SOURCES,
) -> None:
    """Write to `path`, replacing what is there.

    Raven's boxes reach from 0 Hz up to `high_hz`, or to half of a recording's sample rate.
    """
    for file, names in output_files(list(table), path, format).items():
        pieces = _pieces({name: table[name] for name in names}, format, high_hz, sources)
        try:
            write_pieces(file or path, pieces)
        except OSError as error:
            raise UserError(f"{file}: cannot be written: {error.strerror}.") from error


def output_files(
    names: Sequence[str], path: Path | None, format: Format
) -> dict[Path | None, list[str]]:
    """The recordings whose events go in each file. None is standard output.

    Raven and Audacity get a file per recording in the folder `path`. A single recording goes
    to that very file, if `path` has a suffix or is a file already. So do all of Raven's, if
    that suffix is `.txt`.
    """
    _check_destination(len(names), path, format)
    is_file = path is None or path.is_file() or (bool(path.suffix) and not path.is_dir())
    is_ravens = format == "raven" and (not path or path.is_file() or path.suffix.lower() == ".txt")
    if format == "dcase" or (is_file and (len(names) == 1 or is_ravens)):
        return {path: list(names)}
    stems = Counter(AUDIO_SUFFIX.sub("", name).casefold() for name in names)
    files: dict[Path | None, list[str]] = {}
    for name in names:
        stem = AUDIO_SUFFIX.sub("", name)
        file = PurePosixPath((stem if stems[stem.casefold()] == 1 else name) + _SUFFIXES[format])
        if file.is_absolute() or ".." in file.parts:
            raise UserError(f"The labels of {name} would be written outside {path}.")
        if (other := files.setdefault(path and path / file, [name])) != [name]:
            raise UserError(f"{other[0]} and {name} would share {file}. Rename one of them.")
    return files


def format_events(table: EventTable, format: Format, high_hz: float, sources: Sources) -> str:
    """The text of one file. For Audacity, `table` holds one recording."""
    return "".join(_pieces(table, format, high_hz, sources))


def format_verdicts(events: Iterable[tuple[str, Event]]) -> str:
    """Each event with its recording's name, and an empty cell for a person's verdict."""
    header = ["filename", "onset", "offset", "event_label", "confidence", "verdict"]
    rows = ((name, *_times(each), each.label, _confidence(each), None) for name, each in events)
    return format_tsv(header, rows)


def _check_destination(recordings: int, path: Path | None, format: Format) -> None:
    if format == "dcase" and path is not None and path.is_dir():
        raise UserError(f"{path} is a folder. A DCASE table is one file: name that with -o.")
    if format == "audacity" and recordings > 1 and (path is None or path.is_file()):
        raise UserError(f"The {format} format has a file per recording. Name a folder with -o.")


def _pieces(table: EventTable, format: Format, high_hz: float, sources: Sources) -> Iterator[str]:
    if format == "audacity":
        return _audacity(*table.values())
    return _dcase(table, sources) if format == "dcase" else _raven(table, high_hz, sources)


def _dcase(table: EventTable, sources: Sources) -> Iterator[str]:
    header = ["filename", "onset", "offset", "event_label"]
    if any(source.start for source in sources.values()):
        header += ["confidence", "time"]
    elif any(event.confidence is not None for events in table.values() for event in events):
        header.append("confidence")

    yield format_tsv(header, [])
    # An archive may have millions of events, so only the cells that hold text are guarded.
    for name, events in table.items():
        first, start = first_cell(name), sources[name].start if sources else None
        rows = [f"{first}\t{e.onset:.6f}\t{e.offset:.6f}\t{format_cell(e.label)}" for e in events]
        further = []
        if "confidence" in header:
            further.append([_confidence(each) or "" for each in events])
        if "time" in header:
            further.append([_clock_time(start, each.onset) if start else "" for each in events])
        lines = "\n".join(map("\t".join, zip(rows, *further, strict=True)))
        yield (lines or first + "\t" * (len(header) - 1)) + "\n"


def _clock_time(start: datetime, after_s: float) -> str:
    return later(start, after_s).isoformat(timespec="milliseconds")


def _raven(table: EventTable, high_hz: float, sources: Sources) -> Iterator[str]:
    """Raven opens the files that the rows name as one sequence, through which the times run on."""

    def rows() -> Iterator[tuple[object, ...]]:
        selections, elapsed_s = count(1), 0.0
        for name, events in table.items():
            source = sources.get(name)
            top_hz = float(min(high_hz, source.sample_rate_hz / 2) if source else high_hz)
            file, path = PurePosixPath(name).name, _path(source) if source else name
            for event in events:
                yield (
                    *(next(selections), "Spectrogram 1", 1, *_times(event, elapsed_s)),
                    *(0.0, top_hz, file, event.label, _confidence(event), path, _times(event)[0]),
                )
            elapsed_s += source.duration_s if source and events else 0

    return tsv_lines(_RAVEN_HEADER, rows())


def _path(source: Source) -> str:
    return os.fsencode(source.path).decode(errors="backslashreplace")  # tables are UTF-8


def _audacity(events: list[Event]) -> Iterator[str]:
    """A label gets an apostrophe only if the reader would otherwise strip one of its own."""
    labels = ("'" * (unguard(event.label) != event.label) + event.label for event in events)
    rows = zip(map(_times, events), map(quote, labels), strict=True)
    return (f"{onset}\t{offset}\t{label}\n" for (onset, offset), label in rows)


def _times(event: Event, after_s: float = 0.0) -> tuple[str, str]:
    # Six places, so that no reader can take the fraction for thousands.
    return f"{after_s + event.onset:.6f}", f"{after_s + event.offset:.6f}"


def _confidence(event: Event) -> str | None:
    return None if event.confidence is None else f"{event.confidence:.4f}"
