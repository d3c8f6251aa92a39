"""Synthetic audio for the tests of features."""

import numpy as np

FOUR = ("left", "right", "mean", "difference")


def stereo_scene(seconds, rate):
    """A chirp and bursts of noise, in even 16-bit steps, so that every mix is exact in 16 bits."""
    time = np.arange(round(seconds * rate))[:, None] / rate
    noise = np.random.default_rng(0).standard_normal((len(time), 2))
    chirp = np.sin(2 * np.pi * 1000 * time**2 + [0, 0.3]) * [0.2, 0.1]
    audio = chirp + noise * np.where(time % 0.5 < 0.2, 0.05, 0.002)
    return (np.round(audio * 2**14) / 2**14).astype(np.float32)


def features(audio, settings):
    return np.concatenate(list(settings.compute([audio.astype(np.float32)])))
