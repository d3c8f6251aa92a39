"""Decides whether two recordings hold the same sound where they would overlap."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sedflow.datasets.folder.soundprints import (
    BANDS_HZ,
    FRAME,
    OCTAVES_HZ,
    REACH,
    TICKS_PER_S,
    code_distances,
)

MAX_DISTANCE = 36  # bits, between the codes of matching anchors
MAX_JITTER = 5  # ticks, between them
MIN_SHARE = 0.5  # of a band's anchors that must match
MAX_LAPSE = 0.15  # the share of its anchors that may be far from any match
MIN_MATCHES = 4  # in one such band or, between whole copies, in all of them together
WHOLE = 0.9  # recordings that share this much of each are copies, and not just overlapping
# Where the rest differs, a stretch counts if it is this long and all bands agree, or one does.
SHORT_STRETCH, LONG_STRETCH = 2 * TICKS_PER_S, 10 * TICKS_PER_S
MAX_GAP = TICKS_PER_S // 2  # between the matches of one stretch
LOUD_DB = 8  # a sound stands this far above its octave's usual level
MAX_LOST = 0.1  # the share of loud frames that a copy may lack
# Levels that are averaged over so many frames are unrelated if each varies by more than SWELL_DB,
# and their difference holds this share of their variance. A compressed copy stays under that.
SWELL_FRAMES, FEWEST_SWELL_STEPS, SWELL_DB, MAX_UNEXPLAINED = 5, 8, 2.0, 0.6

Span = tuple[int, int]  # in ticks of the first recording


class TrackPrint(NamedTuple):
    """One track of a soundprint."""

    anchors: np.ndarray
    levels_db: np.ndarray  # (frames, octaves)
    ticks: int


class _BandMatches(NamedTuple):
    """The ticks of a band's anchors: those that match, and the others of either recording."""

    band: int
    matched: np.ndarray
    unmatched: tuple[np.ndarray, np.ndarray]


def shared_span(first: TrackPrint, second: TrackPrint, offset: int) -> Span | None:
    """Where they are the same, if the second starts `offset` ticks after the first.

    Cuts of one recording agree wherever both have sound. Recordings that share only a beep, a
    song or a mixed-in clip don't.
    """
    overlap = max(0, offset), min(first.ticks, offset + second.ticks)
    ours, theirs = _between(first.anchors, overlap, 0), _between(second.anchors, overlap, offset)
    bands = [
        _match(band, ours[ours["band"] == band], theirs[theirs["band"] == band], offset)
        for band in np.intersect1d(ours["band"], theirs["band"])
    ]
    is_whole = overlap[1] - overlap[0] >= WHOLE * max(first.ticks, second.ticks)
    margin = 0 if is_whole else REACH  # near a cut, a code covers sound that only one of them has
    for span, bands_needed in _spans(overlap, bands):
        agreeing = [each for each in bands if _agrees(each, span, margin)]
        if len(agreeing) < bands_needed:
            continue
        counts = [len(each.matched) for each in agreeing]
        is_enough = (sum(counts) if is_whole else max(counts)) >= MIN_MATCHES
        if is_enough and not _loud_sounds_differ(first, second, offset, span, agreeing):
            return span
    return None


def _between(anchors: np.ndarray, span: Span, offset: int) -> np.ndarray:
    ends = np.array(span, anchors["tick"].dtype) - offset
    return anchors[slice(*np.searchsorted(anchors["tick"], ends))]


def _match(band: int, ours: np.ndarray, theirs: np.ndarray, offset: int) -> _BandMatches:
    our_ticks, their_ticks = ours["tick"], theirs["tick"] + offset
    nearest = np.searchsorted(their_ticks, our_ticks - MAX_JITTER).clip(max=len(theirs) - 1)
    is_near = np.abs(their_ticks[nearest] - our_ticks) <= MAX_JITTER
    matches = is_near & (code_distances(ours, theirs[nearest]) <= MAX_DISTANCE)
    # In digital silence beside a sound, the transform itself leaves a peak at a frame's edge.
    ours_missed, theirs_missed = (
        ticks[(ticks + 2) % FRAME >= 4]
        for ticks in (our_ticks[~matches], np.delete(theirs["tick"], nearest[matches]))
    )
    unmatched = ours_missed, theirs_missed + offset
    return _BandMatches(band, our_ticks[matches], unmatched)


