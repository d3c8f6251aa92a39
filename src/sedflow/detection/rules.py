"""Fitted decoders: from a stream of scores to events, in bounded memory."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeFloat

from sedflow.detection.runs import count_around, majority, runs
from sedflow.detection.vad import Vad, frames_of
from sedflow.detection.windowing import windows
from sedflow.events import Event
from sedflow.grid import TimeGrid
from sedflow.settings import Settings

BLOCK_FRAMES = 16_384
CUT_MARGIN_FRAMES = 3  # an onset this near to an edge of the activity is that edge


class Scores(NamedTuple):
    """One recording's scores, as blocks of (frames, heads, classes), and what they mean."""

    blocks: Iterable[np.ndarray]
    grid: TimeGrid
    heads: list[str]
    classes: list[str]
    duration_s: float


class SegmentRule(Settings):
    kind: Literal["segments"] = "segments"
    vad: Vad
    min_confidence: NonNegativeFloat = 0.0

    def at(self, confidence: float) -> "SegmentRule":
        return self.model_copy(update={"min_confidence": confidence})

    def events(self, scores: Scores, segments: np.ndarray | None) -> list[Event]:
        assert segments is not None
        edges = frames_of(segments, scores.grid)
        sums, position = np.zeros((len(edges), len(scores.classes))), 0
        for block in scores.blocks:
            totals = _running_totals(block[:, scores.heads.index("frames")])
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
            if length and offset > onset and row.max() / length >= self.min_confidence
        ]


class ClassRule(Settings):
    """Marks a class's active frames, cuts them into boxes, and keeps the boxes that convince."""

    threshold: NonNegativeFloat = 0.5
    tag_threshold: NonNegativeFloat | None = None
    median_frames: int = Field(1, gt=0, le=4000)
    onset_threshold: NonNegativeFloat | None = None  # a peak above it starts a new event
    any_class: bool = False  # take the boxes from all classes, for sounds that never overlap
    min_confidence: NonNegativeFloat = 0.0  # a box's confidence is its mean score
    min_event_s: NonNegativeFloat = 0.0
    max_gap_s: NonNegativeFloat = 0.0

    def own_scores(self, heads: dict[str, np.ndarray], column: int) -> np.ndarray:
        own = heads["frames"][:, column]
        if self.tag_threshold and "tags" in heads:
            return own * (heads["tags"][:, column] >= self.tag_threshold)
        return own

    def mark(self, heads: dict[str, np.ndarray], column: int) -> tuple[np.ndarray, np.ndarray]:
        """Which frames are active, and before which of them an event ends and the next begins."""
        level = heads["frames"].sum(axis=1) if self.any_class else self.own_scores(heads, column)
        active = majority(level > self.threshold, self.median_frames)
        if self.onset_threshold is None:
            return active, np.zeros_like(active)
        onsets = heads["onsets"].sum(axis=1) if self.any_class else heads["onsets"][:, column]
        side = CUT_MARGIN_FRAMES
        cuts = (onsets > self.onset_threshold) & (count_around(active, side) == 2 * side + 1)
        for step in range(1, side + 1):
            cuts[step:] &= onsets[step:] > onsets[:-step]
            cuts[:-step] &= onsets[:-step] >= onsets[step:]
        cuts[:side] = cuts[-side:] = False
        return active, cuts

    def keeps(self, times: np.ndarray, confidences: np.ndarray) -> np.ndarray:
        lengths = times[:, 1] - times[:, 0]
        return (confidences >= self.min_confidence) & (lengths > max(0, self.min_event_s - 1e-9))


class FrameRule(Settings):
    kind: Literal["frames"] = "frames"
    classes: list[ClassRule]

    def at(self, confidence: float) -> "FrameRule":
        """The rule that gives the events of at least this confidence."""
        return FrameRule(
            classes=[
                each.model_copy(
                    update={
                        "min_confidence": confidence,
                        "threshold": min(each.threshold, confidence),
                    }
                )
                for each in self.classes
            ]
        )

    def events(self, scores: Scores, segments: np.ndarray | None = None) -> list[Event]:
        context = max(each.median_frames for each in self.classes) + 4 * CUT_MARGIN_FRAMES
        found: list[list[list[float]]] = [[] for _ in self.classes]
        position = 0
        for window, part in windows(scores.blocks, BLOCK_FRAMES, 2 * context):
            heads = dict(zip(scores.heads, window.transpose(1, 0, 2), strict=True))
            for column, (rule, so_far) in enumerate(zip(self.classes, found, strict=True)):
                active, cuts = (each[part] for each in rule.mark(heads, column))
                edges, sums = boxes(active, cuts, rule.own_scores(heads, column)[part])
                new = np.column_stack([edges + position, sums]).tolist()
                if new and so_far and so_far[-1][1] == new[0][0] and not cuts[0]:
                    start, _, total = so_far.pop()
                    new[0] = [start, new[0][1], total + new[0][2]]
                so_far += new
            position += part.stop - part.start

        events = []
        for label, rule, rows in zip(scores.classes, self.classes, found, strict=True):
            table = np.reshape(rows, (-1, 3))
            times = scores.grid.seconds(table[:, :2], position, scores.duration_s)
            confidences = table[:, 2] / (table[:, 1] - table[:, 0])
            kept = np.column_stack([times, confidences])[rule.keeps(times, confidences)]
            events += _close_gaps(
                [Event(a, b, label, c) for a, b, c in kept.tolist()], rule.max_gap_s
            )
        return sorted(events)


Rule = Annotated[SegmentRule | FrameRule, Field(discriminator="kind")]


def boxes(
    active: np.ndarray, cuts: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (start, stop) frames of each box, and the sum of its scores."""
    edges, totals = runs(active, cuts), _running_totals(scores)
    return edges, totals[edges[:, 1]] - totals[edges[:, 0]]


def _running_totals(scores: np.ndarray) -> np.ndarray:
    return np.cumulative_sum(scores, axis=0, dtype=np.float64, include_initial=True)


def _close_gaps(events: list[Event], max_gap_s: float) -> list[Event]:
    merged: list[Event] = []
    for event in events:
        if merged and max_gap_s and event.onset - merged[-1].offset <= max_gap_s + 1e-9:
            earlier = merged.pop()
            confidence = max(earlier.confidence or 0, event.confidence or 0)
            event = Event(earlier.onset, event.offset, event.label, confidence)
        merged.append(event)
    return merged
