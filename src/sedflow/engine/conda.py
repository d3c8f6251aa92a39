"""Lets a conda environment import sedflow, and nothing else that is installed beside it."""

from sedflow.bundle import PACKAGE
from sedflow.core.places import CACHE

LINKED_PACKAGE = CACHE / "python" / "sedflow"


def link_package() -> None:
    if LINKED_PACKAGE.resolve() != PACKAGE:
        LINKED_PACKAGE.parent.mkdir(parents=True, exist_ok=True)
        LINKED_PACKAGE.unlink(missing_ok=True)
        LINKED_PACKAGE.symlink_to(PACKAGE)
