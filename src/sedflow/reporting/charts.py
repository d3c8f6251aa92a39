"""The geometry of the page's charts, in percent of the plot. The templates draw them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

MAX_POINTS = 120  # of one curve


class Axis(NamedTuple):
    label: str
    ticks: list[float]

    @classmethod
    def over(cls, label: str, values: Iterable[float], least_step: float = 0.0) -> "Axis":
        """About five round ticks that take in all the finite values."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        rough = max((high - low or abs(high) or 1.0) / 5, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        return cls(label, [tick * step for tick in range(first, max(last, first + 1) + 1)])

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


class Curve(NamedTuple):
    label: str
    colour: int
    x: Sequence[float]
    y: Sequence[float]


class Plot(NamedTuple):
    title: str
    x: Axis
    y: Axis
    curves: list[Curve]

    def points(self, curve: Curve) -> list[tuple[float, float]]:
        """From the top left, thinned to a bounded number."""
        pairs = np.column_stack([curve.x, curve.y])
        pairs = pairs[np.isfinite(pairs).all(axis=1)]
        kept = np.linspace(0, len(pairs) - 1, min(len(pairs), MAX_POINTS)).round().astype(int)
        return [(self.x.at(x), round(100 - self.y.at(y), 1)) for x, y in pairs[kept].tolist()]
