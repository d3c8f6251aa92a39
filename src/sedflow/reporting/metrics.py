"""How tables name, show and explain each metric."""

import math
from typing import NamedTuple

from sedflow.reporting.sheet import Figure
from sedflow.scoring.bootstrap import Estimate
from sedflow.scoring.results import SEGMENT_S

_EVENTS = "A detection is right if {result.matching}."
_F1 = f"{_EVENTS} Event F1 is the mean over classes; a class that is never detected counts 0."
_POOLED = "Precision, recall and false alarms count events, and pool all classes."
_FINE = "The events are short, so for fine event F1 a detection is right if {result.fine_matching}."
_SEGMENTS = (
    f"Segment scores pool all classes over segments of {SEGMENT_S:g} s. "
    "An error rate (ER) is better when lower, and is 1 for a system that detects nothing."
)
_PSDS = "PSDS has no interval."


class Shown(NamedTuple):
    title: str
    scale: int
    decimals: int
    note: str  # a template, which is filled in with a `result`

    def figure(self, value: float | Estimate, signed: bool = False) -> Figure:
        point, low, high = value if isinstance(value, Estimate) else (value, math.nan, math.nan)
        interval = None if math.isnan(low) else (low * self.scale, high * self.scale)
        return Figure(point * self.scale, self.decimals, signed, interval)


SHOWN = {
    "event_f1": Shown("Event F1 (%)", 100, 1, _F1),
    "event_er": Shown("Event ER", 1, 2, _F1),
    "segment_f1": Shown("Segment F1 (%)", 100, 1, _SEGMENTS),
    "segment_er": Shown("Segment ER", 1, 2, _SEGMENTS),
    "psds1": Shown("PSDS1", 1, 3, _PSDS),
    "psds2": Shown("PSDS2", 1, 3, _PSDS),
    "event_precision": Shown("Precision (%)", 100, 1, _POOLED),
    "event_recall": Shown("Recall (%)", 100, 1, _POOLED),
    "false_alarms_per_hour": Shown("False alarms per hour", 1, 1, _POOLED),
    "fine_event_f1": Shown("Fine event F1 (%)", 100, 1, _FINE),
}
