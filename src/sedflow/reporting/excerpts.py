"""The stretches of audio on which a system did best and worst."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import Recording
from sedflow.io import audio
from sedflow.reporting.media import Clip, Media

EXCERPTS_EACH = 3
MAX_LANES = 8
MAX_BARS = 100  # of one kind in one lane
_GRID, _FRAMES = TimeGrid(0.02), 500
EXCERPT_S = _GRID.hop_s * _FRAMES


class Judged(NamedTuple):
    """A recording, with what it holds and what a system found."""

    dataset: str
    recording: Recording
    reference: list[Event]
    detected: list[Event]


class Window(NamedTuple):
    """Times are summed over the classes."""

    judged: Judged
    start_s: float
    right_s: float
    wrong_s: float  # missed, or detected where there is nothing

    @property
    def length_s(self) -> float:
        return min(EXCERPT_S, self.judged.recording.duration_s - self.start_s)

    def in_file(self, time_s: float) -> float:
        """The recording may be only a part of its file."""
        return (self.judged.recording.start_s or 0) + time_s


class Lane(NamedTuple):
    label: str
    reference: list[Event]
    detected: list[Event]


class Excerpt(NamedTuple):
    window: Window
    lanes: list[Lane]
    classes: int  # of which `lanes` shows the first
    media: Media | None  # None: the audio could not be read


def best_and_worst(recordings: Iterable[Judged]) -> tuple[list[Excerpt], list[Excerpt]]:
    """Order windows by the time that is right minus the time that is wrong. None is in both."""
    windows = [window for judged in recordings for window in _windows(judged)]
    windows.sort(key=lambda window: window.wrong_s - window.right_s)
    partly_right = [window for window in windows if window.right_s]
    best = _varied(partly_right[: math.ceil(len(windows) / 2)])
    worst = _varied([w for w in reversed(windows) if w.wrong_s and w not in best])
    return [_excerpt(window) for window in best], [_excerpt(window) for window in worst]


def _windows(judged: Judged) -> Iterator[Window]:
    """Those that hold any event. A set of frames is kept as the bits of an integer."""
    active: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    for side, events in enumerate((judged.reference, judged.detected)):
        for event in events:
            span = _GRID.span(event.onset, min(event.offset, judged.recording.duration_s))
            for index in range(span.start // _FRAMES, (span.stop - 1) // _FRAMES + 1):
                start, stop = span.start - index * _FRAMES, span.stop - index * _FRAMES
                active[index][event.label][side] |= (1 << min(stop, _FRAMES)) - (1 << max(start, 0))
    for index, classes in active.items():
        right = sum((reference & detected).bit_count() for reference, detected in classes.values())
        wrong = sum((reference ^ detected).bit_count() for reference, detected in classes.values())
        window = Window(judged, index * EXCERPT_S, right * _GRID.hop_s, wrong * _GRID.hop_s)
        if window.length_s > 0:
            yield window


def _varied(windows: list[Window]) -> list[Window]:
    """The first few, taking a recording twice only when no other is left."""
    taken: dict[tuple[str, str], int] = defaultdict(int)

    def turn(window: Window) -> int:
        key = window.judged.dataset, window.judged.recording.name
        taken[key] += 1
        return taken[key]

    return sorted(windows, key=turn)[:EXCERPTS_EACH]


def make_media(recording: Recording, start_s: float, length_s: float) -> Media:
    excerpt = audio.Excerpt(Path(recording.path), (recording.start_s or 0) + start_s, length_s)
    return Clip(excerpt, recording.sample_rate_hz).embedded()


def _excerpt(window: Window) -> Excerpt:
    judged, end_s = window.judged, window.start_s + window.length_s
    lanes: dict[str, tuple[list[Event], list[Event]]] = defaultdict(lambda: ([], []))
    for side, events in enumerate((judged.reference, judged.detected)):
        for event in events:
            if event.offset > window.start_s and event.onset < end_s:
                lanes[event.label][side].append(event)
    busiest = sorted(lanes, key=lambda label: -sum(map(len, lanes[label])))[:MAX_LANES]
    shown = [Lane(c, lanes[c][0][:MAX_BARS], lanes[c][1][:MAX_BARS]) for c in sorted(busiest)]
    try:
        media = make_media(judged.recording, window.start_s, window.length_s)
    except UserError:  # it has moved since it was scored
        media = None
    return Excerpt(window, shown, len(lanes), media)
