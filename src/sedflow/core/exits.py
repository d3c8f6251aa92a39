"""Ends a process with a message, and no traceback, when the user can cure the fault."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from sedflow.core.errors import UserError

CURES = {
    errno.ENOSPC: "the disk is full. Free some space, then run the same command again.",
    errno.EDQUOT: "the disk quota is used up. Free some space, then run the same command again.",
    errno.EACCES: "permission denied. Check who may read and write it.",
    errno.EPERM: "permission denied. Check who may read and write it.",
    errno.EROFS: "the file system is read-only. Write to another folder.",
}


@contextmanager
def plain_errors(heading: str = "Error") -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise SystemExit(f"{heading}: {error}") from None
    except OSError as error:
        if error.errno not in CURES:
            raise
        place = f"{error.filename}: " if error.filename else ""
        raise SystemExit(f"{heading}: {place}{CURES[error.errno]}") from None