def _spans(overlap: Span, bands: list[_BandMatches]) -> Iterator[tuple[Span, int]]:
    """All of the overlap, then its longest stretch of matches, and how many bands must agree."""
    yield overlap, 1
    if any(len(each.matched) for each in bands):
        ticks = np.sort(np.concatenate([each.matched for each in bands]))
        longest = max(np.split(ticks, np.flatnonzero(np.diff(ticks) > MAX_GAP) + 1), key=len)
        start, stop = int(longest[0]), int(longest[-1])
        if stop - start >= SHORT_STRETCH:
            yield (start, stop), 1 if stop - start >= LONG_STRETCH else len(bands)


def _agrees(band: _BandMatches, span: Span, margin: int) -> bool:
    matched = _within(band.matched, *span)
    missed = max((_within(t, span[0] + margin, span[1] - margin) for t in band.unmatched), key=len)
    count = len(matched) + len(missed)
    if len(matched) < max(1, MIN_SHARE * count):
        return False
    lapses = np.searchsorted(matched, missed - REACH) == np.searchsorted(matched, missed + REACH)
    return bool(lapses.sum() <= MAX_LAPSE * count)


def _within(ticks: np.ndarray, start: int, stop: int) -> np.ndarray:
    return ticks[(ticks >= start) & (ticks <= stop)]


def _loud_sounds_differ(
    first: TrackPrint, second: TrackPrint, offset: int, span: Span, agreeing: list[_BandMatches]
) -> bool:
    """As where different events were mixed into one background, or shaped from one noise."""
    frames = np.arange(span[0] // FRAME + 2, span[1] // FRAME - 2)
    matched = np.isin(frames, np.concatenate([each.matched for each in agreeing]) // FRAME)
    if not matched.any():
        return False
    octaves = min(first.levels_db.shape[1], second.levels_db.shape[1])
    around = frames + np.array([[-1], [0], [1]])
    ours = first.levels_db[around, :octaves].astype(np.int16)
    theirs = second.levels_db[around - round(offset / FRAME), :octaves].astype(np.int16)
    gain_db = np.median((ours.max(axis=0) - theirs.max(axis=0))[matched], axis=0)
    lost = _lost(ours[1], theirs.max(axis=0) + gain_db)
    added = _lost(theirs[1], ours.max(axis=0) - gain_db)
    # A copy may have lost what lies above the highest band that it is known to have kept.
    kept = OCTAVES_HZ[1 : octaves + 1] <= BANDS_HZ[agreeing[-1].band] + TICKS_PER_S
    return bool((lost.any() and added.any()) or (lost | added)[kept].any()) or _swell_apart(
        ours[1], theirs[1], kept
    )


def _swell_apart(ours_db: np.ndarray, theirs_db: np.ndarray, kept: np.ndarray) -> bool:
    """Whether the two levels vary independently in any of the `kept` octaves."""
    steps = len(ours_db) // SWELL_FRAMES
    if steps < FEWEST_SWELL_STEPS:
        return False
    ours, theirs = (
        each[: steps * SWELL_FRAMES].reshape(steps, SWELL_FRAMES, -1).mean(axis=1)
        for each in (ours_db, theirs_db)
    )
    unexplained = np.var(ours - theirs, axis=0)
    total = ours.var(axis=0) + theirs.var(axis=0)
    both_vary = np.minimum(ours.std(axis=0), theirs.std(axis=0)) > SWELL_DB
    return bool((kept & both_vary & (unexplained > MAX_UNEXPLAINED * total)).any())


def _lost(levels_db: np.ndarray, others_db: np.ndarray) -> np.ndarray:
    """For each octave, whether the other recording lacks a fair share of the loud frames."""
    leads = levels_db >= levels_db.max(axis=1, keepdims=True) - LOUD_DB
    loud = leads & (levels_db >= np.percentile(levels_db, 20, axis=0) + LOUD_DB)
    lost = loud & (levels_db >= others_db + LOUD_DB)
    return lost.sum(axis=0) > MAX_LOST * loud.any(axis=1).sum()
