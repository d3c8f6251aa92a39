"""Finds the recordings that share sound: copies in any format, and overlapping cuts."""

import os
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sedflow.core.errors import UserError
from sedflow.core.places import CACHE
from sedflow.datasets.folder import soundprints
from sedflow.datasets.folder.agreement import WHOLE, TrackPrint, shared_span
from sedflow.datasets.folder.candidates import Candidate, find_candidates
from sedflow.datasets.folder.soundprints import (
    ANCHOR,
    Soundprint,
    print_name,
    soundprint,
    ticks_per_s,
)
from sedflow.datasets.manifest import Recording
from sedflow.io.files import atomic, checksum
from sedflow.io.memo import Stamp, stamp

MEMORY = CACHE / "soundprints"
MAX_THREADS = 4
PAIR = attrgetter("first", "second")
Stamps = Mapping[str, Stamp | None]  # by path


class Overlap(NamedTuple):
    first: Recording
    second: Recording
    first_start_s: float
    second_start_s: float
    seconds: float

    @property
    def is_copy(self) -> bool:
        return self.seconds >= WHOLE * max(self.first.duration_s, self.second.duration_s)


def find_overlaps(
    recordings: list[Recording], stamps: Stamps | None = None
) -> tuple[list[Overlap], dict[Recording, str]]:
    """Also the problem with each recording that can't be decoded.

    Of several exact copies, only the first is listed with the recordings that they overlap.
    `stamps` are from before the checksums were taken. They spare reading each whole file again.
    """
    folder = MEMORY / checksum(Path(soundprints.__file__))[:12]  # other code makes other prints
    problems = _remember(recordings, folder, stamps or {})
    # Longest first, so that a long recording is loaded once for all the clips cut from it.
    readable = sorted(
        set(recordings) - set(problems), key=lambda r: (-r.duration_s, r.checksum, r.name)
    )
    exact = defaultdict(list)
    for each in readable:
        with (folder / print_name(each)).open("rb") as file:
            if identity := file.readline().strip():
                exact[identity].append(each)
    overlaps = [
        Overlap(first, copy, 0, 0, first.duration_s)
        for first, *copies in exact.values()
        for copy in copies
    ]
    return overlaps + _search([first for first, *_ in exact.values()], folder), problems


def _search(recordings: list[Recording], folder: Path) -> list[Overlap]:
    @lru_cache(16)
    def track(index: int, number: int) -> TrackPrint:
        recording = recordings[index]
        anchors, levels_db, _ = _load(folder / print_name(recording))
        ticks = round(recording.duration_s * ticks_per_s(recording))
        return TrackPrint(anchors[anchors["track"] == number], levels_db[:, number], ticks)

    def verified(candidate: Candidate) -> Overlap | None:
        first, second, first_track, second_track, offset = candidate
        span = shared_span(track(first, first_track), track(second, second_track), offset)
        if not span:
            return None
        ticks = span[0], span[0] - offset, span[1] - span[0]
        seconds = (each / ticks_per_s(recordings[first]) for each in ticks)
        return Overlap(recordings[first], recordings[second], *seconds)

    if not recordings[1:]:
        return []
    candidates = find_candidates(
        (_load(folder / print_name(r)).anchors for r in recordings), folder
    )
    # A stable sort, so the likeliest candidate for a pair is still tried first.
    candidates.sort(key=PAIR)
    found = (next(filter(None, map(verified, each)), None) for _, each in groupby(candidates, PAIR))
    return list(filter(None, found))


def _remember(recordings: list[Recording], folder: Path, stamps: Stamps) -> dict[Recording, str]:
    """Saves the soundprints that `folder` lacks, by checksum, and returns the problems."""
    known = set(os.listdir(folder)) if folder.exists() else set()  # noqa: PTH208
    new = [each for each in recordings if print_name(each) not in known]
    if not new:
        return {}
    from tqdm import tqdm

    checksum_now = cache(lambda path: checksum(Path(path)))  # a file may have many excerpts

    def learn(recording: Recording) -> str:
        try:
            made = soundprint(recording)
            is_untouched = (before := stamps.get(recording.path)) and before == stamp(
                recording.path
            )
            if not is_untouched and checksum_now(recording.path) != recording.checksum:
                raise UserError(f"{recording.path} changed while it was read. Run again.")
        except UserError as error:
            return str(error)
        _save(made, folder / print_name(recording))
        return ""

    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        results = pool.map(learn, new)
        shown = tqdm(results, "Looking for copies", len(new), unit=" files", delay=2, leave=False)
        return {each: problem for each, problem in zip(new, shown, strict=True) if problem}


def _save(made: Soundprint, path: Path) -> None:
    """Two lines of text, and then the arrays."""
    with atomic(path) as partial, partial.open("wb") as file:
        file.write(f"{made.identity}\n{' '.join(map(str, made.levels_db.shape))}\n".encode())
        file.write(made.levels_db.tobytes() + made.anchors.tobytes())


def _load(path: Path) -> Soundprint:
    identity, shape, data = path.read_bytes().split(b"\n", 2)
    levels_db = np.ndarray(tuple(map(int, shape.split())), np.int8, data)
    anchors = np.frombuffer(data, ANCHOR, offset=levels_db.size)
    return Soundprint(anchors, levels_db, identity.decode())
