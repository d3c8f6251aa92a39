"""Real windows and a trained model's scores on them, which its export must reproduce.

They are saved in training, so that the export can be checked without starting Keras again.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sedflow.core.errors import UserError
from sedflow.inference.network import FEWEST_FRAMES
from sedflow.inference.windowing import Windowing
from sedflow.io.files import atomic
from sedflow.io.runtime import open_session
from sedflow.training.data import Data

TOLERANCE = 1e-3  # on scores from 0 to 1
Scorer = Callable[[np.ndarray], Mapping[str, np.ndarray]]  # from (frames, width) to each output


def probe_windows(data: Data, windowing: Windowing) -> list[np.ndarray]:
    """Windows around labelled events: two whole ones, and shorter ones such as end a recording."""
    whole, pooling = windowing.window_frames, windowing.pooling
    odd = min(whole, pooling * (whole // pooling * 2 // 3 | 1))
    shortest = 1 if windowing.whole_segments else min(whole, FEWEST_FRAMES)
    lengths = [whole, whole, max(odd, shortest), shortest]
    events = data.manifest.events
    recordings = [each for each in data.recordings if events.get(each.name)] or data.recordings
    windows = []
    for number, length in enumerate(lengths):
        name = recordings[number * len(recordings) // len(lengths)].name
        onset_s = events[name][-number % len(events[name])].onset if events.get(name) else 0
        start = max(0, data.store.grid.frame_at(onset_s) - length // 2)
        windows.append(data.store[name].take(range(start, start + length), axis=0, mode="wrap"))
    return windows


def save_probes(network: Path, windows: list[np.ndarray], scorer: Scorer) -> None:
    arrays: dict[str, Any] = {
        f"{key} {number}": values
        for number, window in enumerate(windows)
        for key, values in {"features": window, **scorer(window)}.items()
    }
    with atomic(network.with_suffix(".probes")) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def check_export(onnx: bytes, network: Path) -> None:
    """Fail unless the ONNX model gives the scores that were saved beside the trained network."""
    session = open_session(onnx)
    heads = [output.name for output in session.get_outputs()]
    with np.load(network.with_suffix(".probes")) as saved:
        probes: dict[str, dict[str, np.ndarray]] = {}
        for name, values in saved.items():
            key, number = name.split()
            probes.setdefault(number, {})[key] = values
    for expected in probes.values():
        window = expected.pop("features")
        outputs = session.run(None, {"features": window[None]})
        found = {head: scores[0] for head, scores in zip(heads, outputs, strict=True)}
        if problem := _difference(found, expected):
            raise UserError(
                f"The export of {network.parent.name}/{network.stem} does not match the trained "
                f"network on a window of {len(window)} frames: {problem}."
            )


def _difference(found: dict[str, np.ndarray], expected: dict[str, np.ndarray]) -> str | None:
    shapes = [{head: each[head].shape for head in sorted(each)} for each in (found, expected)]
    if shapes[0] != shapes[1]:
        return f"its outputs are {shapes[0]}, not {shapes[1]}"
    largest = np.max([np.abs(found[head] - expected[head]).max() for head in found])
    return None if largest <= TOLERANCE else f"the scores differ by {largest:.2g}"
