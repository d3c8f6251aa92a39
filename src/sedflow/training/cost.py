"""Generous estimates of what training one split takes on one core, for a cluster's scheduler."""

import math

from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.features.settings import Features
from sedflow.training.settings import Compact, Gmm, MeanTeacher, Model, Trained

BASE_MB, BASE_MINUTES = 2000, 10
SECONDS_A_FRAME = {
    "mlp": 1e-4,
    "rnn": 3e-5,
    "lstm": 3e-5,
    "compact": 2e-4,
    "baseline-crnn": 4e-4,
    "dense-crnn": 8e-4,
}
MB_A_BATCH_FRAME = 0.4


def training_cost(model: Model, features: Features, manifest: Manifest) -> tuple[int, int]:
    """Megabytes and minutes."""
    frames = features.grid.frames_in(sum(each.duration_s for each in manifest.part(STRONG)))
    if not isinstance(model, Trained):
        return BASE_MB, BASE_MINUTES + (len(manifest.classes) if isinstance(model, Gmm) else 0)
    batch_frames = 0
    if isinstance(model, MeanTeacher):
        rows = model.batch_strong + model.batch_tagged + model.batch_unlabelled
        batch_frames = rows * model.window_frames
        frames = batch_frames * model.epoch_steps
    if isinstance(model, Compact):
        batch_frames = model.batch_windows * model.window
        frames = batch_frames * (model.epoch_steps or 0)
    minutes = model.stage_epochs * frames * SECONDS_A_FRAME[model.kind] / 60
    return BASE_MB + math.ceil(batch_frames * MB_A_BATCH_FRAME), BASE_MINUTES + math.ceil(minutes)
