"""The search for copies: its cost on clips of noise, and its reach on real recordings.

`python -m benchmarks leaks` gives the cost. `python -m benchmarks.leaks FOLDER...` gives the share
of altered copies that are found, and lists the overlaps among the folders' own recordings. It
needs `ffmpeg`.
"""

import contextlib
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import Row, Usage, time_call
from sedflow.datasets.folder.copies import find_overlaps
from sedflow.datasets.index import index_audio
from sedflow.datasets.manifest import Recording

CLIPS, CLIP_S, RATE = 2_000, 10, 16_000
SAMPLE = 25  # recordings of each folder that are copied
MAX_COPY_S = 10

# The seconds cut from a random sample on, or None for the start of it all; a suffix; the options.
ALTERATIONS = {
    "8 kHz, 10 dB quieter": (None, "wav", "-ar 8000 -af volume=-10dB"),
    "MP3, 128 kbit/s": (None, "mp3", "-ar 44100 -b:a 128k"),
    "MP3, 32 kbit/s": (None, "mp3", "-ar 22050 -b:a 32k"),
    "Ogg Vorbis, quality 2": (None, "ogg", "-ar 32000 -q:a 2"),
    "AAC, 64 kbit/s": (None, "m4a", "-ar 44100 -b:a 64k"),
    "Opus, 64 kbit/s": (None, "opus", "-b:a 64k"),
    "Opus, 24 kbit/s": (None, "opus", "-b:a 24k"),
    "A cut of 2 s": (2, "wav", ""),
    "A cut of 1 s": (1, "wav", ""),
    "A cut of 2 s, MP3, 64 kbit/s": (2, "mp3", "-ar 44100 -b:a 64k"),
    "A cut of 1 s, MP3, 64 kbit/s": (1, "mp3", "-ar 44100 -b:a 64k"),
}


def measure(clips: int) -> dict[str, Usage]:
    """CPU time, of all threads together."""
    noise = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        Path("audio").mkdir()
        for number in range(clips):
            samples = noise.integers(-999, 999, CLIP_S * RATE, np.int16)
            soundfile.write(f"audio/{number}.wav", samples, RATE)
        recordings = index_audio(Path("audio"), "")[0]
        return {
            run: time_call(lambda: find_overlaps(recordings), 1, time.process_time)
            for run in ("first search for copies", "later search for copies")
        }


def rows() -> Iterator[Row]:
    measure(2)  # loads the libraries
    few, many = measure(CLIPS // 10), measure(CLIPS)
    for work, usage in many.items():
        linear = few[work]._replace(seconds=10 * few[work].seconds)
        yield Row.of(f"{work}, {CLIPS:,} clips of {CLIP_S} s", "10 runs on a tenth", usage, linear)


def write_copies(recording: Recording, folder: Path) -> None:
    """Named by the number of the alteration."""
    folder.mkdir(parents=True)
    command, draw = ["ffmpeg", "-v", "error", "-i", recording.path], random.Random(folder.name)
    for number, (seconds, suffix, options) in enumerate(ALTERATIONS.values()):
        start_s = draw.uniform(0, recording.duration_s - seconds) if seconds else 0
        command += f"-ss {start_s} -t {seconds or MAX_COPY_S} {options}".split()
        command.append(f"{folder}/{number}.{suffix}")
    subprocess.run(command, check=True)


def print_reach(folders: list[Path]) -> None:
    """Each kind of copy is sought on its own, among all the recordings of all the folders."""
    by_folder = [index_audio(folder, folder.name)[0] for folder in folders]
    originals = [each for recordings in by_folder for each in recordings]
    for each in find_overlaps(originals)[0]:
        print(f"{each.first.path} and {each.second.path} share {each.seconds:.1f} s")
    sources = {}
    for recordings in by_folder:
        long_enough = [each for each in recordings if each.duration_s > 2]
        for each in random.Random(0).sample(long_enough, min(SAMPLE, len(long_enough))):
            sources[each.checksum] = each
            write_copies(each, Path("copies", each.checksum))
    copies = index_audio(Path("copies"), "")[0]
    print("| Copy |", " | ".join(folder.name for folder in folders), "| Joined to another |")
    print("|---|" + "--:|" * (len(folders) + 1))
    for number, alteration in enumerate(ALTERATIONS):
        made = {r: sources[Path(r.path).parent.name] for r in copies if f"/{number}." in r.filename}
        pairs = {frozenset(each[:2]) for each in find_overlaps([*originals, *made])[0]}
        right = pairs & set(map(frozenset, made.items()))
        found = [source.part for pair in right for source in pair]
        tried = [source.part for source in sources.values()]
        cells = [f"{found.count(f.name)}/{tried.count(f.name)}" for f in folders]
        wrong = [pair for pair in pairs - right if pair & made.keys()]
        print(f"| {alteration} |", " | ".join(cells), f"| {len(wrong)} |", flush=True)


if __name__ == "__main__":
    given = [Path(each).resolve() for each in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        print_reach(given)
