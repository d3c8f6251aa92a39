"""Reads audio in blocks, and refuses a damaged file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile
import soxr

from sedflow.core.errors import UserError

MIN_RATE_HZ, MAX_RATE_HZ = 100, 1_000_000
MAX_CHANNELS = 64
MAX_PEAK = 1e6  # full scale is 1; far above this, spectra overflow float32
MAX_BLOCK_VALUES = 1 << 20

_WAV_SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
# What ffmpeg, SoX and arecord write for the size when they cannot go back to fill it in.
_WAV_UNKNOWN_SIZES = (range(0x7FFF_0000, 0x8000_0001), range(0xFFFF_FFFE, 1 << 32))
_FLAC_UNKNOWN_FRAMES = (1 << 63) - 1
# libsndfile opens a file that was cut short as a shorter one, and says so only in its log.
_CUT_SHORT_IN_LOG = re.compile(
    r"lacks an end-of-stream|from 'ds64'|(SSND|data|riff) : (?!4294967295)\d+ \(should be"
)
_CONVERT = "Convert it to WAV or FLAC, for example with `ffmpeg -i FILE copy.wav`."


class AudioInfo(NamedTuple):
    duration_s: float
    sample_rate_hz: int
    channels: int


def probe(path: Path) -> AudioInfo:
    """Check the header and the end of a file. Only one of unstated length is decoded whole."""
    with _open(path) as decoder:
        if decoder.reaches_stated_end():
            return AudioInfo(decoder.length / decoder.rate, decoder.rate, decoder.channels)
    with _open(path) as decoder:
        length = sum(map(len, decoder.blocks(1 << 16)))
        return AudioInfo(length / decoder.rate, decoder.rate, decoder.channels)


def read_blocks(
    path: Path, sample_rate_hz: int, mono: bool = False, block_s: float = 2.0
) -> Iterator[np.ndarray]:
    """Float32 blocks of (samples, channels), never empty. `mono` averages all the channels."""
    with _open(path) as decoder:
        most = (
            MAX_BLOCK_VALUES // decoder.channels * decoder.rate / max(decoder.rate, sample_rate_hz)
        )
        blocks = decoder.blocks(max(1, round(min(block_s * decoder.rate, most))))
        if mono and decoder.channels > 1:
            blocks = (_mean(block.T)[:, None] for block in blocks)
        if decoder.rate != sample_rate_hz:
            blocks = _resample(
                blocks, decoder.rate, sample_rate_hz, 1 if mono else decoder.channels
            )
        yield from blocks


def read_audio(path: Path, sample_rate_hz: int, mono: bool = False) -> np.ndarray:
    """The whole recording, as float32 (samples, channels)."""
    return np.concatenate(list(read_blocks(path, sample_rate_hz, mono)))


def _mean(channels: np.ndarray) -> np.ndarray:
    """Adding whole channels is several times as fast as `mean` over so short an axis."""
    return sum(channels[1:], channels[0]) * np.float32(1 / len(channels))


def _resample(
    blocks: Iterator[np.ndarray], from_hz: int, to_hz: int, channels: int
) -> Iterator[np.ndarray]:
    stream = soxr.ResampleStream(from_hz, to_hz, channels)
    started = False
    for block in blocks:
        if len(resampled := stream.resample_chunk(np.ascontiguousarray(block))):
            started = True
            yield resampled
    if len(rest := stream.resample_chunk(np.zeros((0, channels), np.float32), last=True)):
        yield rest
    elif not started:  # the recording is shorter than one sample at the new rate
        yield np.zeros((1, channels), np.float32)


class _Sequential(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or soundfile seeks after each read: slow, and an error in FLAC of unstated length."""
        return False


@contextmanager
def _open(path: Path) -> Iterator["_Decoder"]:
    try:
        if path.is_fifo():
            raise UserError(f"{path} is a pipe, and audio is read more than once. Save it first.")
        with path.open("rb", buffering=0) as file:
            if not os.fstat(file.fileno()).st_size:
                raise UserError(f"{path} is empty (0 bytes). Copy it again, or remove it.")
            # The two descriptors share a position, which shows how far libsndfile has read.
            with _Sequential(os.dup(file.fileno())) as sound:
                yield _Decoder(path, file, sound)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    except soundfile.LibsndfileError as error:
        raise UserError(
            f"{path} is not audio, or is damaged or truncated ({error.error_string.rstrip('.')}). "
            f"Copy it again, or remove it. Or, if it plays: {_CONVERT}"
        ) from error


