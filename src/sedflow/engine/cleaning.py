"""Removes what killed runs left behind, and the files of jobs that nothing uses."""

import shutil
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from sedflow.core.digests import DIGEST_LENGTH
from sedflow.core.places import CACHE
from sedflow.engine.cache import Slot


def sweep_partial_files() -> None:
    for partial in CACHE.glob(f"*/.partial-*{'[0-9a-f]' * DIGEST_LENGTH}"):
        slot = Slot(partial.parent.name, partial.name.removeprefix(".partial-"))
        _unless_running(slot, _remove_partial)


def clean(unused: list[Slot]) -> None:
    free_before = shutil.disk_usage(CACHE).free
    for slot in unused:
        _unless_running(slot, _remove)
    freed_mb = max(0, shutil.disk_usage(CACHE).free - free_before) / 1e6
    print(f"Removed the files of {len(unused)} unused jobs, which freed {freed_mb:,.0f} MB.")


def _unless_running(slot: Slot, action: Callable[[Slot], None]) -> None:
    """A job may have outlived the run that started it."""
    with suppress(Timeout), FileLock(slot.lock, blocking=False):
        action(slot)


def _remove_partial(slot: Slot) -> None:
    shutil.rmtree(slot.partial, ignore_errors=True)


def _remove(slot: Slot) -> None:
    _remove_partial(slot)
    if slot.output.exists():
        slot.output.rename(slot.partial)  # so that half of it is never taken for a result
    for folder in (slot.partial, slot.progress):
        shutil.rmtree(folder, ignore_errors=True)
    for file in (slot.log, slot.spec, slot.lock):
        file.unlink(missing_ok=True)
