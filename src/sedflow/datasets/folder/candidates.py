"""Finds recordings that may share sound, without comparing every pair.

Anchors are sorted by their codes, once from each 16-bit word on, and compared with the next few.
The sorting is done in shards on disk, so memory does not grow with the amount of audio.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from sedflow.core.blocks import overlapping
from sedflow.datasets.folder.soundprints import ANCHOR, code_distances

SHARD_ROWS = 1 << 19
WORDS = 8  # in a code
NEIGHBOURS = 3  # in each sorted order, which an anchor is compared with
MAX_DISTANCE = 26  # bits, between two codes that give a vote
OFFSET_STEP = 4  # ticks: votes are counted for offsets rounded to this
MAX_PARTNERS = 32  # a pair is dropped if each of the two has this many with more votes
MAX_OFFSETS = 4  # for one pair

_ROW = np.dtype([*ANCHOR.descr, ("recording", "<i4")], align=True)


class Candidate(NamedTuple):
    """The second recording may start `offset` ticks after the first. Both are indices."""

    first: int
    second: int
    first_track: int
    second_track: int
    offset: int


def find_candidates(anchors: Iterable[np.ndarray], scratch: Path) -> list[Candidate]:
    """Likeliest first. `anchors` are each recording's in turn. Temporary files go in `scratch`."""
    votes: Counter[tuple[int, ...]] = Counter()
    with TemporaryDirectory(dir=scratch) as folder:
        everything = Path(folder, "all")
        with everything.open("wb") as file:
            for rows in overlapping(_rows(anchors), SHARD_ROWS, SHARD_ROWS):
                file.write(rows.data)
        for word in range(WORDS):
            for shard in _shards(everything, word):
                votes.update(_votes(shard, word))
    chosen = []
    of_pair: Counter[tuple[int, ...]] = Counter()
    partners: Counter[int] = Counter()
    for key in sorted(votes, key=lambda key: (-votes[key], key)):
        pair = key[:2]
        if not of_pair[pair]:
            if min(partners[pair[0]], partners[pair[1]]) >= MAX_PARTNERS:
                continue
            partners.update(pair)
        of_pair[pair] += 1
        if of_pair[pair] <= MAX_OFFSETS:
            chosen.append(Candidate(*key))
    return chosen


def _rows(anchors: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    for index, its_anchors in enumerate(anchors):
        rows = np.zeros(len(its_anchors), _ROW)
        rows["recording"] = index
        for name in ANCHOR.names or ():
            rows[name] = its_anchors[name]
        yield rows


def _word(rows: np.ndarray, word: int) -> np.ndarray:
    return rows["code"].view("<u2")[:, word % WORDS].astype(np.uint64)


def _shards(everything: Path, word: int) -> Iterator[np.ndarray]:
    """Rows that are equal in this word are in the same shard."""
    count = 1 + everything.stat().st_size // (SHARD_ROWS * _ROW.itemsize)
    paths = [everything.with_name(str(number)) for number in range(count)]
    with everything.open("rb") as file:
        while len(rows := np.fromfile(file, _ROW, SHARD_ROWS)):
            shards = (_word(rows, word) % count).astype(np.uint16)
            ends = np.cumsum(np.bincount(shards, minlength=count))
            parts = np.split(rows.take(np.argsort(shards, kind="stable")), ends[:-1])
            for path, part in zip(paths, parts, strict=True):
                with path.open("ab") as shard:
                    shard.write(part.data)
    for path in filter(Path.exists, paths):
        yield np.fromfile(path, _ROW)
        path.unlink()


def _votes(rows: np.ndarray, word: int) -> Iterator[tuple[int, ...]]:
    """The fields of a candidate, once for each pair of anchors that suggests it."""
    # Equal codes are shuffled, so that each of many copies meets all the others.
    shuffle = np.random.default_rng(word).integers(1 << 16, size=len(rows), dtype=np.uint64)
    band = rows["band"].astype(np.uint64)
    keys = band << 48 | _word(rows, word) << 32 | _word(rows, word + 1) << 16 | shuffle
    rows = rows.take(np.argsort(keys))
    for gap in range(1, NEIGHBOURS + 1):
        near = np.flatnonzero(code_distances(rows[:-gap], rows[gap:]) <= MAX_DISTANCE)
        one, other = rows["recording"][near], rows["recording"][near + gap]
        near, swap = near[one != other], (one > other)[one != other]
        first, second = rows.take(near + gap * swap), rows.take(near + gap * ~swap)
        offset = (first["tick"] - second["tick"] + OFFSET_STEP // 2) // OFFSET_STEP * OFFSET_STEP
        columns = first["recording"], second["recording"], first["track"], second["track"], offset
        yield from zip(*(column.tolist() for column in columns), strict=True)
