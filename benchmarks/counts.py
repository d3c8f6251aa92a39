"""`python -m benchmarks.counts` times an archive's last stage, on synthetic detections."""

import resource
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from sedflow.core.candidates import Candidates
from sedflow.core.events import Event
from sedflow.io.events import save_candidates
from sedflow.io.files import write_json
from sedflow.reporting.settings import Survey
from sedflow.stages.archive import collect

SITES, EVENTS_EACH, SHARDS = 20, 10, 8
CLASSES = [f"class {number}" for number in range(8)]


def write_shard(folder: Path, numbers: range) -> None:
    random, found = np.random.default_rng(numbers.start), {}
    for number in numbers:
        start = datetime(2026, 3, 1) + timedelta(minutes=50 * (number // SITES))
        draws = random.random((EVENTS_EACH, 3)).tolist()
        events = [Event(590 * a, 590 * a + 1, CLASSES[int(8 * b)], c) for a, b, c in draws]
        found[f"site{number % SITES}/{start:%Y%m%d_%H%M%S}.WAV"] = Candidates(sorted(events), [])
    save_candidates(folder, found)
    about = {"classes": CLASSES, "top_hz": 24_000, "problems": [], "unfamiliar": 0}
    write_json(
        folder / "shard.json", about | {"sources": dict.fromkeys(found, (600, 48_000, None))}
    )


if __name__ == "__main__":
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            shards = [Path(name, str(number)) for number in range(SHARDS)]
            for number, shard in enumerate(shards):
                write_shard(shard, range(number, count, SHARDS))
            started = time.process_time()
            collect("season", shards, Path(name), Survey(timezone="Europe/London"), [], Path(name))
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            seconds = time.process_time() - started
            work = f"{count:,} recordings, {count * EVENTS_EACH:,} events"
            print(f"{work}: {seconds:.1f} s, {peak_mb:.0f} MB")
