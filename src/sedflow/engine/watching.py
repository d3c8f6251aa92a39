"""Notices when what a job is made from changes between its planning and its end.

Its result would otherwise be cached under the digest of what was there before.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sedflow.bundle import PACKAGE
from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.core.phrases import listed
from sedflow.core.places import CACHE
from sedflow.io.code import code_digests
from sedflow.io.folders import walk
from sedflow.io.memo import stamp

AGAIN = "changed during this run, so nothing was kept of this job. Run the same command again."


def states(paths: Iterable[Path | str]) -> dict[str, str]:
    """A digest of each file's stamp, or of those of the recordings in a folder."""
    users = (path for path in map(str, paths) if not path.startswith(f"{CACHE}/"))
    return {path: digest_of(_stamps(path)) for path in users}


def _stamps(path: str) -> Any:
    if not Path(path).is_dir():
        return stamp(path)
    return [(name, stamp(f"{path}/{name}")) for name in walk(Path(path)).audio()]


def require_same_files(planned: dict[str, str]) -> None:
    if changed := [path for path, state in states(planned).items() if state != planned[path]]:
        raise UserError(f"{listed(changed)} {AGAIN}")


def source_times(files: Iterable[str]) -> list[int | None]:
    """When each file of the package was last changed, which is cheaper to ask than its digest."""
    return [(each := stamp(f"{PACKAGE.parent}/{file}")) and each.ctime_ns for file in files]


def require_same_code(roots: list[str], planned: dict[str, str], times: list[int | None]) -> None:
    if source_times(planned) != times and code_digests(*roots) != planned:
        raise UserError(f"sedflow's code {AGAIN}")
