import numpy as np

from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.decoding.settings import TunedDecoder
from sedflow.io.events import load_events
from sedflow.io.files import read_json
from sedflow.io.store import write_store
from sedflow.stages.decode import decode
from sedflow.stages.tune import tune

GRID, CLASSES = TimeGrid(0.05), ["a", "b"]
IN_TURN = [Event(3.0 * n + 1, 3.0 * n + 2, CLASSES[n % 2]) for n in range(10)]
TOGETHER = [Event(3.0 * n + 1, 3.0 * n + 2, label) for n in range(10) for label in CLASSES]


def tuned(folder, events, levels, labels=None):
    """A fold scores its level in the events, and 0.45 of that everywhere else."""
    recordings = [Recording(STRONG, f"{n}", "", "", 30.0, 8000, 1, n) for n in levels]
    table = {each.name: (labels or {}).get(each.fold, events) for each in recordings}
    Manifest(recordings, CLASSES, table).save(folder)
    roll = GRID.roll(events, CLASSES, 600)[:, None]
    scores = ((r.name, [np.where(roll, 1, 0.45) * levels[r.fold]]) for r in recordings)
    write_store(folder, scores, GRID, heads=["frames"], classes=CLASSES)
    tune(folder, folder, folder)
    decode(TunedDecoder(), folder, folder, STRONG, None, folder, folder / "decoded")
    found = load_events(folder / "decoded" / "events.json")["strong/1"]
    return [Event(round(a, 3), round(b, 3), label) for a, b, label, _ in found]


def test_faint_overlapping_events_get_a_lower_threshold_for_each_class(tmp_path):
    assert tuned(tmp_path, TOGETHER, {1: 0.4, 2: 0.4}) == TOGETHER
    assert not read_json(tmp_path / "final.json")["exclusive"]


def test_events_that_never_overlap_share_one_rule(tmp_path):
    assert tuned(tmp_path, IN_TURN, {1: 0.5, 2: 0.5}) == IN_TURN
    assert read_json(tmp_path / "final.json")["exclusive"]


def test_a_folds_rule_owes_nothing_to_its_own_scores_or_labels(tmp_path):
    tuned(tmp_path / "one", TOGETHER, {1: 0.4, 2: 0.4})
    tuned(tmp_path / "other", TOGETHER, {1: 0.9, 2: 0.4}, labels={1: IN_TURN})
    for name, is_same in (("fold1.json", True), ("fold2.json", False)):
        first, second = (read_json(tmp_path / each / name) for each in ("one", "other"))
        assert (first == second) == is_same
