"""Spreads recordings over jobs, so that adding one changes a single job."""

import hashlib
from collections.abc import Iterable


def in_shards(names: Iterable[str], count: int) -> dict[int, list[str]]:
    """By shard number, from 1. Empty shards are left out."""
    shards: dict[int, list[str]] = {}
    for name in sorted(names):
        # Not a CRC, which is linear: numbered names would pile up in a few shards.
        digest = hashlib.sha256(name.encode(errors="surrogateescape")).digest()
        number = int.from_bytes(digest) % count + 1
        shards.setdefault(number, []).append(name)
    return dict(sorted(shards.items()))
