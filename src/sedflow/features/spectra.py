"""Cuts audio into batches of frames, and computes their spectra."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from sedflow.core.blocks import Blocks, overlapping, reflected
from sedflow.features.base import Channel
from sedflow.features.framing import Framing

BATCH_SAMPLES = 1 << 18  # a channel's frames hold this many, which fit the processor's cache


def mix(sources: np.ndarray, channels: tuple[Channel, ...]) -> np.ndarray:
    """Mix the named channels from the recording's own, which lie along the first axis."""
    if len(sources) == 1 and len(channels) == 1:
        return sources
    return _mixing_matrix(len(sources), channels) @ sources


@cache
def _mixing_matrix(sources: int, channels: tuple[Channel, ...]) -> np.ndarray:
    own = np.eye(sources, dtype=np.float32)
    rows = {
        "left": own[0],
        "right": own[1],
        "mean": own.mean(axis=0),
        "difference": own[0] - own[1],
    }
    return np.array([rows[channel] for channel in channels])


def batches(audio: Blocks, settings: Framing, centred: bool = False) -> Iterator[np.ndarray]:
    """Yield arrays of (channels, samples) that hold whole frames. There is at least one."""
    # Once glibc has freed a block this large, it reuses smaller ones. Until then it returns them
    # to the system after each batch, and the page faults take up to half of the time.
    np.empty(1 << 24, np.uint8)
    length, hop = settings.frame_samples, settings.hop_samples
    if centred:  # on sample i * hop; an odd frame has its extra sample before that
        audio = reflected(audio, before=(length + 1) // 2, after=length // 2)
    step = hop * max(1, BATCH_SAMPLES // settings.fft_samples)
    for index, piece in enumerate(overlapping(audio, step + length - hop, step)):
        if len(piece) >= length:
            yield piece.T
        elif index == 0:
            yield np.pad(piece.T, ((0, 0), (0, length - len(piece))))


def frames(batch: np.ndarray, settings: Framing) -> np.ndarray:
    """View a batch as (channels, frames, samples)."""
    length, hop = settings.frame_samples, settings.hop_samples
    shape = (len(batch), (batch.shape[1] - length) // hop + 1, length)
    channel, sample = batch.strides
    return np.lib.stride_tricks.as_strided(batch, shape, (channel, hop * sample, sample))


def cosine_window(length: int, shape: str, periodic: bool) -> np.ndarray:
    symmetric = np.hanning if shape == "hann" else np.hamming
    return symmetric(length + periodic)[:length]


class Transform:
    """Turns a batch into complex spectra of (channels, frames, bins), for the named channels."""

    def __init__(
        self, settings: Framing, window: np.ndarray, channels: tuple[Channel, ...]
    ) -> None:
        self.settings, self.channels = settings, channels
        # NumPy stays in single precision only when it normalises, so the window undoes that.
        self.window = (window * settings.fft_samples).astype(np.float32)
        self.padded = np.zeros((0, 0, 0), np.float32)

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        framed = frames(mix(batch, self.channels), self.settings)
        if self.padded.shape[:2] != framed.shape[:2]:
            self.padded = np.zeros((*framed.shape[:2], self.settings.fft_samples), np.float32)
        with np.errstate():  # restores the size of the buffer
            np.setbufsize(16)  # or NumPy copies the overlapping frames through it: 3 times slower
            np.multiply(framed, self.window, out=self.padded[..., : len(self.window)])
        return np.fft.rfft(self.padded, norm="forward")


def frame_energies(batch: np.ndarray, settings: Framing) -> np.ndarray:
    """Sum each frame's squared samples, without a window, as (frames, named channels)."""
    framed = frames(mix(batch, settings.channels), settings)
    return np.vecdot(framed, framed).T
