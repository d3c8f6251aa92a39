"""A tiny synthetic dataset of ready-made features: each class lights up its own bands."""

from types import SimpleNamespace

import numpy as np

from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, TAGGED, UNLABELLED, Manifest, Recording
from sedflow.io.store import Store, write_store
from sedflow.models.baseline_crnn import BaselineCrnn
from sedflow.models.compact import Compact
from sedflow.models.dense_crnn import DenseCrnn
from sedflow.models.frame_mlp import FrameMlp
from sedflow.models.lstm import Lstm
from sedflow.models.mlp import Mlp
from sedflow.models.rnn import Rnn
from sedflow.training.data import Data

GRID = TimeGrid(0.02)
CLASSES = ["high", "low"]
BANDS = 8

TEACHER = {"window_frames": 64, "filters": (4, 4, 4), "epoch_steps": 3, "ramp_epochs": 1}
BATCH = {"batch_strong": 2, "batch_tagged": 2, "batch_unlabelled": 2}
SMALL = {"epochs": 2, "mixed_precision": False}
MODELS = {
    "mlp": Mlp(units=(16,), batch_frames=32, **SMALL),
    "rnn": Rnn(units=(8, 8), sequence_frames=32, batch_rows=4, **SMALL),
    "frame-mlp": FrameMlp(units=(8, 8), batch_frames=8, **SMALL),
    "lstm": Lstm(units=(8,), batch_windows=4, **SMALL),
    "baseline-crnn": BaselineCrnn(cells=(4,), **TEACHER, **BATCH, **SMALL),
    "dense-crnn": DenseCrnn(cells=(4, 6), later_stage_epochs=2, **TEACHER, **BATCH, **SMALL),
    "compact": Compact(
        window_frames=64,
        epoch_steps=3,
        filters=(4, 4),
        cells=4,
        relative_levels=True,
        batch_frames=256,
        **SMALL,
    ),
}


def untrained(model, width, classes):
    """The model's network, for data of which only the shape is known."""
    manifest = Manifest([], [f"class {number}" for number in range(classes)], {})
    data = SimpleNamespace(width=width, manifest=manifest, names=lambda part: [])
    return model.task(data, seed=0).network()


def toy_data(folder, frames=(150, 150, 40, 150), seed=0):
    """Writes a manifest and a store into `folder`."""
    random = np.random.default_rng(seed)
    manifest, features = Manifest([], CLASSES, {}), {}
    for part in (STRONG, TAGGED, UNLABELLED, "test"):
        for number, length in enumerate(frames):
            fold = 1 + number % 2 if part == STRONG else 0
            recording = Recording(part, f"{number}.wav", "", "", length * GRID.hop_s, 8000, 1, fold)
            events = [
                Event(start * GRID.hop_s, (start + 20) * GRID.hop_s, CLASSES[random.integers(2)])
                for start in range(8, length - 20, 36)
            ]
            lit = np.repeat(GRID.roll(events, CLASSES, length), BANDS // 2, axis=1)
            features[recording.name] = [random.normal(-40, 2, (length, BANDS)) + 20 * lit]
            manifest.recordings.append(recording)
            if part == TAGGED:
                manifest.tags[recording.name] = sorted({event.label for event in events})
            elif part != UNLABELLED:
                manifest.events[recording.name] = events
    manifest.save(folder)
    write_store(folder, features.items(), GRID)
    return Data(manifest.part(STRONG, TAGGED, UNLABELLED), manifest, Store(folder))
