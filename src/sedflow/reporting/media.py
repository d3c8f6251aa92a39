"""A few seconds of a recording as a spectrogram and a sound, for a page."""

import base64
import io
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from PIL import Image

from sedflow.core.events import Event
from sedflow.io.audio import Excerpt, read_audio
from sedflow.io.sources import Source

COLUMNS, ROWS, SHADES = 800, 128, 32
RANGE_DB, BLACK_SHARE = 70, 0.05  # a picture is black below either
PLAYED_RATES_HZ = (8000, 16000, 22050, 32000, 44100)  # MP3 and every browser take these
AUDIBLE_HZ, ULTRASONIC_RATE_HZ, SLOWER = 16_000, 100_000, 10
CONTEXT_S = (1.0, 3.0)  # on each side of an event: its own length, within these bounds
_MARKED_HZ = (100, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 50_000, 100_000, 150_000)
_COLOURS = np.array([(13, 17, 38), (70, 36, 112), (182, 60, 104), (247, 148, 65), (253, 244, 191)])


class Media(NamedTuple):
    spectrogram: str  # both are data URLs
    sound: str
    frequencies: list[tuple[int, float]]
    slower: int


class Clip:
    """Reads only the excerpt, wherever in the recording it lies, and brings it to full volume."""

    def __init__(
        self, excerpt: Excerpt, rate_hz: int, rows: int = ROWS, columns: int = COLUMNS
    ) -> None:
        samples = read_audio(excerpt, rate_hz, mono=True)[:, 0]
        samples -= samples.mean()
        self.samples, self.rate_hz = samples * 0.9 / max(np.abs(samples).max(), 1e-12), rate_hz
        self.decibels = self._levels(rows, columns)  # as (columns, rows)

    @property
    def frequencies(self) -> list[tuple[int, float]]:
        """Marks for the axis: hertz, and percent of the spectrogram's height."""
        marks: list[tuple[int, float]] = []
        for hz in _MARKED_HZ:
            height = round(100 * float(self._height(hz)), 1)
            if (marks[-1][1] + 12 if marks else 8) < height < 94:
                marks.append((hz, height))
        return marks

    @cached_property
    def slower(self) -> int:
        """How many times it is slowed down, so that what stands out in it can be heard."""
        if self.rate_hz <= 2 * AUDIBLE_HZ:
            return 1
        ordered = np.sort(self.decibels.T)  # sorting is several times as quick as `np.median`
        peaks, usual = ordered[:, -1], ordered[:, ordered.shape[1] // 2]
        rises = np.where(peaks < peaks.max() - RANGE_DB / 2, 0, peaks - usual)
        high = rises[int(len(rises) * self._height(AUDIBLE_HZ)) + 1 :].max(initial=0)
        # In a bat recorder's file, ultrasound need not be the loudest thing.
        share = 0.5 if self.rate_hz > ULTRASONIC_RATE_HZ else 1
        return SLOWER if high >= share * rises.max() > 0 else 1

    def picture(self) -> bytes:
        ordered = np.sort(self.decibels, axis=None)
        top = ordered[-1]
        floor = max(top - RANGE_DB, ordered[int(BLACK_SHARE * len(ordered))])
        levels = np.clip((self.decibels - floor) / max(top - floor, 1), 0, 1)
        image = Image.fromarray(np.round(levels.T[::-1] * (SHADES - 1)).astype(np.uint8))
        stops = np.linspace(0, SHADES - 1, len(_COLOURS))
        palette = np.column_stack([np.interp(range(SHADES), stops, each) for each in _COLOURS.T])
        image.putpalette(palette.astype(np.uint8).tobytes())
        image.save(file := io.BytesIO(), "png", compress_level=3)  # thrice as quick as usual
        return file.getvalue()

    def sound(self, format: str) -> bytes:
        rate_hz = self.rate_hz / self.slower
        played = next((each for each in PLAYED_RATES_HZ if each >= rate_hz), PLAYED_RATES_HZ[-1])
        samples = soxr.resample(self.samples, rate_hz, played).clip(-1, 1)
        soundfile.write(file := io.BytesIO(), samples, played, format=format)
        return file.getvalue()

    def embedded(self) -> Media:
        urls = data_url("image/png", self.picture()), data_url("audio/mpeg", self.sound("MP3"))
        return Media(*urls, self.frequencies, self.slower)

    def _levels(self, rows: int, columns: int) -> np.ndarray:
        """A frame spans some columns, so that no sample is skipped and short sounds stay sharp."""
        step = len(self.samples) / columns
        size = 2 ** math.ceil(math.log2(max(256, 2 * step, min(4 * step, self.rate_hz / 40))))
        frames = np.lib.stride_tricks.sliding_window_view(np.pad(self.samples, size // 2), size)
        centres = ((np.arange(columns) + 0.5) * step).astype(int)
        windowed = frames[centres] * (size * np.hanning(size)).astype(np.float32)
        spectra = np.abs(np.fft.rfft(windowed, norm="forward"))  # `norm` keeps it in float32
        heights = self._height(np.fft.rfftfreq(size, 1 / self.rate_hz))
        first_bins = np.searchsorted(heights, np.arange(rows) / rows)
        return 20 * np.log10(np.maximum.reduceat(spectra, first_bins, axis=1) + 1e-9)

    def _height(self, hz: float | np.ndarray) -> np.ndarray:
        """From 0 to 1. This is the mel scale at speech's rates, and more even at higher ones."""
        knee_hz = max(700, self.rate_hz / 20)
        return np.log1p(np.divide(hz, knee_hz)) / math.log1p(self.rate_hz / 2 / knee_hz)


def around(source: Source, event: Event, longest_s: float) -> Excerpt:
    """An event with its context. Ultrasound gets less, as it is slowed down."""
    least_s = CONTEXT_S[0] / (SLOWER if source.sample_rate_hz > ULTRASONIC_RATE_HZ else 1)
    context_s = min(max(event.offset - event.onset, least_s), CONTEXT_S[1])
    start_s, end_s = (
        max(0, event.onset - context_s),
        min(source.duration_s, event.offset + context_s),
    )
    return Excerpt(source.path, start_s, min(end_s - start_s, longest_s))


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
