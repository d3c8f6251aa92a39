import math

import numpy as np
import pytest
from sed_scores_eval import intersection_based
from sed_scores_eval.base_modules.scores import create_score_dataframe
from support.scored import MEASURE

from sedflow.core.candidates import Candidates
from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.core.known import Known
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.io.events import save_candidates
from sedflow.io.store import write_store
from sedflow.scoring.bootstrap import estimate
from sedflow.scoring.results import Result
from sedflow.stages.score import score_runs

GRID = TimeGrid(0.1)
CLASSES = ["cat", "dog\\"]
CAT, DOG = CLASSES


@pytest.fixture
def run(tmp_path):
    """Score one run. Each recording is a fold of its own; by default its frames are exact."""

    def score(
        reference, detected, frames=None, classes=CLASSES, psds=False, duration_s=10, known=None
    ):
        recordings = [
            Recording(STRONG, str(n), "", "", duration_s, 16000, 1, fold=n + 1)
            for n in range(len(reference))
        ]
        names = [each.name for each in recordings]
        events = dict(zip(names, reference, strict=True))
        Manifest(recordings, classes, events, known=known or {}).save(tmp_path)
        found = {name: Candidates(own, []) for name, own in zip(names, detected, strict=False)}
        save_candidates(tmp_path / "run", found)
        frames = frames or [GRID.roll(each, classes, duration_s * 10) for each in detected]
        blocks = [(name, [each]) for name, each in zip(names, frames, strict=False)]
        write_store(tmp_path / "run/scores", blocks, GRID, classes=classes)
        score_runs(tmp_path, {"key": tmp_path / "run"}, STRONG, MEASURE, psds, tmp_path / "out")
        return Result.load(tmp_path / "out/key.json")

    return score


def test_pooled_and_mean_of_folds_over_the_decoded_recordings(run):
    reference = [[Event(0, 1, CAT)], [Event(0, 3, CAT)], [Event(0, 9, DOG)]]
    result = run(reference, [[], [Event(0, 3, CAT)]])
    assert (result.recordings, result.folds) == (["strong/0", "strong/1"], [1, 2])
    assert result.value("segment_er") == 0.25
    assert result.mean_of_folds("segment_er") == 0.5
    assert math.isnan(result.value("psds1"))


def test_false_alarms_are_divided_by_the_time_in_which_their_class_was_checked(run):
    reference = [Event(0, 1, CAT), Event(0, 1, DOG)]
    detected = [*reference, Event(2, 3, CAT), Event(2, 3, DOG)]
    known = Known(unsure=[Event(8, 10, ""), Event(4, 8, DOG)])
    result = run([reference], [detected], known={"strong/0": known})
    assert result.per_class("false_alarms_per_hour") == pytest.approx({CAT: 450, DOG: 900})
    assert result.value("false_alarms_per_hour") == pytest.approx(900)


def test_an_unsure_span_does_not_flatter_psds(run):
    reference, frames = [[Event(0, 1, CAT)]], np.zeros((1000, 2))
    frames[:10, 0], frames[20:30, 0] = 0.6, 0.9  # the false alarm is the more confident
    known = {"strong/0": Known(unsure=[Event(50, 100, "")])}
    masked = run(reference, [[]], [frames], psds=True, duration_s=100, known=known)
    assert masked.value("psds1") == pytest.approx(1 - 3600 / 50 / 100)


def test_confusions(run):
    result = run([[Event(0, 6, CAT)]], [[Event(0, 1, CAT), Event(1, 3, DOG), Event(6, 10, DOG)]])
    assert result.confusions == [[1, 2, 3], [0, 0, 0], [0, 4, 0]]


