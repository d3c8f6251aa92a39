"""An archive of very many recordings: `sedflow detect`, `sedflow run`, and the counts.

The audio and the events are synthetic. The detector's network costs almost nothing, so what is
timed is the work around it.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from support.detectors import write_detector, write_tones

from benchmarks.harness import SEDFLOW, Row, Usage, time_command
from sedflow.core.candidates import Candidates
from sedflow.core.events import Event
from sedflow.io.events import save_candidates
from sedflow.io.files import write_json

TINY_FILES, COUNTED_FILES = 5_000, 100_000
SITES, EVENTS_EACH, SHARDS = 20, 10, 8
CLASSES = [f"class {number}" for number in range(8)]
CONFIG = "archives: {season: {detector: detector, audio: audio}}\n"

LAST_STAGE = """
from pathlib import Path
from sedflow.reporting.settings import Survey
from sedflow.stages.archive import collect
shards, survey = sorted(Path("shards").iterdir()), Survey(timezone="Europe/London")
collect("season", shards, Path("audio"), survey, [], Path("collected"))
"""


def filename(number: int) -> str:
    start = datetime(2026, 3, 1) + timedelta(minutes=50 * (number // SITES))
    return f"site{number % SITES}/{start:%Y%m%d_%H%M%S}.WAV"


def write_tiny_files(folder: Path, count: int) -> Path:
    write_detector(folder / "detector")
    (folder / "config.yaml").write_text(CONFIG)
    original = write_tones(folder / "tone.wav", [(0.2, 0.6, "low")], seconds=1)
    for path in (folder / "audio" / filename(number) for number in range(count)):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, path)
    return folder


def write_shard(folder: Path, numbers: range) -> None:
    """As detection leaves it, for recordings of ten minutes."""
    random, found = np.random.default_rng(numbers.start), {}
    for number in numbers:
        draws = random.random((EVENTS_EACH, 3)).tolist()
        events = [Event(590 * a, 590 * a + 1, CLASSES[int(8 * b)], c) for a, b, c in draws]
        found[filename(number)] = Candidates(sorted(events), [])
    save_candidates(folder, found)
    about = {"classes": CLASSES, "top_hz": 24_000, "problems": [], "unfamiliar": 0}
    sources = dict.fromkeys(found, (600, 48_000, None))
    write_json(folder / "shard.json", about | {"sources": sources})


def counting(folder: Path, recordings: int) -> Usage:
    for number in range(SHARDS):
        write_shard(folder / "shards" / str(number), range(number, recordings, SHARDS))
    return time_command([sys.executable, "-c", LAST_STAGE], cwd=folder)


def rows() -> Iterator[Row]:
    detect = [SEDFLOW, "detect", "detector", "audio", "-o", "events.tsv"]
    with tempfile.TemporaryDirectory() as name:
        studies = [write_tiny_files(Path(name, str(n)), n) for n in (TINY_FILES, TINY_FILES // 10)]
        many, few = (time_command(detect, cwd=each) for each in studies)
        yield Row.against_a_tenth(f"detect, {TINY_FILES:,} files of 1 s", many, few)
        run = time_command([SEDFLOW, "run", "season"], cwd=studies[0])
        yield Row.of("the same as an archive, with its counts", "`sedflow detect`", run, many)

        many, few = (counting(Path(name, str(n)), n) for n in (COUNTED_FILES, COUNTED_FILES // 10))
        work = f"an archive's tables and page, {COUNTED_FILES * EVENTS_EACH:,} events"
        yield Row.against_a_tenth(work, many, few)
