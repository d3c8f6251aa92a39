"""Decodes with libsndfile, which is quick, but believes every header."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import soundfile

from sedflow.io.audio.track import REPAIR, AudioError, ByteRange, RatedBlocks, Track, check_peak

SAMPLE_BYTES = {
    **dict.fromkeys(("PCM_U8", "PCM_S8", "ULAW", "ALAW"), 1),
    **{"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8},
}
UNKNOWN_LENGTH = (1 << 63) - 1
# On Windows a descriptor belongs to one C runtime, and libsndfile may have another than Python.
SHARES_DESCRIPTORS = sys.platform != "win32"


class _Sequential(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or soundfile seeks after each read, which is slow."""
        return False


@contextmanager
def open_sound(data: ByteRange, **layout: Any) -> Iterator[soundfile.SoundFile]:
    """A whole file is read through its descriptor, which spares many calls into Python.

    Either way, the file's position shows how far libsndfile has read: at first, to the samples.
    """
    descriptor = data.file.fileno()
    is_whole = type(data) is ByteRange and data.size == os.fstat(descriptor).st_size
    data.seek(0)
    with _Sequential(
        os.dup(descriptor) if is_whole and SHARES_DESCRIPTORS else data, **layout
    ) as sound:
        yield sound


def whole_track(sound: soundfile.SoundFile, length: int) -> Track:
    rate_hz, decode = sound.samplerate, partial(_decode, length=length)
    return Track(rate_hz, sound.channels, length, length / rate_hz, decode, can_seek=True)


def raw_track(sound: soundfile.SoundFile, start: int, end: int) -> Track:
    """The uncompressed samples between two positions, in the format of `sound`."""
    rate_hz, channels, subtype = sound.samplerate, sound.channels, sound.subtype
    stride = SAMPLE_BYTES[subtype] * channels
    length = max(0, end - start) // stride
    usual_endian = "BIG" if sound.format in ("AIFF", "CAF", "AU") else "LITTLE"
    endian = usual_endian if sound.endian == "FILE" else sound.endian
    layout = {"samplerate": rate_hz, "channels": channels, "subtype": subtype, "endian": endian}

    def decode(data: ByteRange, samples: int, first: int = 0) -> RatedBlocks:
        raw = data.part(start + first * stride, start + length * stride)
        if endian == "LITTLE" and subtype in ("PCM_16", "PCM_24"):
            while len(block := _read_pcm(raw, min(samples, length), channels, stride // channels)):
                yield rate_hz, block
        else:
            yield from _decode(raw, samples, length=length, format="RAW", **layout)

    is_float = subtype in ("FLOAT", "DOUBLE")
    return Track(rate_hz, channels, length, length / rate_hz, decode, (), is_float, can_seek=True)


def decodable_length(data: ByteRange) -> int | None:
    """How many samples libsndfile gives, or None if it fails."""
    try:
        with open_sound(data) as sound:
            if sound.frames != UNKNOWN_LENGTH and _samples_from(sound, sound.frames - 1):
                return sound.frames
        with open_sound(data) as sound:
            return sum(iter(lambda: len(sound.read(1 << 16, "float32")), 0))
    except soundfile.LibsndfileError:
        return None


def flac_ends_as_stated(data: ByteRange, length: int) -> bool:
    """libsndfile stops at the stated length, so it is shown a header that states more."""
    if length == UNKNOWN_LENGTH:
        return False
    try:
        with open_sound(_RestatedFlac(data, length + 1)) as sound:
            return _samples_from(sound, length - 1) == 1
    except soundfile.LibsndfileError:
        return False


class _RestatedFlac(ByteRange):
    def __init__(self, data: ByteRange, length: int) -> None:
        super().__init__(data.file, data.start, data.start + data.size)
        header = int.from_bytes(data.read_at(0, 26))  # its last 36 bits are the length
        self.header = (header >> 36 << 36 | length % (1 << 36)).to_bytes(26)

    def readinto(self, buffer: Any) -> int:
        restated = self.header[self.position :]
        count = super().readinto(buffer)
        buffer[: min(count, len(restated))] = restated[:count]
        return count


def _samples_from(sound: soundfile.SoundFile, position: int) -> int:
    """How many samples follow a position, counting up to two."""
    try:
        sound.seek(position)
    except soundfile.LibsndfileError:
        return 0
    return len(sound.read(2))


def _decode(
    data: ByteRange, samples: int, first: int = 0, *, length: int, **layout: Any
) -> RatedBlocks:
    """Each channel is contiguous in memory, which the later steps are quicker on."""
    done = first
    try:
        with open_sound(data, **layout) as sound:
            if first:
                sound.seek(first)
            while len(block := sound.read(min(samples, length - done), "float32", always_2d=True)):
                done += len(block)
                yield sound.samplerate, check_peak(np.asfortranarray(block))
    except soundfile.LibsndfileError as error:
        raise AudioError(f"is damaged ({error.error_string.rstrip('.')}). {REPAIR}") from error


def _read_pcm(raw: ByteRange, samples: int, channels: int, width: int) -> np.ndarray:
    """Several times as fast as libsndfile, which converts one sample at a time."""
    stride, spare = width * channels, 4 - width
    buffer = np.empty(spare + samples * stride, np.uint8)
    samples = raw.readinto(buffer[spare:].data) // stride
    # Each sample is read as the top of an int32, whose other bytes are then masked off.
    words = np.ndarray((channels, samples), "<i4", buffer.data, 0, (width, stride)).copy()
    words &= -1 << 8 * spare
    block = words.astype(np.float32)
    block *= 2.0**-31
    return block.T
