"""Runs an exported network over a stream of features."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from sedflow.core.blocks import Blocks, even_pieces, windows
from sedflow.inference.cores import Cores
from sedflow.inference.windowing import Windowing
from sedflow.io.files import read_json
from sedflow.io.runtime import open_session

FEWEST_FRAMES = 16  # every kind of layer can take this many
KERAS_SUFFIXES = (".keras", ".weights.h5")  # of what the export leaves beside an ONNX file
TASK_FRAMES = 512  # shorter windows are not worth handing to a thread singly


class Network:
    """An ONNX network, whose scores are (frames, heads, classes).

    A window's tags are repeated on its frames.
    """

    def __init__(self, onnx: bytes, windowing: Windowing, cores: Cores | None = None) -> None:
        self.session = open_session(onnx)
        self.heads = [output.name for output in self.session.get_outputs()]
        self.windowing, self.cores = windowing, cores or Cores(1)
        self.shortest_frames = min(windowing.window_frames, FEWEST_FRAMES)

    def scores(self, features: Blocks, segments: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """Score a stream. A network that labels whole segments needs their (start, stop) frames."""
        if self.windowing.whole_segments:
            assert segments is not None
            return self._segment_scores(features, segments)
        length, overlap = self.windowing.window_frames, self.windowing.overlap_frames
        views = windows(features, length, overlap)
        tasks = iter(lambda: list(islice(views, max(1, TASK_FRAMES // length))), [])
        return self.cores.map_windows(
            lambda task: np.concatenate([self._part_scores(*view) for view in task]), tasks
        )

    def _part_scores(self, window: np.ndarray, part: slice) -> np.ndarray:
        pooling = self.windowing.pooling
        # A short window is filled only as far as the layers need.
        enough = max(self.shortest_frames, len(window) + -len(window) % pooling)
        if len(window) < enough:
            window = np.pad(window, ((0, enough - len(window)), (0, 0)), self.windowing.filling)
        return self.run(window)[part.start // pooling : -(-part.stop // pooling)]

    def run(self, window: np.ndarray) -> np.ndarray:
        outputs = self.session.run(None, {"features": window[None]})
        return np.stack(np.broadcast_arrays(*(output[0] for output in outputs)), axis=1)

    def _segment_scores(self, features: Blocks, segments: np.ndarray) -> Iterator[np.ndarray]:
        """Each piece of a segment gets the scores of its last frame; other frames get 0."""
        longest = self.windowing.window_frames
        pieces = np.array(
            [piece for start, stop in segments for piece in even_pieces(start, stop, longest)], int
        ).reshape(-1, 2)
        position = 0
        # The overlap lets a window see the whole of any piece that reaches into its own part.
        for window, part in windows(features, 64 * longest, 2 * longest):
            first = position - part.start
            position = first + part.stop
            scores = np.zeros((len(window), *self.run(window[:1]).shape[1:]), np.float32)
            near = (pieces[:, 1] > first + part.start) & (pieces[:, 0] < position)
            for start, stop in pieces[near] - first:
                scores[start:stop] = self.run(window[start:stop])[-1]
            yield scores[part]


def exported_networks(folder: Path, split: str = "*") -> list[tuple[Path, Windowing]]:
    """List the networks that the export stage left for one split, or for all."""
    return [
        (path, Windowing(**read_json(path.with_name("windowing.json"))))
        for path in sorted(folder.glob(f"{split}/*.onnx"))
    ]
