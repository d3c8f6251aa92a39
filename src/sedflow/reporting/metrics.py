"""How tables name, show and explain each metric."""

import math
from typing import NamedTuple

from sedflow.core.events import COLLAR_S, OFFSET_FRACTION
from sedflow.reporting.sheet import Figure
from sedflow.scoring.bootstrap import Estimate
from sedflow.scoring.results import SEGMENT_S

_EVENTS = (
    f"An event is right if its onset is within {COLLAR_S * 1000:g} ms, and its offset within the "
    f"larger of that and {OFFSET_FRACTION * 100:g} % of its length. Event F1 is the mean over "
    "classes; a class that is never detected counts 0."
)
_SEGMENTS = (
    f"Segment scores pool all classes over segments of {SEGMENT_S:g} s. "
    "An error rate (ER) is better when lower, and is 1 for a system that detects nothing."
)
_PSDS = "PSDS has no interval."


class Shown(NamedTuple):
    title: str
    scale: int
    decimals: int
    note: str

    def figure(self, value: float | Estimate, signed: bool = False) -> Figure:
        point, low, high = value if isinstance(value, Estimate) else (value, math.nan, math.nan)
        interval = None if math.isnan(low) else (low * self.scale, high * self.scale)
        return Figure(point * self.scale, self.decimals, signed, interval)


SHOWN = {
    "event_f1": Shown("Event F1 (%)", 100, 1, _EVENTS),
    "event_er": Shown("Event ER", 1, 2, _EVENTS),
    "segment_f1": Shown("Segment F1 (%)", 100, 1, _SEGMENTS),
    "segment_er": Shown("Segment ER", 1, 2, _SEGMENTS),
    "psds1": Shown("PSDS1", 1, 3, _PSDS),
    "psds2": Shown("PSDS2", 1, 3, _PSDS),
}
