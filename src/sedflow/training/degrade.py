"""What another day or another recorder may do to a window of levels in decibels.

All of it is made up from random numbers, so training needs no recordings of noise.
"""

from functools import cache

import numpy as np

from sedflow.training.augment import add_levels, burial_db, mean_level, smooth_curve
from sedflow.training.task import Batch
from sedflow.training.windows import TIMED_LABELS

# The share of the windows that get each change.
NOISY_SHARE, CUT_SHARE, GAP_SHARE, PADDED_SHARE = 0.6, 0.15, 0.2, 0.05
CUT_NOISE_SHARE = 0.4
FLUCTUATION_FRAMES = 4096
SNR_DB = (0, 28)
SILENCE_DB = -160.0


def degrade(example: Batch, random: np.random.Generator) -> Batch:
    features = example["features"]
    if random.random() < NOISY_SHARE:
        noise = noise_for(features, random)
        features = add_levels(features, noise - burial_db(example, noise))
    for change, share in ((cut_top, CUT_SHARE), (drop_out, GAP_SHARE)):
        if random.random() < share:
            features = change(features, random)
    example = example | {"features": features}
    return pad(example, random) if random.random() < PADDED_SHARE else example


def noise_for(features: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Make a noise, which in half of the windows gives way to another at some frame."""
    frames, snr_db = len(features), random.uniform(*SNR_DB)
    change = int(random.integers(1, 2 * frames))
    lengths = [change, frames - change] if change < frames else [frames]
    colour, level_db = features.mean(axis=0), mean_level(features) - snr_db
    noises = [_noise(each, colour, random) + level_db + random.uniform(-5, 5) for each in lengths]
    return np.concatenate(noises)


def steady_noise(frames: int, bands: int, random: np.random.Generator) -> np.ndarray:
    """Levels that scatter around 0 dB."""
    rows = random.integers(FLUCTUATION_FRAMES) + np.arange(frames)
    return _fluctuations(bands).take(rows, axis=0, mode="wrap") * random.uniform(0.6, 1.2)


def _noise(frames: int, colour: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Noise at 0 dB, of a random colour. It swells and fades, and may crackle as rain does."""
    bands = len(colour)
    noise = steady_noise(frames, bands, random)
    noise += smooth_curve(random.uniform(-10, 10, 5), bands) + random.uniform(0, 0.7) * colour
    noise += smooth_curve(random.uniform(-4, 4, 8) * random.random(), frames)[:, None]
    clicks = random.exponential(random.uniform(1, 8), frames) * (
        random.random(frames) < random.random() ** 3
    )
    spectra = random.normal(size=(frames, 4)) / 2 + random.uniform(0, 1.5, 4)
    crackle = smooth_curve(clicks[:, None] * spectra.clip(0), bands)
    crackle[1:] = np.maximum(crackle[1:], crackle[:-1] * random.uniform(0, 0.8))  # its decay
    noise += crackle
    noise = cut_top(noise, random) if random.random() < CUT_NOISE_SHARE else noise
    return noise - mean_level(noise)


def cut_top(features: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Take away up to 30 % of the bands, as a lower sample rate or a codec does."""
    bands = features.shape[1]
    above = np.arange(bands, dtype=np.float32) - bands * random.uniform(0.7, 1)
    return features - np.clip(15 * above, 0, random.uniform(10, 90))


def drop_out(features: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Lose a few frames. An event goes on through such a gap."""
    start, features = random.integers(len(features)), features.copy()
    gap = features[start : start + random.integers(2, 16)]
    gap[:] = np.maximum(gap - random.uniform(30, 200), SILENCE_DB)
    return features


def pad(example: Batch, random: np.random.Generator) -> Batch:
    """Turn the start or the end of a window, or all of it, into digital silence without events."""
    count = len(example["frames"])
    silent = np.arange(count) < random.integers(1, count + count // 4)
    silent = (silent if random.random() < 0.5 else silent[::-1])[:, None]
    rows = silent.repeat(len(example["features"]) // count, axis=0)
    labels = {key: np.where(silent, 0, example[key]) for key in TIMED_LABELS}
    if "certainty" in example:
        labels["certainty"] = np.where(silent, 1, example["certainty"])
    # The silence may have swallowed the sound of a tag, so only absent tags still count.
    return (
        example
        | labels
        | {
            "features": np.where(rows, np.float32(SILENCE_DB), example["features"]),
            "tag_weights": example["tag_weights"] * (1 - example["tags"]),
        }
    )


@cache
def _fluctuations(bands: int) -> np.ndarray:
    """How the levels of steady noise scatter: most in the low bands, which hold few FFT bins."""
    draws = np.random.default_rng(0).standard_normal(
        (FLUCTUATION_FRAMES + 1, bands + 1), np.float32
    )
    smoothed = (draws[1:, 1:] + draws[:-1, 1:] + draws[1:, :-1] + draws[:-1, :-1]) / 2
    return smoothed * np.linspace(4.5, 1.5, bands, dtype=np.float32)
