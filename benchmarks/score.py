"""`sedflow score` on one long recording of synthetic, back-to-back events, against sed_eval."""

import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import SEDFLOW, Row, time_command
from sedflow.core.events import Event
from sedflow.labels.write import write_events

EVENTS, PEER_EVENTS = 20_000, 2_000
CLASSES = ["bite", "chew", "chewbite"]

PLAIN_SED_EVAL = """
import sys, sed_eval
reference, estimate = map(sed_eval.io.load_event_list, sys.argv[1:])
classes = reference.unique_event_labels
for metrics in (
    sed_eval.sound_event.SegmentBasedMetrics(classes, time_resolution=1.0),
    sed_eval.sound_event.EventBasedMetrics(classes, t_collar=0.2, percentage_of_length=0.2),
):
    print(metrics.evaluate(reference, estimate).results()["overall"])
"""


def write_tables(folder: Path, events: int) -> list[Path]:
    """Each collar overlaps the next, so no pause divides the recording."""
    rng = random.Random(0)
    reference, estimate, onset = [], [], 1.0
    for _ in range(events):
        offset, label = onset + rng.uniform(0.1, 0.4), rng.choice(CLASSES)
        reference.append(Event(onset, offset, label))
        start = onset + rng.uniform(-0.25, 0.25)
        guess = label if rng.random() < 0.8 else rng.choice(CLASSES)
        estimate.append(Event(start, start + rng.uniform(0.1, 0.4), guess))
        onset = offset
    paths = [folder / f"reference{events}.txt", folder / f"estimate{events}.txt"]
    for path, table in zip(paths, (reference, estimate), strict=True):
        write_events({"long.wav": table}, path, "audacity")
    return paths


def rows() -> Iterator[Row]:
    score = [SEDFLOW, "score", "--json"]
    plain = [sys.executable, "-c", PLAIN_SED_EVAL]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours = time_command([*score, *write_tables(folder, EVENTS)])
        tenfold = time_command([*score, *write_tables(folder, 10 * EVENTS)])
        start_up = time_command([*plain, *write_tables(folder, 20)])
        peer = time_command([*plain, *write_tables(folder, PEER_EVENTS)])
    # sed_eval compares all pairs of events; its start-up doesn't grow.
    peer_s = start_up.seconds + (peer.seconds - start_up.seconds) * (EVENTS / PEER_EVENTS) ** 2
    work = f"score, {EVENTS:,} events in one recording"
    peer_name = f"sed_eval, extrapolated from {PEER_EVENTS:,}"
    yield Row(work, peer_name, ours.seconds, peer_s, 50, ours.peak_mb)
    yield Row.against_a_tenth(f"score, {10 * EVENTS:,} events in one recording", tenfold, ours)