def test_each_point_of_a_curve_is_the_score_of_thresholded_frames(run):
    frames = np.random.default_rng(0).random((100, 2), np.float32) ** 12
    reference = [[Event(1.5, 6, CAT)]]
    curves = run(reference, [[]], [frames]).curves
    assert list(curves) == [CAT]
    curve = curves[CAT]
    for point in range(0, len(curve.thresholds), 6):
        active = np.flatnonzero(frames[:, 0] >= curve.thresholds[point])
        detected = [[Event(n / 10, (n + 1) / 10, CAT) for n in active.tolist()]]
        hits, references, detections, _ = run(reference, detected).totals("segment")
        assert (curve.precision[point], curve.recall[point]) == (
            hits.sum() / detections.sum(),
            hits.sum() / references.sum(),
        )


def test_psds_equals_the_library_called_plainly(run):
    rng = np.random.default_rng(0)
    reference = [[Event(n, n + 0.8, CAT), Event(7 - n, 7.8 - n, DOG)] for n in range(8)]
    frames = [
        np.float32(GRID.roll(events, CLASSES, 100) + rng.normal(0, 0.4, (20, 2)).repeat(5, 0))
        for events in reference
    ]
    result = run(reference, [[]] * 8, frames, psds=True)
    times = np.arange(101) / 10
    inputs = (
        {str(n): create_score_dataframe(frames[n], times, ["c", "d"]) for n in range(8)},
        {str(n): [(a, b, label[0]) for a, b, label, _ in reference[n]] for n in range(8)},
        {str(n): 10.0 for n in range(8)},
    )
    first = intersection_based.psds(*inputs, dtc_threshold=0.7, gtc_threshold=0.7, alpha_st=1)
    second = intersection_based.psds(
        *inputs, dtc_threshold=0.1, gtc_threshold=0.1, cttc_threshold=0.3, alpha_ct=0.5, alpha_st=1
    )
    assert 0 < first[0] < second[0] < 1
    assert [result.value("psds1"), result.value("psds2")] == pytest.approx([first[0], second[0]])
    assert result.value("psds1", DOG) == pytest.approx(first[1]["d"])
    assert estimate([result], "psds1").value == result.value("psds1")
    assert result.notes == ["PSDS is taken over all thresholds."]


def test_psds_merges_touching_and_overlapping_references(run):
    reference = [[Event(0, 2, DOG), Event(1, 3, DOG), Event(3, 4, DOG), Event(8, 8, DOG)]]
    result = run(reference, [[Event(0, 4, DOG), Event(8, 8.1, DOG)]], psds=True)
    assert result.value("psds1") == result.value("psds2") == 1
    assert result.notes[1] == "For PSDS, 2 touching or overlapping reference events were merged."


def test_psds_of_long_audio_with_a_class_that_is_never_found(run):
    found = [Event(0, 50, CAT)]
    result = run([[*found, Event(50, 55, DOG)]], [found], psds=True, duration_s=200)
    assert result.per_class("psds1") == {CAT: 1, DOG: 0}
    assert result.notes == ["PSDS is taken over 49 thresholds."]


def test_psds_declines_a_class_that_the_system_lacks(run):
    result = run([[Event(0, 1, CAT), Event(2, 3, "owl")]], [[Event(0, 1, CAT)]], psds=True)
    assert result.value("event_f1") == 0.5
    assert result.notes == ["No PSDS: the system has no scores for the class owl."]


def test_300_classes_get_every_score_but_psds(run):
    classes = [f"c{n}" for n in range(300)]
    reference = [[Event(0, 1, label) for label in classes[n::20]] for n in range(20)]
    result = run(reference, reference, classes=classes, psds=True)
    assert estimate([result], "event_f1") == (1, 1, 1) and len(result.curves) == 300
    assert result.notes == ["No PSDS: 300 classes in 20 recordings are past its limits."]


def test_psds_declines_a_recording_that_would_exhaust_memory(run):
    reference = [[Event(n, n + 0.5, CAT) for n in range(1000)]]
    frames = np.random.default_rng(0).random((10_000, 2))
    result = run(reference, [[]], [frames], psds=True, duration_s=1000)
    assert result.psds == {} and "strong/0 is too long" in result.notes[0]
