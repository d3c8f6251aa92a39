"""What is known of a recording whose labels are not complete. Unknown is not absent."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.core.spans import Span, seconds_in, union, within, without

EVERY_CLASS = ""  # the label of a span that concerns them all
# Where nobody listened, an event would have been marked with about this chance. The loss uses
# it to weigh the lack of a mark: weak evidence of absence, which never outweighs a likeness.
MARKED_SHARE = 0.15
LISTENED_SHARE = 0.8  # the same for another class during a marked event, where somebody listened
FOR_EVER_S = 1e9
EDGE_FRAMES = 2  # an event's edges show that its class is absent this far beyond them


@dataclass(frozen=True)
class Known:
    """Only `checked` spans are scored. `absent` and `picked` come from what a detector or an
    eye picked out, which is no fair sample, so they serve training alone."""

    checked: list[Event] | None = None  # where the labels are complete; None is everywhere
    unsure: list[Event] = field(default_factory=list)
    absent: list[Event] = field(default_factory=list)
    picked: list[Event] = field(default_factory=list)  # these are among the recording's events
    is_clip: bool = False  # a sound that was cut out of its surroundings

    @classmethod
    def of_plain(cls, fields: dict[str, Any]) -> "Known":
        def events(rows: Any) -> Any:
            return [Event(*row) for row in rows] if isinstance(rows, list) else rows

        return cls(**{key: events(value) for key, value in fields.items()})

    @property
    def is_scored(self) -> bool:
        return self.checked != []

    @property
    def checked_spans(self) -> list[Event]:
        return [Event(0.0, FOR_EVER_S, EVERY_CLASS)] if self.checked is None else self.checked

    def unscored(self, events: list[Event]) -> "Known":
        """The same knowledge, for training alone."""
        return replace(self, checked=[], absent=self.absent + self.checked_spans, picked=events)

    def about(self, labels: Collection[str]) -> "Known":
        """Without the spans that concern other classes."""

        def kept(spans: list[Event]) -> list[Event]:
            return [each for each in spans if each.label in labels]

        checked = None if self.checked is None else kept(self.checked)
        return replace(self, checked=checked, unsure=kept(self.unsure), absent=kept(self.absent))

    def scored_spans(self, label: str) -> list[Span]:
        if label not in self._scored_spans:
            checked = _about(self.checked_spans, label)
            self._scored_spans[label] = without(checked, _about(self.unsure, label))
        return self._scored_spans[label]

    @cached_property
    def _scored_spans(self) -> dict[str, list[Span]]:
        return {}

    def scored(self, events: Iterable[Event]) -> list[Event]:
        """The parts of events in scored spans. One that lies mostly outside them is dropped."""
        if self.checked is None and not self.unsure:
            return list(events)
        kept = []
        for event in events:
            parts = within(self.scored_spans(event.label), event.onset, event.offset)
            if seconds_in(parts) >= (event.offset - event.onset) / 2:
                kept += [event._replace(onset=onset, offset=offset) for onset, offset in parts]
        return kept

    def scored_frames(self, grid: TimeGrid, classes: Sequence[str], frames: int) -> np.ndarray:
        """As booleans of (frames, classes)."""
        mask = np.full((frames, len(classes)), self.checked is None)
        _fill(mask, True, self.checked or [], grid, classes)
        _fill(mask, False, self.unsure, grid, classes)
        return mask

    def certainty(
        self, events: Iterable[Event], grid: TimeGrid, classes: Sequence[str], frames: int
    ) -> np.ndarray:
        """The chance that a sound would be labelled if it were there, as (frames, classes)."""
        chance = np.full((frames, len(classes)), 1 if self.checked is None else MARKED_SHARE, "f4")
        if self.checked is not None:
            heard = (each._replace(label=EVERY_CLASS) for each in self.picked)
            _fill(chance, LISTENED_SHARE, heard, grid, classes)
        _fill(chance, 1, [*(self.checked or []), *self.absent], grid, classes)
        _fill(chance, 0, self.unsure, grid, classes)
        _fill(chance, 1, events, grid, classes, EDGE_FRAMES * grid.hop_s)
        return chance


COMPLETE = Known()


def _about(spans: list[Event], label: str) -> list[Span]:
    return union(each for each in spans if each.label in (label, EVERY_CLASS))


def _fill(
    values: np.ndarray,
    value: float,
    spans: Iterable[Event],
    grid: TimeGrid,
    classes: Sequence[str],
    margin_s: float = 0.0,
) -> None:
    end_s = grid.start_s + len(values) * grid.hop_s
    for onset, offset, label, _ in spans:
        if offset + margin_s > grid.start_s and onset - margin_s < end_s:
            columns = slice(None) if label == EVERY_CLASS else classes.index(label)
            values[grid.span(onset - margin_s, min(offset + margin_s, end_s)), columns] = value
