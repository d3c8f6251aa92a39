"""Small folders of recordings, and tables that label them."""

import zlib

import numpy as np
import soundfile

RATE = 8000


def record(path, seconds=1.0, channels=1, sound=None):
    """Noise that is the same for one `sound`, which defaults to the path."""
    random = np.random.default_rng(zlib.crc32(str(sound or path).encode()))
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = random.integers(-3000, 3000, (round(seconds * RATE), channels), np.int16)
    soundfile.write(path, samples, RATE)
    return path


def table(path, rows, *extra, header=("filename", "onset", "offset", "event_label")):
    lines = ["\t".join(map(str, row)) + "\n" for row in [(*header, *extra), *rows]]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def tag_table(path, rows, *extra):
    return table(path, rows, *extra, header=("filename", "event_labels"))


def dogs(folder, count=4, channels=1):
    """Recordings `0.wav`, `1.wav` and so on, and for each a row with one event."""
    for number in range(count):
        record(folder / f"{number}.wav", channels=channels)
    return [(f"{number}.wav", 0.1, 0.5, "dog") for number in range(count)]
