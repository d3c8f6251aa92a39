"""Installs the last commit as users do, outside the checkout. Each test downloads about 1 GB."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml
from support.study import CONFIG, Study

from sedflow.bundle import ROOT

pytestmark = pytest.mark.slow

SHORT_DEMO = {
    "datasets": {"demo": {"strong": 8, "test": 2}},
    "systems": {
        "default-short": {"model": {"epochs": 1, "epoch_steps": 2}},
        "valenti-mlp-short": {"model": {"epochs": 1, "units": [8]}},
    },
}


@pytest.fixture(autouse=True)
def plain_python(monkeypatch):
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)


def call(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(("version", "source"), [("3.12", "wheel"), ("3.13", "git")])
def test_an_empty_environment_runs_the_demo_and_a_users_study(tmp_path, version, source):
    if not (python := shutil.which(f"python{version}")):
        pytest.skip(f"needs python{version} on PATH")
    call(tmp_path, python, "-m", "venv", "venv")
    pip, sedflow = (tmp_path / "venv" / "bin" / name for name in ("pip", "sedflow"))
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(tmp_path, pip, "wheel", "--no-deps", package)
        (package,) = tmp_path.glob("sedflow-*.whl")
    call(tmp_path, pip, "install", "--no-compile", package)

    (tmp_path / "config.yaml").write_text(yaml.safe_dump(SHORT_DEMO))
    assert "default-short" in call(tmp_path, sedflow, "run")

    Study.of_tones(tmp_path / "data")
    data = ["--audio", "data/train", "--labels", "data/train.tsv"]
    call(tmp_path, sedflow, "init", "study", *data, "--system", "valenti-mlp")
    small = {"model": {"units": [16], "epochs": 20, "batch_frames": 32}}
    Study(tmp_path / "study").configure(
        systems={"valenti-mlp": small}, experiments={"main": {"folds_per_job": 5}}
    )
    call(tmp_path, sedflow, "run", "--directory", "study")
    detector = "study/results/main/detectors/valenti-mlp"
    call(tmp_path, sedflow, "detect", detector, "data/test", "-o", "events.tsv")
    scores = call(tmp_path, sedflow, "score", "data/test.tsv", "events.tsv", "--json")
    assert yaml.safe_load(scores)["segment_f1"] > 0.5


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda on PATH")
def test_under_conda_jobs_load_every_library_from_that_environment(tmp_path):
    experiment = {"systems": list(CONFIG["systems"]), "folds_per_job": 2, "psds": True}
    study = Study.of_tones(tmp_path, experiments={"main": experiment})
    study.run("--sdm", "conda", env={"PYTHONVERBOSE": "1"})  # logs each imported file

    logs = "".join(path.read_text() for path in tmp_path.glob("results/cache/logs/*/*.log"))
    loaded = set(re.findall(r"(/[^\s'\"]*)/site-packages/(\w+)", logs))
    (place,) = {place for place, _ in loaded}
    assert place.startswith(f"{tmp_path}/.snakemake/conda")
    assert {"numpy", "tensorflow", "onnxruntime", "sed_eval"} <= {name for _, name in loaded}
    assert sys.prefix not in logs
