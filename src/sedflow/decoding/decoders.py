"""Fitted decoders: from a stream of scores to events, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeFloat

from sedflow.core.blocks import windows
from sedflow.core.candidates import Candidates
from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.core.settings import Settings
from sedflow.decoding.calibration import Calibration
from sedflow.decoding.edges import EDGE_HEADS, in_order, nearest_peaks
from sedflow.decoding.runs import count_around, majority, runs
from sedflow.decoding.settings import MedianFrames
from sedflow.decoding.vad import Vad, frames_of

BLOCK_FRAMES = 16_384
CUT_MARGIN_FRAMES = 3  # an onset peak this near to the edge of an event does not split it
FAINT_SCORE = 0.05  # frames above it make candidates, for a threshold under the detector's own
Heads = dict[str, np.ndarray]  # each of (frames, classes)


class Scores(NamedTuple):
    """One recording's scores, as blocks of (frames, heads, classes), and what they mean."""

    blocks: Iterable[np.ndarray]
    grid: TimeGrid
    heads: list[str]
    classes: list[str]
    duration_s: float


class Selection(NamedTuple):
    """Events as arrays: (onset, offset) in seconds, the number of the class, and the confidence."""

    times: np.ndarray
    classes: np.ndarray
    confidences: np.ndarray

    def apart_from(self, taken: np.ndarray) -> "Selection":
        """Those that overlap none of some (onset, offset) pairs, sorted in each column."""
        begun = np.searchsorted(taken[:, 0], self.times[:, 1])
        is_free = begun == np.searchsorted(taken[:, 1], self.times[:, 0], side="right")
        return Selection(*(each[is_free] for each in self))


class SegmentRule(Settings):
    kind: Literal["segments"] = "segments"
    vad: Vad
    min_confidence: NonNegativeFloat = 0.0

    def candidates(
        self, scores: Scores, segments: np.ndarray | None, with_rejected: bool = True
    ) -> Candidates:
        return Candidates(self._labelled(scores, segments), []).at(self.min_confidence)

    def _labelled(self, scores: Scores, segments: np.ndarray | None) -> list[Event]:
        assert segments is not None
        edges = frames_of(segments, scores.grid)
        sums, position = np.zeros((len(edges), len(scores.classes))), 0
        for block in scores.blocks:
            own = block[:, scores.heads.index("frames")]
            totals = np.cumulative_sum(own, axis=0, dtype=np.float64, include_initial=True)
            near = slice(
                np.searchsorted(edges[:, 1], position),
                np.searchsorted(edges[:, 0], position + len(block)),
            )
            starts, stops = np.clip(edges[near] - position, 0, len(block)).T
            sums[near] += totals[stops] - totals[starts]
            position += len(block)
        lengths = np.diff(edges.clip(max=position))[:, 0]
        return [
            Event(onset, offset, scores.classes[row.argmax()], float(row.max() / length))
            for (onset, offset), row, length in zip(segments.tolist(), sums, lengths, strict=True)
            if length and offset > onset
        ]


class ClassRule(Settings):
    """Finds one class's active frames, splits them at onsets, and drops weak or short events."""

    threshold: NonNegativeFloat = 0.5
    tag_threshold: NonNegativeFloat | None = None
    median_frames: MedianFrames = 1
    onset_threshold: NonNegativeFloat | None = None  # a peak above it starts a new event
    min_confidence: NonNegativeFloat = 0.0  # an event's confidence is its mean score
    min_event_s: NonNegativeFloat = 0.0
    max_gap_s: NonNegativeFloat = 0.0
    refine_edges: bool = False  # move edges to the peaks of the onset and offset scores

    def laxer(self) -> list["ClassRule"]:
        """The rule without its least confidence, and then with a low threshold too."""
        weak = self.model_copy(update={"min_confidence": 0.0})
        faint = weak.model_copy(update={"threshold": min(FAINT_SCORE, self.threshold)})
        return [each for each in dict.fromkeys([weak, faint]) if each != self]

    def own_scores(self, heads: Heads, column: int | slice) -> np.ndarray:
        own = heads["frames"][:, column]
        if self.tag_threshold and "tags" in heads:
            return own * (heads["tags"][:, column] >= self.tag_threshold)
        return own

    def mark(self, heads: Heads, columns: slice) -> tuple[np.ndarray, np.ndarray]:
        """Return the active frames, and the frames at which an onset peak splits an event."""
        level = self.own_scores(heads, columns).sum(axis=1)
        active = majority(level > self.threshold, self.median_frames)
        if self.onset_threshold is None:
            return active, np.zeros_like(active)
        onsets = heads["onsets"][:, columns].sum(axis=1)
        side = CUT_MARGIN_FRAMES
        cuts = (onsets > self.onset_threshold) & (count_around(active, side) == 2 * side + 1)
        for step in range(1, side + 1):
            cuts[step:] &= onsets[step:] > onsets[:-step]
            cuts[:-step] &= onsets[:-step] >= onsets[step:]
        cuts[:side] = cuts[-side:] = False
        return active, cuts

    def candidates(self, heads: Heads, columns: slice, part: slice) -> tuple[np.ndarray, bool]:
        """Return the candidate events in a part of the frames, and whether it starts with a split.

        A row holds the start and stop frames, the same two after any refinement, and the sum of
        each class's scores. Frames are counted from the start of the part.
        """
        active, cuts = (each[part] for each in self.mark(heads, columns))
        moved = edges = runs(active, cuts)
        if self.refine_edges:
            curves = (heads[name][:, columns].sum(axis=1) for name in EDGE_HEADS)
            peaks = map(nearest_peaks, (edges + part.start).T, curves)
            moved = np.stack(list(peaks), axis=1) - part.start
        inside, lengths = self.own_scores(heads, columns)[part][active], np.diff(edges)[:, 0]
        sums = np.add.reduceat(inside, np.cumsum(lengths) - lengths, dtype=np.float64)
        return np.hstack([edges, moved, sums]), cuts[0]

    def select(self, rows: np.ndarray, seconds: Callable[[np.ndarray], np.ndarray]) -> Selection:
        """Drop the weak and the short candidates, and then close the gaps between the rest."""
        edges, moved, sums = np.hsplit(rows, [2, 4])
        times, means = seconds(in_order(edges, moved)), sums / np.diff(edges)
        is_long = times[:, 1] - times[:, 0] > max(0, self.min_event_s - 1e-9)
        kept = is_long & (means.max(axis=1) >= self.min_confidence)
        times, classes, confidences = times[kept], means[kept].argmax(axis=1), means[kept].max(1)
        if not (self.max_gap_s and len(times)):
            return Selection(times, classes, confidences)
        apart = (times[1:, 0] - times[:-1, 1] > self.max_gap_s + 1e-9) | (np.diff(classes) != 0)
        first, last = np.flatnonzero(np.append(True, apart)), np.append(apart, True)
        times = np.stack([times[first, 0], times[last, 1]], axis=1)
        return Selection(times, classes[first], np.maximum.reduceat(confidences, first))


