"""Spreads recordings over jobs, so that adding one changes a single job."""

import zlib
from collections.abc import Iterable


def in_shards(names: Iterable[str], count: int) -> dict[int, list[str]]:
    """By shard number, from 1. Empty shards are left out."""
    shards: dict[int, list[str]] = {}
    for name in sorted(names):
        number = zlib.crc32(name.encode(errors="surrogateescape")) % count + 1
        shards.setdefault(number, []).append(name)
    return dict(sorted(shards.items()))
