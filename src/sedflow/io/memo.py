"""Facts about a user's files, each learned once and remembered until its file changes."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.core.places import CACHE
from sedflow.io.code import code_digests, name_of
from sedflow.io.files import read_json, write_json

MEMORY = CACHE / "checksums"


class Stamp(NamedTuple):
    """What tells that a file may have changed, without reading it.

    Copying can keep the size and `mtime_ns`. It can't keep `ctime_ns`, and files that change
    places as their folders are renamed still differ in their inodes.
    """

    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int


def stamp(path: str) -> Stamp | None:
    """None if there is no such file, or it is out of reach."""
    try:
        status = os.stat(path)  # noqa: PTH116  (a Path costs more than the call)
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def remembered(
    folder: Path, filenames: Sequence[str], fact: str, learn: Callable[[Path], Any]
) -> tuple[dict[str, Any], list[str]]:
    """`learn` of each file, and the problems with those where it failed, which are tried anew."""
    code = code_digests(name_of(getattr(learn, "func", learn)))
    memory = MEMORY / f"{fact}-{digest_of([str(folder.resolve()), code])}.json"
    known = read_json(memory) if memory.exists() else {}
    stamps = {name: list(stamp(f"{folder}/{name}") or ()) for name in filenames}
    stale = [name for name, now in stamps.items() if known.get(name, [None])[0] != now]
    problems = []
    if stale:
        from tqdm import tqdm

        try:
            for name in tqdm(stale, f"Reading {folder.name}", unit=" files", delay=2, leave=False):
                try:
                    known[name] = [stamps[name], learn(folder / name)]
                except (UserError, OSError) as error:
                    problems.append(str(error))
                    del stamps[name]
        finally:  # an interrupted pass over a large archive is not lost
            write_json(memory, known)
    return {name: known[name][1] for name in stamps}, problems
