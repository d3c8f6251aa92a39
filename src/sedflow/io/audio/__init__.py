"""Reads audio in blocks. A recording's length is what its file holds, whatever its header says."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from sedflow.core.errors import UserError
from sedflow.io.audio.contents import Part, find_parts
from sedflow.io.audio.downmix import downmix
from sedflow.io.audio.samples import Samples
from sedflow.io.audio.track import (
    MAX_CHANNELS,
    MAX_RATE_HZ,
    MIN_RATE_HZ,
    REPAIR,
    AudioError,
    ByteRange,
    RatedBlocks,
)

__all__ = [
    "MAX_CHANNELS",
    "MAX_RATE_HZ",
    "MIN_RATE_HZ",
    "Audio",
    "AudioInfo",
    "Excerpt",
    "Samples",
    "check_samples",
    "notes_on",
    "probe",
    "read_audio",
    "read_blocks",
]

MAX_BLOCK_VALUES = 1 << 20


class Excerpt(NamedTuple):
    """A stretch of a recording, which ends early if the file does."""

    path: Path
    start_s: float
    length_s: float

    def __str__(self) -> str:
        return f"{self.path} from {self.start_s:g} s"


Audio = Path | Samples | Excerpt


class AudioInfo(NamedTuple):
    """Where the rate or the number of channels changes within a file, these are the highest."""

    duration_s: float
    sample_rate_hz: int
    channels: int


def probe(audio: Audio) -> AudioInfo:
    if isinstance(audio, Samples):
        length, channels = audio.array.shape
        return AudioInfo(length / audio.sample_rate_hz, audio.sample_rate_hz, channels)
    if isinstance(audio, Excerpt):
        return probe(audio.path)._replace(duration_s=audio.length_s)
    with _open(audio) as (_, parts):
        return _summarise(parts)


def notes_on(path: Path) -> list[str]:
    """What is wrong with a file that can still be read. Each is worded to follow its name."""
    with _open(path) as (_, parts):
        if len(parts) == 1:
            return list(parts[0].track.notes)
        notes = [f"is {len(parts):,} recordings joined together. They are read one after another."]
        for number, part in enumerate(parts, 1):
            notes += (f"(part {number}) {note}" for note in part.track.notes)
        return notes


def check_samples(path: Path) -> None:
    """Refuse NaN now, not when the file is first used. Only floating-point files are read."""
    with _open(path) as (file, parts):
        for _ in _decode(file, [part for part in parts if part.track.may_hold_nan], 1 << 16):
            pass


def read_blocks(
    audio: Audio, sample_rate_hz: int, mono: bool = False, block_s: float = 2.0
) -> Iterator[np.ndarray]:
    """Float32 blocks of (samples, channels), never empty. `mono` averages all the channels."""
    if isinstance(audio, Samples):
        info = probe(audio)
        blocks = audio.blocks(_block_samples(info, sample_rate_hz, block_s))
        yield from _conform(blocks, sample_rate_hz, 1 if mono else info.channels)
        return
    with _open(audio.path if isinstance(audio, Excerpt) else audio) as (file, parts):
        info = _summarise(parts)
        if isinstance(audio, Excerpt):
            blocks = _decode_between(file, parts, audio.start_s, audio.start_s + audio.length_s)
        else:
            blocks = _decode(file, parts, _block_samples(info, sample_rate_hz, block_s))
        yield from _conform(blocks, sample_rate_hz, 1 if mono else info.channels)


def read_audio(audio: Audio, sample_rate_hz: int, mono: bool = False) -> np.ndarray:
    """The whole recording, as float32 (samples, channels)."""
    return np.concatenate(list(read_blocks(audio, sample_rate_hz, mono)))


@contextmanager
def _open(path: Path) -> Iterator[tuple[io.FileIO, list[Part]]]:
    try:
        if path.is_fifo():
            raise AudioError("is a pipe, and audio is read more than once. Save it first.")
        with io.FileIO(path) as file:
            status = os.fstat(file.fileno())
            if not status.st_size:
                raise AudioError("is empty (0 bytes). Copy it again, or remove it.")
            # The header counts too, as a disk's clock may be too coarse to show a change.
            version = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns, file.read(4096))
            parts = _known_parts(path, status.st_size, version)
            if not parts:
                parts[:] = find_parts(ByteRange(file, 0, status.st_size))
            yield file, parts
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    except AudioError as error:
        raise UserError(f"{path} {error}") from error


@lru_cache(256)
def _known_parts(path: Path, size: int, version: tuple) -> list[Part]:
    """A list that `_open` fills, so that a file is examined once however often it is read."""
    return []


def _summarise(parts: list[Part]) -> AudioInfo:
    tracks = [part.track for part in parts]
    return AudioInfo(
        sum(track.duration_s for track in tracks),
        max(track.rate_hz for track in tracks),
        max(track.channels for track in tracks),
    )


def _decode(file: io.FileIO, parts: list[Part], samples: int) -> RatedBlocks:
    for part in parts:
        yield from _decode_part(file, part, samples)


def _decode_part(file: io.FileIO, part: Part, samples: int, first: int = 0) -> RatedBlocks:
    """Exactly as many samples as `probe` counts, from the `first` on, or an error."""
    decode = partial(part.track.decode, first=first) if first else part.track.decode
    rest = part.track.length - first
    for rate_hz, block in decode(ByteRange(file, part.start, part.end), samples):
        if rest > 0:
            yield rate_hz, block[:rest]
        rest -= len(block)
    if rest > 0:
        raise AudioError(f"is damaged, or changed while it was read. {REPAIR}")


def _decode_between(
    file: io.FileIO, parts: list[Part], start_s: float, end_s: float
) -> RatedBlocks:
    """A track that can't seek is decoded from its start."""
    starts_s = accumulate((part.track.duration_s for part in parts), initial=0.0)
    for part, at_s in zip(parts, starts_s, strict=False):
        track = part.track
        if at_s + track.duration_s <= start_s:
            continue
        first = max(0, int((start_s - at_s) * track.rate_hz)) * track.can_seek
        at_s += first / track.rate_hz
        for rate_hz, block in _decode_part(file, part, 1 << 16, first):
            wanted = slice(*(max(0, round((each - at_s) * rate_hz)) for each in (start_s, end_s)))
            if len(block[wanted]):
                yield rate_hz, block[wanted]
            at_s += len(block) / rate_hz
            if at_s >= end_s:
                return


