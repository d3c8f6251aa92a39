"""The real target, with tiny networks, on a synthetic miniature of DESED."""

import pytest
from support import desed_miniature
from support.papers import run_paper, table_pages, table_rows
from support.server import serving

FEW_BANDS = {"features": {"desed-logmel": {"bands": 8}}}
TINY = {
    "filters": [8, 16, 16],
    "window_frames": 96,
    "dropout": 0.1,
    "learning_rate": 0.01,
    "epochs": 4,
    "epoch_steps": 50,
    "ramp_epochs": 1,
    "teacher_decay": 0.9,
    "batch_strong": 6,
    "batch_tagged": 1,
    "batch_unlabelled": 1,
}
TINY_SYSTEMS = {
    "dcase2020-crnn": {"model": {**TINY, "cells": [16]}},
    "yao-rnn": {"model": {**TINY, "cells": [16], "later_stage_epochs": 4, "checkpoints": 2}},
    "yao-drnn2": {"model": {"cells": [16, 12]}},
    "yao-drnn3": {"model": {"cells": [16, 12, 12]}},
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with serving() as server:
        config = desed_miniature.serve_desed(server) | FEW_BANDS | {"systems": TINY_SYSTEMS}
        config["datasets"]["desed"]["shards"] = 1
        return run_paper("yao2020", tmp_path_factory.mktemp("yao"), config)


def test_table1_has_five_systems_on_both_test_sets_with_their_coverage(results):
    rows = table_rows(results, "table1")
    assert [row["Coverage"] for row in rows] == ["8 of 10"] * 5 + ["5 of 5"] * 5
    for metric in ("F1", "PSDS1", "PSDS2"):
        figures = [key for key in rows[0] if metric in key]
        assert figures
        assert all(row[key] for row in rows for key in figures)


def test_every_system_has_learned_the_tones_and_their_times(results):
    """Untrained networks score about 0 here, and so do labels that slip against the audio."""
    scores = [float(row["Event F1 (%), ours"]) for row in table_rows(results, "table1")]
    assert min(scores) > 50


def test_each_class_is_scored_on_both_test_sets(results):
    classes = [row["Class"] for row in table_rows(results, "table1-classes")]
    assert classes == desed_miniature.CLASSES * 2


@pytest.mark.parametrize("table", ["table1", "table1-classes"])
def test_a_table_says_how_it_differs_from_the_papers(results, table):
    for page in table_pages(results, table):
        assert "Not the checksummed DESED corpus" in page
        assert "Not the paper's settings" in page
        assert "synthetic set of 2019" in page
        assert "validation set has 8 of 10 clips" in page
        assert "sharing a video with a test clip: 1" in page


def test_the_missing_clips_are_listed(results):
    (listing,) = results.parent.glob("downloads/missing-*.tsv")
    listed = [line.split("\t")[1] for line in listing.read_text().splitlines()[1:]]
    assert listed == [name for names in desed_miniature.GONE.values() for name in names]


def test_there_is_a_report_and_a_detector_for_each_system(results):
    assert "8 of 10" in (results / "report.html").read_text(encoding="utf-8")
    detectors = {path.name for path in (results / "detectors").iterdir()}
    assert detectors == {*TINY_SYSTEMS, "yao-fusion"}
