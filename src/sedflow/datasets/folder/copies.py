"""Finds the same audio under two names, also in another container or with other metadata."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path

from sedflow.datasets.manifest import Recording
from sedflow.io.audio import probe, read_blocks
from sedflow.io.memo import remembered


def audio_identities(recordings: list[Recording], folders: Mapping[str, Path]) -> dict[str, str]:
    """By name, and equal where the samples are. `folders` gives each recording's folder.

    Only files of one length and format have their start decoded, and only those that start alike
    are decoded whole.
    """
    shapes = {r.name: (r.duration_s, r.sample_rate_hz, r.channels) for r in recordings}
    alike = _alike(recordings, shapes)
    starts = _sample_digests(alike, folders, "start", blocks=1)
    alike = _alike(alike, {r.name: (shapes[r.name], starts[r.name]) for r in alike})
    return {r.name: r.checksum for r in recordings} | _sample_digests(alike, folders, "samples")


def _alike(recordings: list[Recording], keys: Mapping[str, Hashable]) -> list[Recording]:
    checksums = defaultdict(set)
    for each in recordings:
        checksums[keys[each.name]].add(each.checksum)
    return [each for each in recordings if len(checksums[keys[each.name]]) > 1]


def _sample_digests(
    recordings: list[Recording], folders: Mapping[str, Path], fact: str, blocks: int | None = None
) -> dict[str, str]:
    by_folder: dict[Path, dict[str, Recording]] = defaultdict(dict)
    for each in recordings:
        folder = folders[each.name]
        by_folder[folder][each.path.removeprefix(f"{folder}/")] = each
    digests: dict[str, str] = {}
    for folder, files in by_folder.items():
        found, _ = remembered(folder, list(files), fact, partial(_digest, blocks=blocks))
        digests |= {r.name: found.get(filename, r.checksum) for filename, r in files.items()}
    return digests


def _digest(path: Path, blocks: int | None) -> str:
    info = probe(path)
    digest = hashlib.sha256(repr(info).encode())
    for block in islice(read_blocks(path, info.sample_rate_hz, block_s=0.25), blocks):
        digest.update(block.tobytes())
    return digest.hexdigest()