def _block_samples(info: AudioInfo, to_hz: int, block_s: float) -> int:
    most_s = MAX_BLOCK_VALUES // info.channels / max(info.sample_rate_hz, to_hz)
    return max(1, round(min(block_s, most_s) * info.sample_rate_hz))


def _conform(rated: RatedBlocks, to_hz: int, channels: int) -> Iterator[np.ndarray]:
    """Blocks of any rates and channels, as blocks of one rate and number of channels."""
    is_empty = True
    for from_hz, run in groupby(rated, key=lambda pair: pair[0]):
        blocks = _with_channels((block for _, block in run), channels)
        if from_hz != to_hz:
            blocks = _resample(blocks, from_hz, to_hz, channels)
        for block in filter(len, blocks):
            is_empty = False
            yield block
    if is_empty:  # the recording is shorter than one sample at the new rate
        yield np.zeros((1, channels), np.float32)


def _with_channels(blocks: Iterator[np.ndarray], channels: int) -> Iterator[np.ndarray]:
    """One channel is the downmix of all. A block with too few repeats those that it has."""
    for count, run in groupby(blocks, key=lambda block: block.shape[1]):
        if count == channels:
            yield from run
        elif channels == 1:
            yield from downmix(run)
        else:
            yield from (block[:, np.arange(channels) % count] for block in run)


def _resample(
    blocks: Iterator[np.ndarray], from_hz: int, to_hz: int, channels: int
) -> Iterator[np.ndarray]:
    stream = soxr.ResampleStream(from_hz, to_hz, channels)
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block))
    yield stream.resample_chunk(np.zeros((0, channels), np.float32), last=True)
