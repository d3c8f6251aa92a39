"""`sedflow init` on many clips of noise, against ten times its time on a tenth of them."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import Row, Usage, time_command
from sedflow.events import Event
from sedflow.labels.write import write_events

CLIPS, CLASSES, RATE = 20_000, 10, 16_000


def time_init(folder: Path, clips: int) -> Usage:
    """The clips last one second each, so all must be compared in the search for copies."""
    random = np.random.default_rng(0)
    audio, labels, table = folder / "audio", folder / "labels.tsv", {}
    audio.mkdir(parents=True)
    for number in range(clips):
        soundfile.write(audio / f"{number}.wav", random.integers(-999, 999, RATE, np.int16), RATE)
        drawn = enumerate(random.integers(CLASSES, size=3))
        table[f"{number}.wav"] = [Event(n / 4, n / 4 + 0.2, f"class {c}") for n, c in drawn]
    write_events(table, labels, "dcase")
    sedflow = Path(sys.executable).with_name("sedflow")
    return time_command([sedflow, "init", folder / "study", "--audio", audio, "--labels", labels])


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        few = time_init(Path(folder, "few"), CLIPS // 10)
        many = time_init(Path(folder, "many"), CLIPS)
    linear = few._replace(seconds=10 * few.seconds)
    yield Row.of(f"init, {CLIPS:,} clips", "10 times its time on a tenth", many, linear, target=1)