class _Decoder:
    """An open file, with the checks that libsndfile leaves out."""

    def __init__(self, path: Path, file: BinaryIO, sound: soundfile.SoundFile) -> None:
        self.path, self.file, self.sound = path, file, sound
        self.rate: int = sound.samplerate
        self.channels: int = sound.channels
        self.length: int = sound.frames
        self.size = os.fstat(file.fileno()).st_size
        self.length_is_exact = self.length != _FLAC_UNKNOWN_FRAMES
        is_wav = sound.format in ("WAV", "WAVEX") and sound.endian == "FILE"
        self.is_plain_wav = is_wav and sound.subtype in _WAV_SAMPLE_BYTES
        if not MIN_RATE_HZ <= self.rate <= MAX_RATE_HZ or self.channels > MAX_CHANNELS:
            raise UserError(
                f"{path} has {self.channels} channels at {self.rate} Hz. Convert it to at most "
                f"{MAX_CHANNELS} channels, at {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz."
            )
        if self.is_plain_wav:
            self.length = self._wav_length()
        elif sound.format == "MP3":  # without a tag in its first frame, the length is a guess
            self.length_is_exact = bool(re.search(b"Xing|Info", self._bytes_before(4096)))
        elif _CUT_SHORT_IN_LOG.search(sound.extra_info):
            raise self._truncated()
        if not self.length:
            raise self._no_samples()

    def reaches_stated_end(self) -> bool:
        """Leaves the decoder at the end."""
        if self.sound.format not in ("FLAC", "MP3"):
            return True
        if self.length == _FLAC_UNKNOWN_FRAMES:
            return False
        try:
            self.sound.seek(self.length - 1)
        except soundfile.LibsndfileError:
            raise self._truncated() from None
        if not len(self.sound.read(1)):
            return False
        self._check_end(self.length)
        return True

    def blocks(self, samples: int) -> Iterator[np.ndarray]:
        done = 0
        while done < self.length and len(block := self._read(min(samples, self.length - done))):
            done += len(block)
            yield block
        self._check_end(done)

    def _read(self, samples: int) -> np.ndarray:
        """Each channel is contiguous in memory, which the later steps are quicker on."""
        if self.is_plain_wav and self.sound.subtype in ("PCM_16", "PCM_24"):
            return self._read_pcm(samples, _WAV_SAMPLE_BYTES[self.sound.subtype])
        block = np.asfortranarray(self.sound.read(samples, "float32", always_2d=True))
        if not np.abs(block).max(initial=0) <= MAX_PEAK:
            raise UserError(
                f"{self.path} has samples that are NaN, infinite or above {MAX_PEAK:g} times "
                "full scale. Export it again, or remove it."
            )
        return block

    def _read_pcm(self, samples: int, width: int) -> np.ndarray:
        """Several times as fast as libsndfile, which converts one sample at a time."""
        stride = width * self.channels
        spare = 4 - width
        raw = np.empty(spare + samples * stride, np.uint8)
        samples = self.file.readinto(raw[spare:].data) // stride  # type: ignore[attr-defined]
        # Each sample is read as the top of an int32, whose other bytes are then masked off.
        words = np.ndarray((self.channels, samples), "<i4", raw.data, 0, (width, stride)).copy()
        words &= -1 << 8 * spare
        block = words.astype(np.float32)
        block *= 2.0**-31
        return block.T

    def _wav_length(self) -> int:
        stated = int.from_bytes(self._bytes_before(4), "little")
        present = self.size - self.file.tell()
        stride = _WAV_SAMPLE_BYTES[self.sound.subtype] * self.channels
        if not stated and not self.length and present:
            riff_size = int.from_bytes(os.pread(self.file.fileno(), 4, 4), "little")
            if riff_size + 8 != self.size:
                raise UserError(f"{self.path} has a header that was never completed. {_CONVERT}")
        if any(stated in sizes for sizes in _WAV_UNKNOWN_SIZES) and stated > present:
            return present // stride
        if stated // stride > present // stride:
            raise self._truncated() if present else self._no_samples()
        return self.length

    def _check_end(self, samples: int) -> None:
        is_mp3 = self.sound.format == "MP3"
        slack = self.rate // 10 if is_mp3 else 0  # encoders disagree on their padding
        if self.length_is_exact and samples < self.length - slack:
            raise self._truncated()
        if not samples:
            raise self._no_samples()
        # libsndfile stops at the length that it guessed, even in the middle of the audio.
        if is_mp3 and self.size - self.file.tell() > 8192 + self.size // 100:
            raise UserError(f"{self.path} holds more audio than its header says. {_CONVERT}")

    def _bytes_before(self, count: int) -> bytes:
        position = self.file.tell()
        return os.pread(self.file.fileno(), min(count, position), max(0, position - count))

    def _truncated(self) -> UserError:
        return UserError(
            f"{self.path} is truncated: it ends before its header says. Copy it again, "
            "or keep what is there with `ffmpeg -i FILE copy.wav`."
        )

    def _no_samples(self) -> UserError:
        return UserError(f"{self.path} has a header but no audio. Copy it again, or remove it.")
