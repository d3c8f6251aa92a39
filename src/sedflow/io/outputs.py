"""Writes into a user's folders, replacing only what sedflow wrote there and nobody has edited.

Each output's checksum is recorded in a hidden folder beside it, so the record moves with the
outputs, and runs that write different files need no lock. A lost record only keeps a file.
"""

import errno
import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.io.files import checksum, write_text

RECORDS = ".sedflow-checksums"
SPARE_SUFFIX = ".new"


class Outputs:
    """The files of one run. `diverted` maps each that was kept to where its new content went."""

    def __init__(self) -> None:
        self.diverted: dict[Path, Path] = {}

    def write(self, path: Path, text: str) -> None:
        with self.building(path) as partial:
            partial.write_text(text, encoding="utf-8", newline="")

    @contextmanager
    def building(self, path: Path) -> Iterator[Path]:
        """Yield a path to write at. Its place is chosen last, so an edit made meanwhile is safe."""
        partial = path.with_name(f".partial-{uuid.uuid4().hex[:12]}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                yield partial
                self._place(partial, path)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):  # every other file would fail too
                raise
            raise UserError(f"{path} cannot be written: {error.strerror}.") from error

    def _place(self, partial: Path, path: Path) -> None:
        new = checksum(partial)
        for number in count():
            place = _spare(path, number) if number else path
            old = _checksum_of(place)
            if is_replaceable(place, old):
                # While the file is replaced both checksums count, in case the run is killed.
                _record(place, new, old)
                partial.replace(place)
                if old:
                    _record(place, new)
                break
            if old == new:
                break
        if number:
            self.diverted[path] = place
        else:
            _remove_spare(_spare(path, 1))


def is_replaceable(path: Path, digest: str | None = None) -> bool:
    """Whether nothing would be lost: there is no file, an unedited output, or a placeholder."""
    if not os.path.lexists(path):
        return True
    recorded = _recorded(path)
    if (digest or _checksum_of(path)) in recorded:
        return True
    # `mktemp` leaves an empty file. But so does a user who deletes all of an output's events.
    was_an_output = bool(recorded) or ".sedflow." in path.name
    return not was_an_output and path.is_file() and not path.stat().st_size


def _spare(path: Path, number: int) -> Path:
    return path.with_name(f"{path.name}{SPARE_SUFFIX}{number if number > 1 else ''}")


def _remove_spare(spare: Path) -> None:
    """An earlier run's spare is out of date once the output itself is written."""
    if (digest := _checksum_of(spare)) and digest in _recorded(spare):
        spare.unlink(missing_ok=True)
        _record_path(spare).unlink(missing_ok=True)


def _checksum_of(path: Path) -> str | None:
    with suppress(OSError):
        return checksum(path) if path.is_file() else None
    return None


def _record_path(path: Path) -> Path:
    return path.parent / RECORDS / hashlib.sha256(os.fsencode(path.name)).hexdigest()[:20]


def _recorded(path: Path) -> list[str]:
    with suppress(OSError):
        return _record_path(path).read_text(encoding="utf-8", errors="replace").split()
    return []


def _record(path: Path, *digests: str | None) -> None:
    with suppress(OSError):  # as where another user made the hidden folder
        write_text(_record_path(path), "".join(f"{each}\n" for each in digests if each))
