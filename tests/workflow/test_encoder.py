"""A pretrained encoder, from the options of `init` to a detector that stands alone."""

import argparse
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
import soundfile
import yaml
from support.encoders import write_tone_encoder
from support.study import Study

from sedflow import Detector, UserError
from sedflow.config.encoder import FUSED, HEAD, add_encoder_arguments, encoder_systems
from sedflow.io.events import load_events


def systems_for(study, *options):
    parser = argparse.ArgumentParser()
    add_encoder_arguments(parser)
    return encoder_systems(parser.parse_args(map(str, options)), study)


@pytest.fixture
def encoder(tmp_path):
    (tmp_path / "private").mkdir()
    return write_tone_encoder(tmp_path / "private" / "secret.onnx")


@pytest.fixture
def study(tmp_path, encoder):
    """The mixtures stand in for `default`, which is slow to train."""
    systems = systems_for(tmp_path / "study", "--encoder", encoder)
    systems[FUSED] |= {"extends": "gmm", "decoder": {"kind": "tuned"}}
    experiments = {"main": {"systems": [FUSED, HEAD, "gmm"]}}
    return Study.of_tones(tmp_path / "study", systems=systems, experiments=experiments)


def test_the_detector_carries_the_encoder_and_finds_the_events_that_were_scored(study, encoder):
    study.run()
    decoded = [j for j in study.plan() if j.stage == "decode" and f"{FUSED} " in j.title]
    with chdir(study.folder):
        tables = [load_events(job.output / "events.json") for job in decoded]
    (scored,) = [table["test/test0.wav"] for table in tables if "test/test0.wav" in table]
    samples, rate = soundfile.read(study.folder / "test" / "test0.wav")
    detectors = shutil.copytree(
        study.folder / "results/main/detectors", encoder.parents[1] / "copy"
    )
    content = encoder.read_bytes()
    shutil.rmtree(study.folder)
    encoder.unlink()

    for cores in (1, 2):
        found = Detector.load(detectors / FUSED, cores).detect(samples, sample_rate_hz=rate)
        assert found == scored
    assert [event.label for event in scored] == ["low", "high"]
    alone = Detector.load(detectors / HEAD).detect(samples, sample_rate_hz=rate)
    assert [event.label for event in alone] == ["low", "high"]
    (copy,) = (detectors / FUSED).glob("encoder-*.onnx")
    assert copy.read_bytes() == content
    texts = {each.name: (each / "detector.json").read_text() for each in detectors.iterdir()}
    assert not any(word in texts[FUSED] for word in ("private", "secret"))


def test_an_encoder_is_known_by_its_content_and_not_by_its_path(study, encoder):
    moved = study.folder / "moved.bin"

    def move():
        encoder.rename(moved)
        study.configure(systems={HEAD: {"features": {"file": moved.name}}})

    assert set(study.new_jobs(move)) == {"report", "publish"}  # the report shows the settings
    changed = study.new_jobs(lambda: write_tone_encoder(moved, floor=2))
    assert (changed["features"], changed["fit"]) == (2, 3)  # each part; each fold, and the final


def test_init_asks_for_what_the_file_lacks_and_keeps_the_answer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tone_encoder("bare.onnx", metadata={})
    with pytest.raises(UserError, match=r"Give --encoder-rate \("):
        systems_for(Path(), "--encoder", "bare.onnx")
    with pytest.raises(UserError, match="--encoder-rate: Input should be greater"):
        systems_for(Path(), "--encoder", "bare.onnx", "--encoder-rate", 8)
    with pytest.raises(UserError, match="--encoder-rate needs --encoder"):
        systems_for(Path(), "--encoder-rate", 8000)
    for study, file in ((Path(), "bare.onnx"), (Path("study"), str(tmp_path / "bare.onnx"))):
        systems = systems_for(study, "--encoder", "bare.onnx", "--encoder-rate", 8000)
        features = yaml.safe_load(yaml.safe_dump(systems))[HEAD]["features"]
        assert features == {"kind": "encoder", "file": file, "sample_rate_hz": 8000}
