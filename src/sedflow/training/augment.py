"""Changes to a batch of windows that leave its labels true. Features are in decibels."""

import numpy as np

from sedflow.training.task import Batch
from sedflow.training.windows import TIMED_LABELS

DB_TO_LOG_POWER = np.float32(np.log(10) / 10)
AUDIBLE_DB = 20  # from a sound's highest peak down to the steady level that begins to hide it


def add_levels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the levels of two sounds heard together."""
    return (
        np.log(np.exp(first * DB_TO_LOG_POWER) + np.exp(second * DB_TO_LOG_POWER)) / DB_TO_LOG_POWER
    )


def mean_level(levels: np.ndarray) -> float:
    """Return the level of the mean power."""
    return float(np.log(np.exp(levels * DB_TO_LOG_POWER).mean()) / DB_TO_LOG_POWER)


def burial_db(example: Batch, other: np.ndarray) -> float:
    """How much quieter another sound must be to leave each of the example's classes audible.

    A class is heard in the band in which it rises most. A label on a buried sound would teach
    the network to report what isn't there.
    """
    features, labels = example["features"], example["frames"]
    background, masker = np.median(features[::4], axis=0), np.median(other[::4], axis=0)
    excess_db = 0.0
    for active in labels.T[labels.any(axis=0)] > 0:
        peaks = features[active.repeat(len(features) // len(labels))].max(axis=0)
        band = np.argmax(peaks - background)
        excess_db = max(excess_db, masker[band] - max(peaks[band] - AUDIBLE_DB, background[band]))
    return float(excess_db)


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
        for key in ("features", "weights", "certainty", *TIMED_LABELS)
        if key in example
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
    mixed = example | {
        "features": add_levels(example["features"], other["features"] + gain_db),
        "weights": np.minimum(example["weights"], other["weights"]),
        **{key: np.maximum(example[key], other[key]) for key in TIMED_LABELS},
    }
    if "certainty" in example:  # a class is known if it is present in either, or absent from both
        present = np.max([mixed[key] for key in TIMED_LABELS], axis=0) > 0.4
        mixed["certainty"] = np.maximum(
            np.minimum(example["certainty"], other["certainty"]), present
        )
    return mixed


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
