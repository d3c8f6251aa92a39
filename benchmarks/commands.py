"""The Python API, `init`, `run`, `review` and `calibrate`, as whole processes on synthetic audio.

The detector's network costs almost nothing, so what is timed is the work around it.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from support.detectors import PITCHES_HZ, write_detector, write_tones

from benchmarks.harness import SEDFLOW, Row, Usage, time_command
from sedflow.core.events import Event
from sedflow.io.tsv import write_tsv
from sedflow.labels.write import write_events

REPEATS = 3
RATE, CHECKED_MINUTES = 16_000, 10
ITEMS, VERDICTS = 1_000, 10_000  # ten times the usual review, and the largest
FIRST_DETECT = "import sedflow; sedflow.Detector.load('detector').detect('scenes/0.wav')"


def write_scenes(folder: Path) -> None:
    """Ten minutes at 48 kHz, with two tones a second."""
    labels, amplitudes = list(PITCHES_HZ), np.geomspace(0.05, 0.4, 20)
    tones = [(n / 2, n / 2 + 0.25, labels[n % 2], each) for n, each in enumerate(amplitudes)]
    first = write_tones(folder / "0.wav", tones, seconds=10, rate=48_000)
    for number in range(1, 60):
        shutil.copyfile(first, folder / f"{number}.wav")


def first_detect(folder: Path) -> Row:
    ours, peer = (
        time_command([sys.executable, "-c", code], REPEATS, folder)
        for code in (FIRST_DETECT, "import numpy, onnxruntime")
    )
    work = "`import sedflow`, `Detector.load` and `detect` of 10 s"
    return Row.of(work, "importing NumPy and ONNX Runtime", ours, peer)


def init(folder: Path, minutes_each: int) -> Usage:
    """Of recordings of noise, in each of which one minute was checked."""
    random, table = np.random.default_rng(0), {}
    (folder / "audio").mkdir(parents=True)
    for name in (f"{number}.wav" for number in range(CHECKED_MINUTES)):
        noise = random.integers(-999, 999, 60 * minutes_each * RATE, np.int16)
        soundfile.write(folder / "audio" / name, noise, RATE)
        calls = [Event(121 + 5 * n, 122 + 5 * n, f"class {n % 2}") for n in range(10)]
        table[name] = [Event(120, 180, "[checked]"), *calls]
    write_events(table, folder / "labels.tsv")
    command = [SEDFLOW, "init", "study", "--audio", "audio", "--labels", "labels.tsv"]
    return time_command(command, cwd=folder)


def first_run(folder: Path) -> Usage:
    """Of the study that `init` left, with a training of one epoch."""
    with (folder / "study" / "config.yaml").open("a") as config:
        config.write("systems: {default: {model: {epochs: 1}}}\n")
    return time_command([SEDFLOW, "run"], cwd=folder / "study")


def review(folder: Path, items: int) -> Usage:
    command = [SEDFLOW, "review", "detector", "scenes", "-o", f"review{items}"]
    return time_command([*command, "--count", str(items)], cwd=folder)


def calibrate(folder: Path, count: int) -> Usage:
    """One class's verdicts prove the precision. For the other, it works out how many more would."""
    random, verdicts = np.random.default_rng(0), []
    for number in range(count):
        label, chance = ("low", 0.99) if number % 2 else ("high", 0.9)
        verdict = "yes" if random.random() < chance else "no"
        verdicts.append(("a.wav", number, number + 1, label, round(random.random(), 4), verdict))
    header = ["filename", "onset", "offset", "event_label", "confidence", "verdict"]
    write_tsv(folder / "verdicts.tsv", header, verdicts)
    command = [SEDFLOW, "calibrate", "detector", "verdicts.tsv", "--precision", "0.9"]
    return time_command([*command, "-o", f"calibrated{count}"], cwd=folder)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_detector(folder / "detector")
        write_scenes(folder / "scenes")
        yield first_detect(folder)
        work = f"init, {CHECKED_MINUTES} checked minutes in 10 hours"
        long, short = init(folder / "long", 60), init(folder / "short", 6)
        yield Row.of(work, "the same minutes in 1 hour", long, short, target=1 / 2)
        long, short = first_run(folder / "long"), first_run(folder / "short")
        yield Row.of("its first run, shortened", "the same in 1 hour", long, short, target=1 / 2)
        many, few = review(folder, ITEMS), review(folder, ITEMS // 10)
        yield Row.against_a_tenth(f"review, {ITEMS:,} items", many, few)
        many, few = calibrate(folder, VERDICTS), calibrate(folder, VERDICTS // 10)
        yield Row.against_a_tenth(f"calibrate, {VERDICTS:,} verdicts", many, few)
