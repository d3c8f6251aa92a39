"""Changes to a recording that another day, recorder or archive could bring."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from sedflow.datasets.soundscapes.space import Room

# Each takes mono samples, their rate and a random generator, and returns samples and a rate.
Change = Callable[[np.ndarray, int, np.random.Generator], tuple[np.ndarray, int]]


class Condition(NamedTuple):
    name: str
    change: Change
    target: float | None = None  # the share of the clean event F1 that should remain


def dropouts(audio, rate, random):
    return audio * (np.arange(len(audio)) / rate % 4 < 3.9), rate


def padded(audio, rate, random):
    return np.pad(audio, (0, 3 * rate)), rate


def half_rate(audio, rate, random):
    return soxr.resample(audio, rate, rate // 2), rate // 2


def quiet(audio, rate, random):
    return audio / 100, rate


def clipped(audio, rate, random):
    limit = np.quantile(np.abs(audio), 0.99)
    return audio.clip(-limit, limit), rate


def coded(audio, rate, random):
    file = io.BytesIO()
    soundfile.write(file, audio, rate, format="MP3", compression_level=0.9, bitrate_mode="VARIABLE")
    file.seek(0)
    return soundfile.read(file)


def in_room(audio, rate, random, sofa: Path):
    heard = Room(sofa, rate).place(audio, random)[0, : len(audio)]
    return heard * np.abs(audio).max() / np.abs(heard).max(), rate


def in_rain(audio, rate, random, clips: list[Path], snr_db: float):
    """Add clips of equal power, drawn at random, `snr_db` under the power of the recording."""
    rain = np.zeros(0)
    while len(rain) < len(audio):
        clip, clip_rate = soundfile.read(clips[random.integers(len(clips))])
        rain = np.append(rain, soxr.resample(clip / clip.std(), clip_rate, rate))
    rain = rain[: len(audio)]
    return audio + rain * audio.std() / rain.std() * 10 ** (-snr_db / 20), rate


def conditions(corpora: Path) -> list[Condition]:
    """The rain is from folds 4 and 5 of ESC-10. Folds 1 to 3 were heard in development."""
    rain = partial(in_rain, clips=sorted(corpora.glob("soundbank/rain/[45]-*")))
    return [
        Condition("0.1 s of digital silence every 4 s", dropouts, 0.95),
        Condition("3 s of digital silence at the end", padded, 0.95),
        Condition("Half the sample rate", half_rate, 0.95),
        Condition("40 dB quieter", quiet, 0.95),
        Condition("Rain 20 dB under the signal", partial(rain, snr_db=20), 0.95),
        Condition("Rain 10 dB under the signal", partial(rain, snr_db=10), 0.85),
        Condition("A room", partial(in_room, sofa=min(corpora.glob("rooms/*.sofa")))),
        Condition("MP3 at a low bit rate", coded),
        Condition("The loudest 1 % of samples clipped", clipped),
    ]


def write_degraded(source: Path, folder: Path, change: Change) -> None:
    """Copy a folder of recordings with a change, in 16 bits as a recorder would store them."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    for path in sorted(source.iterdir()):
        audio, rate = change(*soundfile.read(path), random)
        soundfile.write(folder / path.name, audio / max(1, np.abs(audio).max()), rate, "PCM_16")
