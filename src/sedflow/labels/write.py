"""Events as a DCASE table, Raven selection tables or Audacity label tracks."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, get_args

from sedflow.core.errors import UserError
from sedflow.core.events import Event, EventTable
from sedflow.io.files import write_text
from sedflow.io.folders import AUDIO_SUFFIX
from sedflow.io.tsv import format_tsv, quote, unguard

Format = Literal["dcase", "raven", "audacity"]
FORMATS: tuple[Format, ...] = get_args(Format)

# With our name in them, these never replace labels that a user keeps beside the audio.
_SUFFIXES = {"raven": ".sedflow.selections.txt", "audacity": ".sedflow.txt"}
_RAVEN_HEADER = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Begin File", "Annotation", "Confidence"),
)


def write_events(
    table: EventTable, path: Path | None, format: Format = "dcase", high_hz: float = 8000
) -> None:
    """Write to `path`, or to standard output, replacing what is there.

    Raven's boxes reach from 0 Hz up to `high_hz`.
    """
    for file, names in output_files(list(table), path, format).items():
        _emit(file, format_events({name: table[name] for name in names}, format, high_hz))


def output_files(
    names: Sequence[str], path: Path | None, format: Format
) -> dict[Path | None, list[str]]:
    """The recordings whose events go in each file. None is standard output.

    Raven and Audacity get a file per recording in the folder `path`. A single recording goes
    to that very file, if `path` has a suffix or is a file already.
    """
    _check_destination(len(names), path, format)
    is_file = path is None or path.is_file() or (bool(path.suffix) and not path.is_dir())
    if format == "dcase" or (len(names) == 1 and is_file):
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


def format_events(table: EventTable, format: Format, high_hz: float) -> str:
    """The text of one file. For Raven and Audacity, `table` holds one recording."""
    if format == "dcase":
        return _dcase(table)
    ((name, events),) = table.items()
    return _raven(name, events, high_hz) if format == "raven" else _audacity(events)


def _check_destination(recordings: int, path: Path | None, format: Format) -> None:
    if format == "dcase" and path is not None and path.is_dir():
        raise UserError(f"{path} is a folder. A DCASE table is one file: name that with -o.")
    if format != "dcase" and recordings > 1 and (path is None or path.is_file()):
        raise UserError(f"The {format} format has a file per recording. Name a folder with -o.")


def _emit(path: Path | None, text: str) -> None:
    if path is None:
        sys.stdout.write(text)
        return
    try:
        write_text(path, text)
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}.") from error


def _dcase(table: EventTable) -> str:
    header = ["filename", "onset", "offset", "event_label"]
    if any(event.confidence is not None for events in table.values() for event in events):
        header.append("confidence")
    rows: list[tuple[object, ...]] = []
    for name, events in table.items():
        rows += [(name, *_times(event), event.label, _confidence(event)) for event in events]
        if not events:
            rows.append((name, None, None, None, None))
    return format_tsv(header, (row[: len(header)] for row in rows))


def _raven(name: str, events: list[Event], high_hz: float) -> str:
    fixed = (0.0, float(high_hz), PurePosixPath(name).name)
    rows = (
        (selection, "Spectrogram 1", 1, *_times(event), *fixed, event.label, _confidence(event))
        for selection, event in enumerate(events, 1)
    )
    return format_tsv(_RAVEN_HEADER, rows)


def _audacity(events: list[Event]) -> str:
    """A label gets an apostrophe only if the reader would otherwise strip one of its own."""
    labels = ("'" * (unguard(event.label) != event.label) + event.label for event in events)
    rows = zip(map(_times, events), map(quote, labels), strict=True)
    return "".join(f"{onset}\t{offset}\t{label}\n" for (onset, offset), label in rows)


def _times(event: Event) -> tuple[str, str]:
    # Six places, so that no reader can take the fraction for thousands.
    return f"{event.onset:.6f}", f"{event.offset:.6f}"


def _confidence(event: Event) -> str | None:
    return None if event.confidence is None else f"{event.confidence:.4f}"
