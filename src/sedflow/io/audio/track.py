"""What every decoder works on and gives back."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

MIN_RATE_HZ, MAX_RATE_HZ = 100, 1_000_000
MAX_CHANNELS = 64
MAX_PEAK = 1e6  # full scale is 1; far above this, spectra overflow float32

REPAIR = "Copy it again, or keep what is left with `ffmpeg -i FILE -af aresample=async=1 copy.wav`."

# Float32 blocks of (samples, channels), each with its sample rate.
RatedBlocks = Iterator[tuple[int, np.ndarray]]


class AudioError(Exception):
    """Why a recording cannot be read, worded to follow its name."""


class ByteRange(io.RawIOBase):
    """The bytes of an open file from `start` to `end`, as a file of their own."""

    def __init__(self, file: io.FileIO, start: int, end: int) -> None:
        self.file, self.start, self.size = file, start, end - start
        self.position = 0

    def part(self, start: int, end: int) -> "ByteRange":
        return ByteRange(self.file, self.start + start, self.start + end)

    def read_at(self, position: int, count: int) -> bytes:
        self.seek(position)
        content = self.file.read(max(0, min(count, self.size - self.position))) or b""
        self.position += len(content)
        return content

    def readinto(self, buffer: Any) -> int:
        self.seek(self.position)  # another range may have moved the file
        count = self.file.readinto(memoryview(buffer)[: max(0, self.size - self.position)]) or 0
        self.position += count
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = min(max(0, offset + (0, self.position, self.size)[whence]), self.size)
        self.file.seek(self.start + self.position)
        return self.position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


@dataclass(frozen=True)
class Track:
    """The sound in a range of bytes. Where its rate or channels change, these are the highest."""

    rate_hz: int
    channels: int
    length: int  # in samples, each at its own rate
    duration_s: float
    decode: Callable[..., RatedBlocks]  # takes the bytes, and about how many samples a block has
    notes: tuple[str, ...] = ()  # worded to follow the recording's name
    may_hold_nan: bool = False
    can_seek: bool = False  # whether `decode` also takes the number of the first sample


def length_notes(held_s: float, stated_s: float) -> tuple[str, ...]:
    cause = " It may have been cut short." if stated_s - held_s > 0.1 else ""
    return (
        f"holds {held_s:,.3f} s of audio, but its header says {stated_s:,.3f} s.{cause} "
        "What it holds is read.",
    )


def check_format(rate_hz: float, channels: int) -> None:
    if not (MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ and 1 <= channels <= MAX_CHANNELS):
        raise AudioError(
            f"has {channels} channels at {rate_hz} Hz. Convert it to at most "
            f"{MAX_CHANNELS} channels, at {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz."
        )


def check_peak(block: np.ndarray) -> np.ndarray:
    if not np.abs(block).max(initial=0) <= MAX_PEAK:
        raise AudioError(
            f"has samples that are NaN, infinite or above {MAX_PEAK:g} times full scale. "
            "Export it again, or remove it."
        )
    return block


def to_float(samples: np.ndarray) -> np.ndarray:
    """Float32 with a full scale of 1. Integers are taken for PCM."""
    block = samples.astype(np.float32, order="K")
    if samples.dtype.kind in "iu":
        full_scale = 2.0 ** (8 * samples.itemsize - 1)
        block -= full_scale * (samples.dtype.kind == "u")
        block /= full_scale
    return block
