"""Changes to a batch of windows that leave its labels true. Features are in decibels."""

import numpy as np

from sedflow.training.task import Batch
from sedflow.training.windows import TIMED_LABELS

DB_TO_LOG_POWER = np.float32(np.log(10) / 10)


def add_levels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the levels of two sounds heard together."""
    return (
        np.log(np.exp(first * DB_TO_LOG_POWER) + np.exp(second * DB_TO_LOG_POWER)) / DB_TO_LOG_POWER
    )


def mean_level(levels: np.ndarray) -> float:
    """Return the level of the mean power."""
    return float(np.log(np.exp(levels * DB_TO_LOG_POWER).mean()) / DB_TO_LOG_POWER)


def smooth_curve(knots: np.ndarray, points: int) -> np.ndarray:
    """Join the values on the last axis with straight lines."""
    count = knots.shape[-1]
    places = np.linspace(0, count - 1, points) - np.arange(count)[:, None]
    return (knots @ np.maximum(0, 1 - np.abs(places))).astype(np.float32)


def time_shift(example: Batch, random: np.random.Generator) -> Batch:
    """Rotate one window in time, by whole output frames."""
    count = len(example["frames"])
    steps = int(random.integers(count))
    return example | {
        key: np.roll(example[key], steps * len(example[key]) // count, axis=0)
        for key in ("features", "weights", *TIMED_LABELS)
    }


def mixup(batch: Batch, share: float, random: np.random.Generator) -> Batch:
    """Blend each window with another. A frame that is padding in either counts as padding."""
    others = random.permutation(len(batch["features"]))
    mixed = {
        key: values[others] + np.float32(share) * (values - values[others])
        for key, values in batch.items()
    }
    valid = batch["weights"] * batch["weights"][others]
    # Two short clips may have no frame in common once they are shifted; those stay unmixed.
    usable = valid.any(axis=(1, 2), keepdims=True)
    mixed["weights"] = valid
    return (
        mixed if usable.all() else {key: np.where(usable, mixed[key], batch[key]) for key in batch}
    )


def overlay(example: Batch, other: Batch, gain_db: float) -> Batch:
    """Add the powers of two windows, and keep the labels of both."""
    return example | {
        "features": add_levels(example["features"], other["features"] + gain_db),
        "weights": np.minimum(example["weights"], other["weights"]),
        **{key: np.maximum(example[key], other[key]) for key in TIMED_LABELS},
    }


def equalise(
    features: np.ndarray, gain_db: float, tilt_db: float, random: np.random.Generator
) -> np.ndarray:
    """Give each window a random gain and a smooth random frequency response."""
    windows, _, bands = features.shape
    knots = random.uniform(-tilt_db, tilt_db, (windows, 5)) + random.uniform(
        -gain_db, gain_db, (windows, 1)
    )
    return features + smooth_curve(knots, bands)[:, None]


def pitch_shift(features: np.ndarray, most_bands: int, random: np.random.Generator) -> np.ndarray:
    """Move each window up or down by a random number of bands."""
    bands = np.arange(features.shape[2])
    steps = random.integers(-most_bands, most_bands + 1, len(features))
    return np.stack(
        [
            window.take(bands + step, axis=1, mode="clip")
            for window, step in zip(features, steps, strict=True)
        ]
    )
