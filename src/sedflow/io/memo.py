"""Facts about a user's files, each learned once and remembered until its file changes."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sedflow.core.errors import UserError
from sedflow.core.places import CACHE
from sedflow.io.files import read_json, write_json

MEMORY = CACHE / "checksums"


def remembered(
    folder: Path, filenames: Sequence[str], fact: str, learn: Callable[[Path], Any]
) -> tuple[dict[str, Any], list[str]]:
    """`learn` of each file, and the problems with those where it failed, which are tried anew."""
    key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    memory = MEMORY / f"{fact}-{key}.json"
    known = read_json(memory) if memory.exists() else {}
    stamps, problems = {}, []
    for name in filenames:
        try:
            status = os.stat(f"{folder}/{name}")  # noqa: PTH116  (a Path costs more than the call)
            stamps[name] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        except OSError as error:
            problems.append(f"{folder / name}: {error.strerror}")
    stale = [name for name, stamp in stamps.items() if known.get(name, [None])[0] != stamp]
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
