"""A small study of synthetic tones, to run as a user would or to plan within the test."""

import contextlib
import os
import runpy
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
import yaml

from sedflow.bundle import SCRIPTS
from sedflow.config.entries import merge
from sedflow.config.study import load_study
from sedflow.engine.jobs import ancestry, unfinished
from sedflow.engine.specs import write_specs
from sedflow.plan.targets import Targets

RATE = 16_000
PITCHES_HZ = {"low": 400, "high": 2500}
CONFIG = {
    "datasets": {
        "tones": {
            "kind": "folder",
            "audio": "train",
            "labels": "train.tsv",
            "test_audio": "test",
            "test_labels": "test.tsv",
            "folds": 2,
            "shards": 1,
        }
    },
    "systems": {
        "gmm": {
            "extends": "dcase2016-gmm",
            "model": {"components": 1, "iterations": 5, "smoothing_s": 0.1},
        },
        "mlp": {
            "extends": "valenti-mlp",
            "features": "mono-mfcc",
            "model": {"units": [8], "epochs": 3},
        },
    },
    "experiments": {"main": {"datasets": ["tones"], "systems": ["gmm"]}},
}


ODD = """-Bob's "café" {0} $HOME"""


class Study:
    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    def of_tones(cls, folder, channels=1, **config):
        study = cls(folder)
        for part, count in (("train", 6), ("test", 2)):
            (study.folder / part).mkdir(parents=True)
            (study.folder / f"{part}.tsv").write_text("filename\tonset\toffset\tevent_label\n")
            for number in range(count):
                study.add_recording(part, f"{part}{number}.wav", channels)
        study.write_config(merge(CONFIG, config))
        return study

    @classmethod
    def with_odd_names(cls, parent):
        """`ODD` names its folders, a recording, a class, the dataset and the system."""
        study = cls.of_tones(parent / ODD)
        study.add_recording("train", f"{ODD}, 2.WAV")
        (study.folder / "train").rename(study.folder / ODD)
        for table in study.folder.glob("*.tsv"):
            table.write_text(table.read_text().replace("low", f"{ODD} low"))
        study.write_config(
            {
                "datasets": {ODD: CONFIG["datasets"]["tones"] | {"audio": ODD}},
                "systems": {ODD: CONFIG["systems"]["gmm"]},
                "experiments": {"main": {"datasets": [ODD], "systems": [ODD]}},
            }
        )
        return study

    def copy(self, folder):
        """With new times on every file."""
        return Study(shutil.copytree(self.folder, folder, copy_function=shutil.copyfile))

    def published(self):
        """The bytes of its tables, events and detectors. The report holds times, so it varies."""
        folder = self.folder / "results" / "main"
        files = [path for path in folder.rglob("[!.]*") if path.is_file()]
        kept = [path for path in files if path.name != "report.html"]
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in kept}

    def add_recording(self, part, name, channels=1):
        """Five seconds of noise, with one tone of each class."""
        random = np.random.default_rng(list(name.encode()))
        audio = random.normal(0, 0.01, (5 * RATE, channels))
        with (self.folder / f"{part}.tsv").open("a") as table:
            for start, (label, pitch) in zip((0.2, 3.0), PITCHES_HZ.items(), strict=True):
                onset = round(start + random.uniform(0, 0.5), 2)
                samples = np.arange(RATE) + round(onset * RATE)
                audio[samples] += 0.3 * np.sin(2 * np.pi * pitch / RATE * samples)[:, None]
                table.write(f"{name}\t{onset}\t{onset + 1:.2f}\t{label}\n")
        soundfile.write(self.folder / part / name, audio, RATE)

    def relabel(self, part):
        """Gives the first low tone the other label."""
        table = self.folder / f"{part}.tsv"
        table.write_text(table.read_text().replace("\tlow", "\thigh", 1))

    def write_config(self, config):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def configure(self, **changes):
        self.write_config(merge(yaml.safe_load((self.folder / "config.yaml").read_text()), changes))

    def command(self, *arguments):
        sedflow = Path(sys.executable).with_name("sedflow")
        return [sedflow, "run", "--directory", self.folder, "--cores", "2", *arguments]

    def run(self, *arguments, status=0, env=None, under=()):
        """What `sedflow run` prints. `under` is a command that starts it."""
        done = subprocess.run(
            [*under, *self.command(*arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | (env or {}),
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    def plan(self, target="main"):
        """All the target's jobs. Only its manifests are made."""
        with contextlib.chdir(self.folder):
            targets = Targets(load_study([Path("config.yaml")]))
            _execute(targets.manifests(target))
            return ancestry(targets.plan(target))

    def make(self, *names):
        """As `run`, but within this process, which is many times quicker."""
        with contextlib.chdir(self.folder):
            targets = Targets(load_study([Path("config.yaml")]))
            for name in names or ["main"]:
                _execute(targets.manifests(name))
                _execute(targets.plan(name))

    def new_jobs(self, change):
        """How many jobs of each stage a change gives another digest."""
        before = {job.slot for job in self.plan()}
        change()
        return Counter(job.stage for job in self.plan() if job.slot not in before)


def snakemake(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def _execute(last):
    """Without Snakemake, and without a process for each job."""
    jobs = unfinished(last)
    write_specs(jobs)
    for job in jobs:
        with patch.object(sys, "argv", [job.stage, str(job.slot.spec)]):
            runpy.run_path(str(SCRIPTS / f"{job.stage}.py"))
