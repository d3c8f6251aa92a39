"""Which files are recordings, and what each is called."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from sedflow.core.errors import UserError

# M4A cannot be read. It is listed so that such a file is named, not passed over.
AUDIO_SUFFIX = re.compile(r"\.(wav|wave|flac|ogg|oga|opus|mp3|aiff?|m4a|w64|caf)$", re.IGNORECASE)
_OF_THE_DISK = ("lost+found", "System Volume Information", "$RECYCLE.BIN")


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _OF_THE_DISK


def find_audio(folder: Path) -> list[Path]:
    """Audio files at any depth, sorted, leaving out hidden files and folders.

    A folder that cannot be listed stands for its files, and is refused when it is opened.
    """
    found: list[Path] = []
    seen = {folder.resolve()}

    def refused(error: OSError) -> None:
        if isinstance(error, PermissionError):
            found.append(Path(error.filename))

    for parent, children, names in os.walk(folder, onerror=refused, followlinks=True):
        visible = sorted(each for each in children if not is_hidden(each))
        children.clear()
        for child in visible:
            # Linked folders are followed once, so that a loop of links ends.
            if (target := Path(parent, child).resolve()) not in seen:
                seen.add(target)
                children.append(child)
        paths = (Path(parent, name) for name in names if not is_hidden(name))
        found += (path for path in paths if AUDIO_SUFFIX.search(path.name))
    return sorted(found)


def name_recordings(given: Sequence[Path]) -> dict[str, Path]:
    """Each is known by its path below the folder given, or by its name if given as a file."""
    recordings: dict[str, Path] = {}
    for place in given:
        found = {place.name: place}
        if place.is_dir():
            found = {path.relative_to(place).as_posix(): path for path in find_audio(place)}
        if not found:
            raise UserError(f"{place} holds no audio files.")
        for name, path in found.items():
            name = os.fsencode(name).decode(errors="backslashreplace")  # tables are UTF-8
            other = recordings.setdefault(name, path)
            if other != path and other.resolve() != path.resolve():
                raise UserError(
                    f"{other} and {path} would both be called {name}. "
                    "Give a folder that holds both, or run them one at a time."
                )
    return recordings
