"""Gives a mono sound a direction. Both kinds return (2, samples), and keep its onset."""

from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

from sedflow.core.errors import UserError

MAX_DELAY_S = 0.0006  # between a person's ears
MAX_RESPONSE_SAMPLES = 100_000_000


class Panner:
    def __init__(self, sample_rate_hz: int) -> None:
        self.rate = sample_rate_hz

    def place(self, sound: np.ndarray, random: Generator) -> np.ndarray:
        """The far ear hears it later and softer."""
        side = random.uniform(-1, 1)
        delay, near = round(abs(side) * MAX_DELAY_S * self.rate), int(side > 0)
        stereo = np.zeros((2, len(sound) + delay), np.float32)
        stereo[near, : len(sound)] = sound
        stereo[1 - near, delay:] = sound * (1 - 0.7 * abs(side))
        return stereo


class Room:
    def __init__(self, path: Path, sample_rate_hz: int) -> None:
        responses, rate = _read_sofa(path)
        self.responses = [
            _from_arrival(soxr.resample(np.ascontiguousarray(each.T), rate, sample_rate_hz).T)
            for each in responses
        ]

    def place(self, sound: np.ndarray, random: Generator) -> np.ndarray:
        from scipy.signal import fftconvolve

        return fftconvolve(
            sound[None], self.responses[random.integers(len(self.responses))], axes=1
        )


def _from_arrival(response: np.ndarray) -> np.ndarray:
    """Drop the sound's time of flight, which would put every event later than its label."""
    level = np.abs(response).max(axis=0)
    return response[:, np.argmax(level >= level.max() / 100) :]


def _read_sofa(path: Path) -> tuple[np.ndarray, float]:
    import h5py

    wanted = "give a SOFA file of impulse responses for two ears"
    try:
        with h5py.File(path) as file:
            stored, rate = file["Data.IR"], float(np.ravel(file["Data.SamplingRate"])[0])
            if stored.ndim != 3 or stored.shape[1] != 2 or not stored.size:
                raise UserError(f"{path} holds responses of shape {stored.shape}: {wanted}")
            if stored.size > MAX_RESPONSE_SAMPLES:
                raise UserError(f"{path} holds over {MAX_RESPONSE_SAMPLES:,} samples: use fewer")
            responses = stored[()].astype(np.float32)
            delays = np.broadcast_to(file.get("Data.Delay", 0), stored.shape[:2])
    except (OSError, KeyError, ValueError) as error:
        raise UserError(f"cannot read {path} ({error}): {wanted}") from None
    lags = np.rint(delays - delays.min(axis=1, keepdims=True))
    sound = np.isfinite(responses).all() and responses.any(axis=(1, 2)).all()
    if not (sound and 1e3 <= rate <= 1e6 and lags.max() <= rate / 100):
        raise UserError(f"{path} has a silent or invalid response, rate or delay: {wanted}")
    longest = int(lags.max())
    delayed = [
        [np.pad(ear, (lag, longest - lag)) for ear, lag in zip(ears, its.astype(int), strict=True)]
        for ears, its in zip(responses, lags, strict=True)
    ]
    return np.array(delayed), rate
