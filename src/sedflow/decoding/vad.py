"""Activity segments from a curve: the frame energy, or Sohn's probability."""

import numpy as np
from pydantic import PositiveFloat

from sedflow.core.blocks import even_pieces
from sedflow.core.grid import TimeGrid
from sedflow.core.settings import Settings
from sedflow.decoding.runs import hysteresis
from sedflow.features.settings import EnergyCurve, SohnCurve


class Vad(Settings):
    """A VAD with its thresholds fitted."""

    curve: EnergyCurve | SohnCurve
    start_above: float
    stop_below: float
    max_segment_s: PositiveFloat | None = None

    def segments(self, curve: np.ndarray, duration_s: float) -> np.ndarray:
        """The (onset, offset) of each, in seconds."""
        edges = hysteresis(curve[:, 0], self.start_above, self.stop_below)
        if self.max_segment_s:
            longest = max(1, self.curve.grid.frames_in(self.max_segment_s))
            edges = np.array([piece for a, b in edges for piece in even_pieces(a, b, longest)])
        return self.curve.grid.seconds(edges.reshape(-1, 2), len(curve), duration_s)


def frames_of(segments: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """The (start, stop) frames of segments in seconds."""
    spans = (grid.span(onset, offset) for onset, offset in segments)
    return np.array([(span.start, span.stop) for span in spans], int).reshape(-1, 2)
