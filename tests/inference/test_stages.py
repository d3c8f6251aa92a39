"""The workflow's stages, from frame scores to the events that are scored and to the detector."""

import numpy as np
import pytest
from scipy.ndimage import median_filter
from support.study import Study, _execute

from sedflow import Detector, Event, UserError
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.datasets.splits import Split
from sedflow.decoding.activity import load_segments
from sedflow.decoding.fitting import fit_rule
from sedflow.decoding.settings import SegmentDecoder, ThresholdDecoder, TunedDecoder
from sedflow.io.events import load_events
from sedflow.io.store import Store, write_store
from sedflow.stages import decode
from sedflow.stages.activity import find_activity

GRID = TimeGrid(0.1)
MANIFEST = Manifest(
    [Recording(STRONG, f"{fold}.wav", "", "", 30, 16000, 1, fold) for fold in (1, 2)],
    ["a", "b", "c"],
    {"strong/1.wav": [Event(0, 2.1, "a"), Event(0, 30, "b")], "strong/2.wav": [Event(0, 4.5, "a")]},
)


def medians(given, fold=None):
    decoder = ThresholdDecoder(median_frames=given)
    rule = fit_rule(decoder, MANIFEST, Split(fold=fold), GRID, ["frames"], None, None)
    return [each.median_frames for each in rule.classes]


def test_a_median_is_a_third_of_the_typical_event_in_the_other_folds():
    assert medians("from-labels") == [11, 41, 3]
    assert medians("from-labels", fold=1) == [15, 3, 3]
    assert medians("from-labels", fold=2) == [7, 41, 3]


def test_medians_by_class_must_name_every_class():
    assert medians({"c": 1, "b": 3, "a": 5}) == [5, 3, 1]
    with pytest.raises(UserError, match="a, b, c"):
        medians({"a": 5})


def test_a_folds_vad_is_fitted_on_the_other_folds(tmp_path):
    MANIFEST.save(tmp_path)
    curves = {"strong/1.wav": [0, 0, 1, 1], "strong/2.wav": [4, 4, 5, 5]}
    write_store(tmp_path, ((n, [np.reshape(c, (-1, 1))]) for n, c in curves.items()), GRID)
    find_activity(
        SegmentDecoder(energy_spread="log-deviation"), 16000, tmp_path, [tmp_path], tmp_path
    )
    found = {name: each.tolist() for name, each in load_segments(tmp_path).items()}
    assert found == {"strong/1.wav": [], "strong/2.wav": [[0, 30]]}


@pytest.mark.parametrize(("labelled_s", "found_s"), [(1, 1.01), (6, 6.01)])
def test_the_energy_vad_takes_the_reading_that_suits_the_labels(labelled_s, found_s, tmp_path):
    # A loud second, then five that only the logarithmic reading counts as active.
    curve = np.repeat([-4.0, -10, -16], [50, 250, 200])[:, None]
    recordings = [Recording(STRONG, f"{fold}", "", "", 10.0, 16000, 1, fold) for fold in (1, 2)]
    events = {each.name: [Event(0, labelled_s - 0.1, "a")] for each in recordings}
    Manifest(recordings, ["a"], events).save(tmp_path)
    write_store(tmp_path, ((name, [curve]) for name in events), GRID)
    find_activity(SegmentDecoder(), 16000, tmp_path, [tmp_path], tmp_path)
    np.testing.assert_allclose(load_segments(tmp_path)["strong/1"], [[0, found_s]])


def test_the_saved_scores_are_scipys_median_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "BLOCK_FRAMES", 40)
    MANIFEST.save(tmp_path)
    scores = np.random.default_rng(0).random((300, 1, 3), np.float32)
    recordings = [(name, [scores]) for name in MANIFEST.events]
    write_store(tmp_path, recordings, GRID, heads=["frames"], classes=MANIFEST.classes)
    decoder = ThresholdDecoder(median_frames=7)
    decode.decode(decoder, tmp_path, tmp_path, STRONG, None, None, tmp_path / "out")
    saved = Store(tmp_path / "out" / "scores")["strong/1.wav"]
    np.testing.assert_array_equal(saved, median_filter(scores[:, 0], (7, 1)))


@pytest.mark.parametrize(
    "changes",
    [
        {"decoder": {"kind": "tuned"}},
        {
            "decoder": {"kind": "segments", "max_segment_s": 1},
            "features": "binaural-logmel",
            "per_channel": True,
        },
    ],
    ids=["tuned", "channels"],
)
def test_the_detector_finds_the_events_that_were_scored(tmp_path, monkeypatch, changes):
    study = Study.of_tones(tmp_path, channels=2, systems={"gmm": changes})
    jobs = [job for job in study.plan() if job.stage in ("decode", "assemble")]
    monkeypatch.chdir(tmp_path)
    _execute(jobs)
    (detector,) = [Detector.load(j.output / "detector") for j in jobs if j.stage == "assemble"]
    tables = [load_events(job.output / "events.json") for job in jobs if job.stage == "decode"]
    (scored,) = [table["test/test0.wav"] for table in tables if "test/test0.wav" in table]
    assert detector.detect("test/test0.wav") == scored
    assert {event.label for event in scored} == {"low", "high"}


@pytest.mark.parametrize("edges", [[], ["onsets", "offsets"]])
def test_with_nothing_to_tune_on_a_decoder_uses_the_labels_lengths_and_any_edges(edges):
    rule = fit_rule(TunedDecoder(), MANIFEST, Split(), GRID, ["frames", *edges], None, None)
    assert [each.median_frames for each in rule.classes] == [11, 41, 3]
    assert {(each.refine_edges, bool(each.onset_threshold)) for each in rule.classes} == {
        (bool(edges), bool(edges))
    }
