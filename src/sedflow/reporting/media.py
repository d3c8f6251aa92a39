"""A few seconds of a recording as a spectrogram and a sound, small enough to embed in a page."""

import base64
import io
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from PIL import Image

from sedflow.datasets.manifest import Recording
from sedflow.io.audio import read_excerpt

COLUMNS, ROWS, SHADES = 800, 128, 32
RANGE_DB = 70
MP3_RATES_HZ = (8000, 16000, 22050, 32000, 44100)
_MARKED_HZ = (100, 1000, 4000, 8000, 16_000, 50_000, 100_000)
_COLOURS = np.array([(13, 17, 38), (70, 36, 112), (182, 60, 104), (247, 148, 65), (253, 244, 191)])


class Media(NamedTuple):
    spectrogram: str  # both are data URLs
    sound: str
    frequencies: list[tuple[int, float]]  # hertz, and percent of the spectrogram's height


def make_media(recording: Recording, start_s: float, length_s: float) -> Media:
    """Reads only the excerpt, wherever in the recording it lies."""
    rate = recording.sample_rate_hz
    samples = read_excerpt(Path(recording.path), start_s, length_s, rate)
    samples -= samples.mean()
    samples *= 0.9 / max(np.abs(samples).max(), 1e-12)
    heights = ((hz, round(100 * float(_mel(hz) / _mel(rate / 2)), 1)) for hz in _MARKED_HZ)
    frequencies = [(hz, height) for hz, height in heights if 8 < height < 94]
    return Media(_spectrogram(samples, rate), _sound(samples, rate), frequencies)


def _spectrogram(samples: np.ndarray, rate: int) -> str:
    size = 2 ** max(4, math.ceil(math.log2(rate / 40)))  # 25 to 50 ms: no sample is skipped
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, size // 2), size)
    centres = ((np.arange(COLUMNS) + 0.5) * len(samples) / COLUMNS).astype(int)
    spectra = np.abs(np.fft.rfft(frames[centres] * np.hanning(size).astype(np.float32)))
    bins = _mel(np.fft.rfftfreq(size, 1 / rate))
    first_bins = np.searchsorted(bins, np.linspace(0, bins[-1], ROWS, endpoint=False))
    decibels = 20 * np.log10(np.maximum.reduceat(spectra, first_bins, axis=1) + 1e-9)
    floor = max(decibels.max() - RANGE_DB, np.percentile(decibels, 5))
    levels = np.clip((decibels - floor) / max(decibels.max() - floor, 1), 0, 1)

    image = Image.fromarray(np.round(levels.T[::-1] * (SHADES - 1)).astype(np.uint8))
    stops = np.linspace(0, SHADES - 1, len(_COLOURS))
    palette = np.column_stack([np.interp(range(SHADES), stops, each) for each in _COLOURS.T])
    image.putpalette(palette.astype(np.uint8).tobytes())
    image.save(file := io.BytesIO(), "png")
    return _data_url("image/png", file)


def _sound(samples: np.ndarray, rate: int) -> str:
    played = next((each for each in MP3_RATES_HZ if each >= rate), MP3_RATES_HZ[-1])
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(samples, rate, played), played, format="MP3")
    return _data_url("audio/mpeg", file)


def _mel(hz: float | np.ndarray) -> np.ndarray:
    return np.log1p(np.divide(hz, 700))


def _data_url(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
