import numpy as np
import pytest
from scipy.special import expit

from sedflow.core.events import Event, Matching
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.decoding.decoders import ClassRule, FrameRule, Scores
from sedflow.decoding.edges import EDGE_HEADS
from sedflow.decoding.settings import TunedDecoder
from sedflow.decoding.tuning import Tuner
from sedflow.io.events import load_events
from sedflow.io.files import read_json
from sedflow.io.store import Store, write_store
from sedflow.scoring.counts import score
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
    tune(folder, folder, Matching(), Matching("overlap"), folder)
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


@pytest.mark.parametrize("seed", range(5))
def test_the_tuned_decoder_never_loses_to_the_plain_one_on_what_it_saw(tmp_path, seed):
    tuned(tmp_path, TOGETHER, {1: 0.6, 2: 0.6})
    random, dataset = np.random.default_rng(seed), Manifest.load(tmp_path)
    roll = GRID.roll(TOGETHER, CLASSES, 600)[:, None]
    noisy = ((n, [expit(2 * roll - 1 + random.normal(0, 2, roll.shape))]) for n in dataset.events)
    write_store(tmp_path / "noisy", noisy, GRID, heads=["frames"], classes=CLASSES)
    store = Store(tmp_path / "noisy")
    tuner = Tuner(dataset, store, Matching())

    def true_merit(rule):
        found = {
            n: rule.candidates(
                Scores([store[n]], GRID, ["frames"], CLASSES, 30), with_rejected=False
            ).accepted
            for n in store
        }
        result = score(dataset.events, found)
        return (
            result.value("event_f1") + result.value("segment_f1") - result.value("segment_er") / 2
        )

    assert true_merit(tuner.choose()) >= true_merit(FrameRule(classes=[tuner.plain] * 2)) - 0.01


def test_gaps_within_long_events_are_closed(tmp_path):
    pieces = [
        Event(start + 3.0 * n, start + 3.0 * n + 1, "a") for start in (1, 17) for n in range(4)
    ]
    whole = [Event(1.0, 11.0, "a"), Event(17.0, 27.0, "a")]
    assert tuned(tmp_path, pieces, {1: 0.9, 2: 0.9}, labels={1: whole, 2: whole}) == whole


def test_edges_move_to_the_peaks_between_frames():
    event, frames = Event(1.013, 1.988, "a"), 60
    heads = GRID.roll([event], "a", frames)[:, 0], *(GRID.bump(t, frames) for t in event[:2])
    scores = Scores([np.stack(heads, 1)[..., None]], GRID, ["frames", *EDGE_HEADS], ["a"], 3)
    (found,) = (
        FrameRule(classes=[ClassRule(refine_edges=True)])
        .candidates(scores, with_rejected=False)
        .accepted
    )
    assert found[:2] == pytest.approx(event[:2], abs=1e-6)


def test_with_very_many_classes_the_rarer_follow_the_commonest(tmp_path, monkeypatch):
    monkeypatch.setattr("sedflow.decoding.tuning.MOST_CLASSES_SEARCHED", 1)
    events = [each for each in TOGETHER if each.label == "b" or each.onset < 15]
    assert tuned(tmp_path, events, {1: 0.4, 2: 0.4}) == events
    first, second = read_json(tmp_path / "final.json")["classes"]
    assert first == second
    assert first["threshold"] < 0.4


def test_a_least_length_leaves_room_for_shorter_events(tmp_path):
    """Only a least length of over 0.7 s would drop the false alarms, and events last 1 s."""
    false = [Event(each.onset + 1.5, each.onset + 2.2, each.label) for each in IN_TURN[:-1]]
    tuned(tmp_path, IN_TURN + false, {1: 0.9, 2: 0.9}, labels={1: IN_TURN, 2: IN_TURN})
    assert max(each["min_event_s"] for each in read_json(tmp_path / "final.json")["classes"]) <= 0.5
