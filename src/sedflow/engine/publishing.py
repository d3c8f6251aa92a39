"""Copies results from the cache to the folder where users look, and never destroys their files.

A record in that folder holds the edition that is there, and the checksums of what was copied.
"""

import itertools
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from sedflow.core.digests import digest_of
from sedflow.core.places import CACHE
from sedflow.io.files import atomic, checksum, read_json, write_json

RECORD = ".published.json"
RETIRED = CACHE / "retired"
SNAKEMAKES_MARK = ".snakemake_timestamp"  # in a folder that a user's rule has read


def checksums(source: Path) -> dict[str, str]:
    """Of a file, or of the visible files in a folder, by relative path."""
    files = [source] if source.is_file() else sorted(source.rglob("[!.]*"))
    return {f.relative_to(source).as_posix(): checksum(f) for f in files if f.is_file()}


def is_published(folder: Path, edition: str) -> bool:
    record = _record(folder)
    return record["edition"] == edition and all(
        _checksum(folder / name) in sums for name, sums in record["files"].items()
    )


def publish(sources: dict[str, Path], folder: Path, edition: str) -> None:
    """`sources` are files and folders, by the path that each gets below `folder`."""
    origins, new = {}, {}
    for place, source in sources.items():
        for name, digest in checksums(source).items():
            path = Path(place, name).as_posix()
            origins[path], new[path] = source / name, [digest]
    record = _record(folder)
    ours = record.get("kept", {}) | record["files"]  # version 0.1 listed old detectors apart
    # Recorded first, so that after a kill every file is still known to be ours.
    either = {name: ours.get(name, []) + new.get(name, []) for name in ours | new}
    write_json(folder / RECORD, {"edition": None, "files": either})
    # Ours are files. A folder is of a review or a calibration that a user is writing there.
    for partial in list(filter(Path.is_file, folder.rglob(".partial-*"))):
        partial.unlink()
    for name in ours.keys() - new.keys():
        if Path(name).name == "detector.json":
            _retire((folder / name).parent)

    for name, sums in either.items():
        path, present = folder / name, _checksum(folder / name)
        if present is not None and present not in sums:
            _set_aside(path)
        if name not in new:
            path.unlink(missing_ok=True)
        elif present not in new[name]:
            with atomic(path) as partial:
                shutil.copyfile(origins[name], partial)
    emptied = {parent for name in either.keys() - new.keys() for parent in Path(name).parents}
    for parent in sorted(emptied - {Path()}, reverse=True):
        with suppress(OSError):
            (folder / parent / SNAKEMAKES_MARK).unlink(missing_ok=True)
            (folder / parent).rmdir()
    write_json(folder / RECORD, {"edition": edition, "files": new})


def _record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    return read_json(path) if path.exists() else {"edition": None, "files": {}}


def _checksum(path: Path) -> str | None:
    return checksum(path) if path.is_file() else None


def _retire(detector: Path) -> None:
    """Keep a copy of a detector that has left its experiment, as it may have taken days."""
    if (detector / "detector.json").is_file():
        place = RETIRED / f"{detector.name}-{digest_of(checksums(detector))}"
        if not place.exists():
            with atomic(place) as partial:
                shutil.copytree(detector, partial)
        print(f"The detector {detector} is no longer made. It is now {place}.", file=sys.stderr)


def _set_aside(path: Path) -> None:
    places = (path.with_stem(f"{path.stem}.yours-{number}") for number in itertools.count(1))
    place = path.rename(next(place for place in places if not place.exists()))
    print(f"{path} is not as sedflow wrote it, so it is kept as {place.name}.", file=sys.stderr)
