"""The real target, with tiny networks, on a synthetic miniature of TUT 2016.

Nearly all of its time is jobs starting up, and each scene has its own. So the default run takes
one scene, and the slow run both.
"""

import re

import pytest
from support import tut_miniature
from support.papers import run_paper, table_pages, table_rows
from support.server import serving

from sedflow import Detector

FEW_EPOCHS = {"epochs": 2, "learning_rate": 0.02}
TINY_SYSTEMS = {
    "valenti-mlp": {"model": {"units": [32], "batch_frames": 32, **FEW_EPOCHS}},
    "valenti-rnn": {"model": {"units": [8], **FEW_EPOCHS}},
    "valenti-paper-rnn": {"model": {"sequence_frames": 20, "batch_rows": 16}},
    "adavanne-lstm": {"model": {"units": [8], **FEW_EPOCHS}},
    # The events here are shorter than the second that the baseline smooths over.
    "dcase2016-gmm": {"model": {"components": 2, "iterations": 5, "smoothing_s": 0.1}},
}
CUT_OFF = "TUT-sound-events-2016-development.audio.zip"
ROWS = {"table2": 16, "table3": 8, "table4": 5, "table5": 4, "channels": 4, "energy-vad": 8}


@pytest.fixture(scope="module", params=[1, pytest.param(2, marks=pytest.mark.slow)])
def scenes(request):
    return dict(list(tut_miniature.DATASETS[2016].items())[: request.param])


@pytest.fixture(scope="module")
def server(scenes):
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def results(scenes, server, tmp_path_factory):
    config = tut_miniature.serve_tut(server) | {"systems": TINY_SYSTEMS}
    config["experiments"] = {"valenti2017": {"datasets": list(scenes)}}
    for dataset in config["datasets"].values():
        dataset["shards"] = 1
    server.faults[CUT_OFF] = ["cut"]
    return run_paper("valenti2017", tmp_path_factory.mktemp("valenti"), config)


def test_each_file_is_downloaded_once_and_one_that_is_cut_off_resumes(server, results):
    first, resumed = server.starts(CUT_OFF)
    assert first == 0 < resumed
    assert len(server.requests) == len(server.files) + 1


def test_table1_counts_the_events_of_both_sets(scenes, results):
    rows = {(row["Dataset"], row["Class"]): row for row in table_rows(results, "table1")}
    for dataset, scene in scenes.items():
        totals = [int(rows[dataset, c]["Events, total"]) for c in tut_miniature.CLASSES[scene]]
        assert totals == [10, 10, 10, 8]  # fold 1's two recordings lack the last class
    assert rows["tut2016-home", "dishes"]["Events, paper"] == "151"


@pytest.mark.parametrize(("table", "count"), ROWS.items())
def test_every_row_has_our_scores(results, table, count):
    rows = table_rows(results, table)
    assert len(rows) == count
    figures = [key for key in rows[0] if key.startswith("Segment") and "folds" not in key]
    assert figures
    assert all(row[key] for row in rows for key in figures)


def test_the_systems_have_learned_the_tones(results):
    """Detecting nothing has an error rate of 1, and guessing among four classes about 0.75."""
    sohn = [row for row in table_rows(results, "table2") if row["Classifier"] == "MLP"]
    assert max(float(row["Segment ER, clean"]) for row in sohn) < 0.5
    assert max(float(row["Segment ER, ours"]) for row in table_rows(results, "table5")) < 0.75


@pytest.mark.parametrize("table", ["table2", "table3"])
def test_stopping_on_the_test_fold_is_marked_and_has_a_clean_figure(results, table):
    headings = list(table_rows(results, table)[0])
    assert all(any(word in each for each in headings) for word in ("ours†", "clean", "paper"))


def test_the_evaluation_tables_give_the_length_of_each_refit(results):
    for page in table_pages(results, "table4"):
        assert re.search(r"folds' best epochs: valenti\S+sohn70 [12]", page)


@pytest.mark.parametrize("table", ["table1", *ROWS])
def test_a_table_says_that_it_is_not_the_papers(results, table):
    for page in table_pages(results, table):
        assert "Not the checksummed TUT Sound Events 2016 corpus" in page
        assert "Not the paper's settings" in page


def test_there_is_a_report_and_a_detector_for_each_scene(scenes, results):
    assert "Not the checksummed" in (results / "report.html").read_text(encoding="utf-8")
    detector = results / "detectors/valenti-mlp-binaural-mfcc"
    folders = [detector / name for name in scenes] if len(scenes) > 1 else [detector]
    assert all(Detector.load(folder).classes for folder in folders)
