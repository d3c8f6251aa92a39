"""The example network, run as a user would, on synthetic tones."""

import shutil

import pytest
from support.study import Study

from sedflow import Detector
from sedflow.bundle import ROOT

MODEL = {"kind": "keras", "build": "my_model.py:build", "loss": "my_model.py:loss"}
SHORT = {"epochs": 2, "epoch_steps": 40, "window_frames": 64, "batch_frames": 512}


@pytest.fixture
def study(tmp_path):
    study = Study.of_tones(
        tmp_path,
        systems={"mine": {"extends": "default", "model": MODEL | SHORT}},
        experiments={"main": {"systems": ["mine"], "folds_per_job": 2}},
    )
    shutil.copy(ROOT / "examples" / "my_model.py", study.folder)
    return study


def test_the_example_learns_and_its_detector_holds_no_code(study):
    study.run()
    (study.folder / "my_model.py").unlink()
    folder = study.folder / "results" / "main" / "detectors" / "mine"
    assert {path.suffix for path in folder.iterdir()} == {".json", ".onnx"}

    found = Detector.load(folder).detect(study.folder / "test" / "test0.wav")
    labels = [line.split("\t") for line in (study.folder / "test.tsv").read_text().splitlines()]
    assert [event.label for event in found] == [row[3] for row in labels[1:3]]
    for event, row in zip(found, labels[1:3], strict=True):
        assert event[:2] == pytest.approx([float(each) for each in row[1:3]], abs=0.2)


def test_an_edit_retrains_and_a_move_reruns_nothing(study):
    def edit():
        path = study.folder / "my_model.py"
        path.write_text(path.read_text().replace("GRU(32", "GRU(16"))

    def move():
        (study.folder / "nets").mkdir()
        (study.folder / "my_model.py").rename(study.folder / "nets" / "crnn.py")
        model = {"build": "nets/crnn.py:build", "loss": "nets/crnn.py:loss"}
        study.configure(systems={"mine": {"model": model}})

    edited = study.new_jobs(edit)
    assert (edited["train"], edited["features"]) == (2, 0)  # the folds, and the final network
    assert set(study.new_jobs(move)) == {"report", "publish"}  # the report shows the settings
