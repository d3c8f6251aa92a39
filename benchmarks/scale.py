"""`sedflow init`, features and training on many clips of noise, against a tenth of them."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import ONE_THREAD, SEDFLOW, Row, Usage, time_command
from sedflow.config.presets import presets
from sedflow.core.events import Event
from sedflow.datasets.folder.survey import folder_manifest
from sedflow.datasets.settings import Folder
from sedflow.labels.write import write_events

CLIPS, CLASSES, RATE = 20_000, 10, 16_000

ONE_SHARD = """
import sys
from pathlib import Path
from sedflow.features.settings import MelFeatures
from sedflow.stages.features import compute_features
settings = MelFeatures.model_validate_json(sys.argv[1])
recordings = {f"strong/{path.name}": path for path in Path("audio").iterdir()}
compute_features(recordings, settings, Path("store"))
"""

# The `default` network, made narrow, on as many windows as there are clips.
ONE_EPOCH = """
import sys
from pathlib import Path
from sedflow.datasets.splits import Split
from sedflow.models.compact import Compact
from sedflow.stages.train import train
steps = int(sys.argv[1]) // 64
model = Compact(filters=[8] * 4, window_frames=64, batch_frames=4096, epochs=1, epoch_steps=steps)
splits, folders = [Split(stop_on="nothing")], (Path("progress"), Path("trained"))
train(model, Path("manifest"), [Path("store")], splits, 0, None, None, [], False, 1, *folders)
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
        dataset = Folder(audio=folder / "audio", labels=folder / "labels.tsv")
        folder_manifest(dataset, folder / "manifest")
        return {
            "init": time_command(init, cwd=folder),
            "features in one job": time_command(features, cwd=folder, env=ONE_THREAD),
            "an epoch": time_command([sys.executable, "-c", ONE_EPOCH, str(clips)], cwd=folder),
        }


def rows() -> Iterator[Row]:
    few, many = measure(CLIPS // 10), measure(CLIPS)
    for work, usage in many.items():
        yield Row.against_a_tenth(f"{work}, {CLIPS:,} clips", usage, few[work])
