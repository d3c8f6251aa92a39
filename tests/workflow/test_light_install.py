"""Installs only what detection needs, outside the checkout, and uses it as a colleague would."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import without_posix
from support.detectors import (
    SEGMENT_RULE,
    assert_events,
    network,
    write_detector,
    write_tones,
)
from support.encoders import completed, write_tone_encoder

from sedflow.bundle import ROOT
from sedflow.cli import COMMANDS

SCENE = [(1, 1.5, "low"), (3, 3.5, "high")]
NAMES = ("a.wav", "łąka/b.flac")


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    # Compiled as pip does it, which adds to the size. Only sedflow itself may be built.
    options = ["--compile-bytecode", "--only-binary", ":all:", "--no-binary", "sedflow"]
    package = ["-c", "constraints.txt", f"sedflow @ {(ROOT / 'detect').as_uri()}"]
    install = [*uv, "pip", "install", "--python", folder, *options, *package]
    subprocess.run(install, cwd=ROOT, check=True)
    return folder


@pytest.fixture
def call(venv, tmp_path, monkeypatch):
    """Runs one of the environment's programs, in a folder with a detector and recordings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    write_detector(Path("detector"))
    for name in NAMES:
        write_tones(Path("audio", name), SCENE, 5)

    def call(program, *words, status=0, **variables):
        command, env = [venv / "bin" / program, *words], os.environ | variables
        done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if status else done.stdout

    return call


def events_of(table, name):
    rows = csv.DictReader(io.StringIO(table), delimiter="\t")
    own = (row for row in rows if row["filename"] == name)
    return sorted((float(row["onset"]), float(row["offset"]), row["event_label"]) for row in own)


def assert_scenes(table):
    for name in NAMES:
        assert_events(events_of(table, name), SCENE)


def test_it_takes_under_350_mb(venv):
    assert 100e6 < sum(path.lstat().st_blocks * 512 for path in venv.rglob("*")) < 350e6


def test_it_detects_and_reviews(call):
    assert_scenes(call("sedflow", "detect", "detector", "audio"))
    call("sedflow", "review", "detector", "audio", "-o", "round")
    assert_scenes(Path("round/verdicts.tsv").read_text("utf-8"))
    assert len(list(Path("round/clips").glob("*.png"))) == 4


@pytest.mark.parametrize("decoder", ["frames", "segments"])
def test_python_opens_a_detector_of_format_1(call, venv, decoder):
    shutil.copytree(ROOT / "tests" / "inference" / "format1" / decoder, "old")
    code = (
        "import json, sedflow; found = sedflow.Detector.load('old').detect('audio/a.wav');"
        "print(json.dumps([sedflow.__file__, found]))"
    )
    place, found = json.loads(call("python", "-c", code))
    assert Path(place).is_relative_to(venv)
    assert_events(found, SCENE)


def test_a_detector_with_an_onnx_encoder_works(call):
    encoder = completed(write_tone_encoder("tones.onnx", 0.1, (2500, 400)), hop_s=0.1)
    head = network(
        ("Dense", {"activation": "sigmoid"}, {"kernel": np.eye(2), "bias": np.full(2, -5.0)})
    )
    write_detector(Path("encoded"), [head], features=encoder.model_dump(mode="json"))
    shutil.move("tones.onnx", "encoded")
    assert_scenes(call("sedflow", "detect", "encoded", "audio"))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_its_help_or_names_what_to_install(call, command):
    assert command in call("sedflow", "--help")
    if command in ("detect", "review", "calibrate"):
        assert "-o" in call("sedflow", command, "--help")
    else:
        assert "pip install CLONE" in call("sedflow", command, status=1)


def test_a_detector_with_sohns_vad_names_its_library(call):
    vad = {"curve": {"kind": "sohn", "sample_rate_hz": 16000}, "start_above": 0.7}
    write_detector(Path("sohn"), decoder=SEGMENT_RULE | {"vad": vad | {"stop_below": 0.7}})
    assert "pip install numba" in call("sedflow", "detect", "sohn", "audio", status=1)


@pytest.mark.parametrize("name", ["c.mp3", "c.ogg", "c.m4a"])
def test_a_format_that_needs_pyav_says_so_and_stops_no_other_file(call, name):
    if name.endswith(".m4a"):
        Path("audio", name).write_bytes(b"\0\0\0\x18ftypM4A " + bytes(300))
    else:
        write_tones(Path("audio", name), SCENE, 5)
    said = call("sedflow", "detect", "detector", "audio", "-o", "events.tsv", status=1)
    assert any(name in line and "pip install av" in line for line in said.splitlines())
    assert_scenes(Path("events.tsv").read_text("utf-8"))


def test_it_needs_nothing_that_only_posix_has(call):
    """Windows also has no UTF-8 by default, and no time zones."""

    def sedflow(*words):
        strict = ["-P", "-X", "warn_default_encoding", "-W", "error::EncodingWarning"]
        windows = {"PYTHONIOENCODING": "cp1252", "PYTHONTZPATH": ""}
        return call("python", *strict, without_posix.__file__, *words, "--cores", "2", **windows)

    write_tones(Path("audio/20260412_053000.wav"), SCENE, 5, subtype="FLOAT")
    table = sedflow("detect", "detector", "audio", "--timezone", "Europe/London")
    assert_scenes(table)
    assert re.search(r"2026-04-12T05:30:0[\d.]+\+01:00", table)
    for _ in range(2):  # the second replaces the files of the first
        sedflow("detect", "detector", "audio", "-o", "raven", "--format", "raven", "--save-scores")
    assert len(list(Path("raven").rglob("*.selections.txt"))) == 3
    sedflow("review", "detector", "audio", "-o", "round", "--partial", "raven/łąka")
    asked = Path("round/verdicts.tsv").read_text("utf-8")
    assert_events(events_of(asked, NAMES[0]), SCENE)
    assert not events_of(asked, NAMES[1])