class FrameRule(Settings):
    kind: Literal["frames"] = "frames"
    classes: list[ClassRule]
    # For sounds that never overlap: the first class's settings are applied to the sum of all
    # the scores, and each event goes to the class with the highest mean.
    exclusive: bool = False
    calibration: Calibration | None = None

    def candidates(
        self, scores: Scores, segments: np.ndarray | None = None, with_rejected: bool = True
    ) -> Candidates:
        """Each class is decoded by its rule, and then by ever laxer ones that only fill gaps."""
        tracks = zip(self.classes, track_columns(len(self.classes), self.exclusive), strict=False)
        ladders = [([rule, *(rule.laxer() if with_rejected else [])], c) for rule, c in tracks]
        passes = [(rule, columns) for rules, columns in ladders for rule in rules]
        selections, found = _decode(passes, scores), Candidates([], [])
        for rules, columns in ladders:
            taken = np.zeros((0, 2))
            for step, selection in enumerate(islice(selections, len(rules))):
                times, classes, confidences = selection.apart_from(taken)
                taken = np.sort(np.concatenate([taken, times]), axis=0)
                classes = classes + (columns.start or 0)
                if self.calibration:
                    confidences = self.calibration.probabilities(confidences, classes)
                rows = zip(times.tolist(), classes.tolist(), confidences.tolist(), strict=True)
                (found.rejected if step else found.accepted).extend(
                    Event(a, b, scores.classes[number], score) for (a, b), number, score in rows
                )
        return Candidates(sorted(found.accepted), sorted(found.rejected))


def _decode(passes: list[tuple[ClassRule, slice]], scores: Scores) -> Iterator[Selection]:
    """Apply each rule to its columns, going through the scores once."""
    context = max(rule.median_frames for rule, _ in passes) + 4 * CUT_MARGIN_FRAMES
    found: list[list[np.ndarray]] = [[] for _ in passes]
    position = 0
    for window, part in windows(scores.blocks, BLOCK_FRAMES, 2 * context):
        heads = dict(zip(scores.heads, window.transpose(1, 0, 2), strict=True))
        for (rule, columns), so_far in zip(passes, found, strict=True):
            rows, starts_with_split = rule.candidates(heads, columns, part)
            rows[:, :4] += position
            if len(rows) and so_far and so_far[-1][1] == rows[0, 0] and not starts_with_split:
                earlier = so_far.pop()  # the event goes on from the previous block
                rows[0, [0, 2]] = earlier[[0, 2]]
                rows[0, 4:] += earlier[4:]
            so_far += list(rows)
        position += part.stop - part.start
    seconds = partial(scores.grid.seconds, frames=position, duration_s=scores.duration_s)
    for (rule, columns), so_far in zip(passes, found, strict=True):
        yield rule.select(np.reshape(so_far, (-1, 4 + len(scores.classes[columns]))), seconds)


Rule = Annotated[SegmentRule | FrameRule, Field(discriminator="kind")]


def track_columns(classes: int, exclusive: bool) -> list[slice]:
    """Return the groups of classes that are decoded together: all at once, or each alone."""
    return [slice(classes)] if exclusive else [slice(each, each + 1) for each in range(classes)]
