import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from support.detectors import FEATURES, FRAME_RULE, network, tone_network, write_detector
from support.encoders import completed, write_echo

from sedflow import Detector, UserError


def dense(activation="sigmoid", bias=0.0):
    weights = {"kernel": np.zeros((FEATURES["bands"], 2)), "bias": np.full(2, bias)}
    return network(("Dense", {"activation": activation}, weights))


def with_head(name):
    model = onnx.load_from_string(tone_network())
    model.graph.output[0].name = model.graph.node[-1].output[0] = name
    return model.SerializeToString()


def refusal(folder):
    with pytest.raises(UserError) as error:
        Detector.load(folder)
    assert str(folder) in str(error.value)
    return str(error.value).replace(str(folder), "")


INCONSISTENT = {
    "Upgrade sedflow": {"format_version": 3, "new_key": 1},
    "no number for `format_version`": {"format_version": "one"},
    "colour: Extra inputs": {"colour": "red"},
    "a class twice": {"classes": ["a", "a"]},
    "one rule for each class": {"classes": ["a"]},
    "are (16, 1, 2), where detector.json says (16, 1, 3)": {
        "classes": ["a", "b", "c"],
        "decoder": FRAME_RULE | {"classes": [{}] * 3},
    },
    "says (4, 1, 2)": {"windowing": {"window_frames": 100, "pooling": 4}},
    "multiples of the pooling": {"windowing": {"window_frames": 101, "pooling": 4}},
    "overlap must be shorter": {"windowing": {"window_frames": 10, "overlap_frames": 10}},
    "has no VAD": {"windowing": {"window_frames": 10, "whole_segments": True}},
    "cannot be run": {"features": FEATURES | {"bands": 30}},
    "`sample_rate_hz` is missing": {"features": FEATURES | {"sample_rate_hz": None}},
    "`onsets`": {"decoder": FRAME_RULE | {"classes": [{"onset_threshold": 0.5}] * 2}},
    "`frames`": {"networks": [with_head("logits")]},
    "lacks the output `frames`": {"networks": [tone_network(), with_head("tags")]},
    "not between 0 and 1": {"networks": [dense("linear", 7.0)]},
    "its scores are not": {"networks": [dense("linear", np.nan)]},
    "network0.onnx is damaged: it cannot be run": {"networks": [b"not a network"]},
}


@pytest.mark.parametrize("cause", INCONSISTENT)
def test_parts_that_dont_fit_are_named(tmp_path, cause):
    assert cause in refusal(write_detector(tmp_path / "detector", **INCONSISTENT[cause]))


@pytest.mark.parametrize(
    "text", [b"", b'{"format_version": 1, "cla', b"[]", b"\xff\x00", b"[" * 9999]
)
def test_a_damaged_description_is_named(folder, text):
    (folder / "detector.json").write_bytes(text)
    assert "detector.json is damaged" in refusal(folder)


def test_a_cut_or_missing_network_is_named(folder):
    (folder / "network0.onnx").write_bytes(tone_network()[:-1])
    assert "network0.onnx is damaged: its checksum" in refusal(folder)
    (folder / "network0.onnx").unlink()
    assert "network0.onnx is missing" in refusal(folder)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"file": "../a.onnx"}, "not the name of a file in the detector's folder"),
        ({"file": "hf://owner/model/a.onnx"}, "not the name of a file in the detector's folder"),
        ({"file": "absent.onnx"}, "absent.onnx is missing"),
        ({"sha256": "0" * 64}, "its checksum"),
        ({"sha256": None}, "a `sha256` is missing"),
        ({"window_frames": 2}, "it gives 1 frames of 20 values"),
    ],
)
def test_an_encoder_must_be_the_one_in_the_folder(tmp_path, monkeypatch, changes, cause):
    monkeypatch.chdir(tmp_path)
    encoder = completed(write_echo("a.onnx", FEATURES["bands"]), sample_rate_hz=100)
    features = encoder.model_dump() | changes
    folder = write_detector(tmp_path / "detector", features=features, format_version=2)
    shutil.copy("a.onnx", folder)
    assert cause in refusal(folder)


def test_the_folder_above_detectors_lists_them(folder):
    assert "one of those in it: detector" in refusal(folder.parent)
    assert "is not a detector" in refusal(folder / "absent")


def test_a_network_outside_the_folder_is_refused(folder):
    (folder / "network0.onnx").rename(folder.parent / "network0.onnx")
    description = folder / "detector.json"
    description.write_text(description.read_text().replace("network0", "../network0"))
    assert "file: String should match" in refusal(folder)


@pytest.mark.parametrize("place", ["weights.bin", "../{name}/weights.bin", "{folder}/weights.bin"])
def test_a_network_cannot_take_its_weights_from_another_file(tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    model = onnx.load_from_string(tone_network())
    kernel = model.graph.initializer[0]
    (tmp_path / "weights.bin").write_bytes(kernel.raw_data)
    location = place.format(name=tmp_path.name, folder=tmp_path)
    onnx.external_data_helper.set_external_data(kernel, location)
    kernel.ClearField("raw_data")
    folder = write_detector(tmp_path / "detector", [model.SerializeToString()])
    assert "cannot be run" in refusal(folder)


def test_a_pickle_is_never_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = write_detector(tmp_path / "detector", [pickle.dumps(MakesAFolder())])
    assert "cannot be run" in refusal(folder)
    assert not (tmp_path / "ran").exists()


def test_onnx_runtime_is_imported_with_its_telemetry_off():
    program = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(watch)
from sedflow import Detector
"""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", program], env=plain) == b"1\n"
