"""`sedflow init` and the features stage on many clips of noise, against a tenth of them."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import ONE_THREAD, SEDFLOW, Row, Usage, time_command
from sedflow.config.presets import presets
from sedflow.events import Event
from sedflow.labels.write import write_events

CLIPS, CLASSES, RATE = 20_000, 10, 16_000

ONE_SHARD = """
import sys
from pathlib import Path
from sedflow.features.settings import MelFeatures
from sedflow.features.stage import compute_features
settings = MelFeatures.model_validate_json(sys.argv[1])
compute_features({path.name: path for path in Path("audio").iterdir()}, settings, Path("store"))
"""


def write_clips(folder: Path, clips: int) -> None:
    """The clips last one second each, so all must be compared in the search for copies."""
    random, table = np.random.default_rng(0), {}
    (folder / "audio").mkdir()
    for name in (f"{number}.wav" for number in range(clips)):
        soundfile.write(folder / "audio" / name, random.integers(-999, 999, RATE, np.int16), RATE)
        drawn = enumerate(random.integers(CLASSES, size=3))
        table[name] = [Event(n / 4, n / 4 + 0.2, f"class {c}") for n, c in drawn]
    write_events(table, folder / "labels.tsv", "dcase")


def measure(clips: int) -> dict[str, Usage]:
    init = [SEDFLOW, "init", "study", "--audio", "audio", "--labels", "labels.tsv"]
    settings = presets().settings("features", "desed-logmel").model_dump_json()
    features = [sys.executable, "-c", ONE_SHARD, settings]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_clips(folder, clips)
        return {
            "init": time_command(init, cwd=folder),
            "features in one job": time_command(features, cwd=folder, env=ONE_THREAD),
        }


def rows() -> Iterator[Row]:
    few, many = measure(CLIPS // 10), measure(CLIPS)
    for work, usage in many.items():
        linear = few[work]._replace(seconds=10 * few[work].seconds)
        yield Row.of(f"{work}, {CLIPS:,} clips", "10 runs on a tenth", usage, linear, target=1)
