"""What is in a user's files. Each is read once, and then remembered until it changes."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sedflow.core.errors import UserError
from sedflow.core.phrases import listed
from sedflow.datasets.manifest import Recording
from sedflow.datasets.settings import MAX_RECORDINGS
from sedflow.io.audio import check_samples, notes_on, probe
from sedflow.io.files import checksum
from sedflow.io.folders import Listing, walk
from sedflow.io.memo import remembered

MAX_FILES = 4 * MAX_RECORDINGS


def index_audio(
    folder: Path, part: str, filenames: Iterable[str] | None = None
) -> tuple[list[Recording], list[str]]:
    """The readable recordings, in order, and a problem for each of the others."""
    names = list_audio(folder) if filenames is None else list(filenames)
    contents, problems = remembered(folder, names, "contents", _inspect)
    checksums, more_problems = remembered(folder, list(contents), "checksum", checksum)
    recordings = [
        Recording(part, name, f"{folder}/{name}", digest, *contents[name]["info"])
        for name, digest in checksums.items()
    ]
    return recordings, problems + more_problems


def audio_notes(folder: Path, filenames: Iterable[str]) -> list[str]:
    """A sentence for each flaw of a readable recording, such as a header with a wrong length."""
    contents, _ = remembered(folder, list(filenames), "contents", _inspect)
    return [f"{folder / name} {note}" for name in contents for note in contents[name]["notes"]]


def fingerprint(path: Path, filenames: Sequence[str] | None = None) -> str:
    """The identity of a file's content, or of a folder's: of `filenames`, or else of all."""
    if not path.exists():
        raise UserError(f"{path} does not exist: check the path in config.yaml")
    if path.is_dir():
        names = list_files(path) if filenames is None else filenames
        content: Any = remembered(path, names, "checksum", checksum)
    else:
        checksums, problems = remembered(path.parent, [path.name], "checksum", checksum)
        content = [*checksums.values(), *problems]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def list_audio(folder: Path) -> list[str]:
    names = _list(folder).audio()
    if len(names) > MAX_RECORDINGS:
        raise UserError(f"{folder} holds over {MAX_RECORDINGS:,} recordings: use a part of it")
    return names


def list_files(folder: Path) -> list[str]:
    """Sorted paths below `folder`, less hidden files and the results of a study inside it."""
    return _list(folder).files


def passed_over(folder: Path) -> list[str]:
    """What `list_audio` leaves out."""
    return _list(folder).passed_over()


def _list(folder: Path) -> Listing:
    listing = walk(folder, MAX_FILES)
    if causes := [f"{folder / name}: {cause}" for name, cause in listing.unlistable.items()]:
        raise UserError(f"cannot list {listed(causes)}")
    return listing


def _inspect(path: Path) -> dict[str, Any]:
    check_samples(path)
    return {"info": probe(path), "notes": notes_on(path)}
