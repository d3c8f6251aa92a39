"""A scored experiment without any training: the tests say what each system detected."""

from pathlib import Path

import numpy as np
import soundfile

from sedflow.core.candidates import Candidates
from sedflow.core.events import Event, Matching
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.io.events import save_candidates
from sedflow.io.files import checksum, write_json, write_text
from sedflow.io.store import write_store
from sedflow.reporting.settings import Outcome, Run, TableSettings
from sedflow.scoring.measure import Measure
from sedflow.stages.report import make_report, make_tables
from sedflow.stages.score import score_runs

HOSTILE = '<b>=cmd|"é"'
GRID = TimeGrid(0.25)
MEASURE = Measure("event_f1", Matching())


def events(*rows):
    return [Event(*row) for row in rows]


class Scored:
    def __init__(self, folder: Path):
        self.folder = folder
        self.manifests, self.outcomes = {}, []

    def dataset(self, name, reference, duration_s=10, rate=8000, **about):
        """`reference` is keyed by "part/filename". Strong recordings alternate between 2 folds."""
        audio = self.folder / f"{len(self.manifests)}.wav"
        soundfile.write(audio, np.random.default_rng(0).normal(0, 0.1, duration_s * rate), rate)
        recordings = []
        for index, key in enumerate(reference):
            part, filename = key.split("/", 1)
            fold = 1 + index % 2 if part == STRONG else 0
            about_audio = (str(audio), checksum(audio), duration_s, rate, 1)
            recordings.append(Recording(part, filename, *about_audio, fold))
        classes = sorted({event.label for each in reference.values() for event in each})
        self.manifests[name] = self.folder / f"manifest{len(self.manifests)}"
        Manifest(recordings, classes, reference, **about).save(self.manifests[name])

    def run(self, system, dataset, detected, seed=0, stop_on_test_fold=False, psds=False):
        job = self.folder / f"run{len(self.outcomes)}"
        manifest = Manifest.load(self.manifests[dataset])
        part = next(iter(detected)).split("/")[0]
        frames = GRID.frames_in(manifest.recordings[0].duration_s)
        scores = (
            (name, [0.1 + 0.8 * GRID.roll(found, manifest.classes, frames)])
            for name, found in detected.items()
        )
        write_store(job / "scores", scores, GRID, classes=manifest.classes)
        save_candidates(job, {name: Candidates(own, []) for name, own in detected.items()})
        write_text(job / "fold1" / "curve.tsv", "epoch\tloss\tstop_loss\n1\t2\tnan\n2\t1\tnan\n")
        usage = {"stage": "train", "seconds": 2, "cpu_seconds": 3, "peak_mb": 100, "threads": 1}
        write_json(job / "usage.json", usage)
        score_runs(self.manifests[dataset], {"result": job}, part, MEASURE, psds, job)
        run = Run(
            dataset=dataset,
            system=system,
            seed=seed,
            part=part,
            stop_on_test_fold=stop_on_test_fold,
        )
        outcome = Outcome(run=run, result=job / "result.json", decoded=job, trained=[job])
        self.outcomes.append(outcome)

    def tables(self, notes=(), **tables):
        output = self.folder / "tables"
        settings = {name: TableSettings.model_validate(table) for name, table in tables.items()}
        make_tables(
            "study", "event_f1", settings, self.outcomes, self.manifests, list(notes), [], output
        )
        return output

    def report(self, notes=(), **tables):
        made, jobs = self.tables(notes, **tables), [outcome.decoded for outcome in self.outcomes]
        settings = {"sedflow": "1.2.3", "systems": [each.run.system for each in self.outcomes]}
        make_report(
            "study", made, self.outcomes, self.manifests, list(notes), settings, {}, jobs, made
        )
        return made / "report.html"
