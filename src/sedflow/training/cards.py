"""Gives each training on one machine a GPU of its own."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress

from filelock import FileLock, Timeout

from sedflow.core.places import CACHE

_held: list[FileLock] = []  # until the process ends


def visible_cards() -> list[str]:
    if (named := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card for card in named.split(",") if card not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def take_a_card() -> None:
    """Hide all but one free card from this process. A cluster has already done so."""
    cards = visible_cards()
    for number, card in enumerate(cards if cards[1:] else []):
        lock = FileLock(CACHE / "locks" / "cards" / f"{socket.gethostname()}-{number}")
        with suppress(Timeout):
            lock.acquire(blocking=False)
            _held.append(lock)
            os.environ["CUDA_VISIBLE_DEVICES"] = card
            return
