"""The jobs that score an experiment's runs, and make its tables and its report."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

from sedflow.config.mistakes import unknown
from sedflow.config.presets import departures
from sedflow.config.schema import Experiment, Study
from sedflow.core.errors import UserError
from sedflow.datasets.manifest import STRONG
from sedflow.datasets.seen import Seen
from sedflow.engine.jobs import Identified, Inside, Job, ancestry, unfinished
from sedflow.plan.archive import ANY_FEATURES
from sedflow.plan.dataset import DatasetPlan, by_files
from sedflow.plan.system import SystemPlan, sedflow_version
from sedflow.plan.training import TrainingPlan
from sedflow.reporting.settings import CROSS_VALIDATION, MISSED, Run, Wanted

TABLE_FILES = ("scores.tsv", "seeds.tsv", "thresholds.tsv", "summary.txt", "tables")


class Planned(NamedTuple):
    decoded: Job
    trained: list[Job]


class ExperimentPlan:
    def __init__(self, name: str, study: Study, datasets: Mapping[str, DatasetPlan]) -> None:
        self.name, self.study, self.datasets = name, study, datasets
        self.experiment = experiment = study.experiments[name]
        self.manifests = {name: data.job for name, data in datasets.items()}
        self.notes = departures(study, name)
        self._trainings = {
            (data.name, seed): TrainingPlan(data, seed, experiment, study.resources)
            for data in datasets.values()
            for seed in experiment.seeds
        }
        self._systems: dict[tuple[str, str, int], SystemPlan] = {}

    def one_table(self, table: str) -> dict[str, Inside]:
        """What to publish, by its path below the target's folder."""
        runs = self._runs(self.experiment.tables[table].wanted())
        return _table_files(self._tables(f"{self.name}-{table}", [table], self._outcomes(runs)))

    def everything(self) -> dict[str, Inside]:
        experiment = self.experiment
        wanted = [Wanted(system, None, False) for system in experiment.systems]
        runs = self._runs(wanted + [w for t in experiment.tables.values() for w in t.wanted()])
        outcomes = self._outcomes(runs | self._outside_runs())
        tables = self._tables(self.name, list(experiment.tables), outcomes)
        files = _table_files(tables)
        for folder, (dataset, system) in detector_folders(experiment).items():
            assembled = self._system(dataset, system, experiment.seeds[0]).detector()
            files[folder] = assembled / "detector"
            files[f"{folder}/scores.json"] = tables / f"detectors/{system}/{dataset}.json"
            files[f"networks/{_folder(experiment, dataset, system)}"] = assembled / "networks"
        detectors = [files[folder].job for folder in detector_folders(experiment)]
        report = self._report(tables, outcomes, detectors)
        files["report.html"] = report / "report.html"
        files |= {MISSED: report / MISSED} if self._out_of_fold() else {}
        if experiment.systems:
            files["events"] = self._events(runs) / "events"
        return files

    def _system(self, dataset: str, system: str, seed: int) -> SystemPlan:
        key = (dataset, system, seed)
        if key not in self._systems:
            self._systems[key] = SystemPlan(system, self.study, self._trainings[dataset, seed])
        return self._systems[key]

    def _runs(self, wanted: list[Wanted]) -> dict[Run, Planned]:
        runs = {}
        for dataset, seed in self._trainings:
            for name, asked, stop in dict.fromkeys(wanted):
                system = self._system(dataset, name, seed)
                for part in self._parts(self.datasets[dataset], asked):
                    run = Run(
                        dataset=dataset, system=name, seed=seed, part=part, stop_on_test_fold=stop
                    )
                    runs[run] = Planned(system.decoded(part, stop), system.trained(part, stop))
        return runs

    def _outside_runs(self) -> dict[Run, Planned]:
        runs = {}
        rows = {"detector": self.experiment.detectors, "estimate": self.experiment.estimates}
        for (kind, paths), data in product(rows.items(), self.datasets.values()):
            for (name, path), part in product(paths.items(), self._parts(data, None)):
                where = f"({data.name}, {CROSS_VALIDATION if part == STRONG else part})"
                arguments = {kind: by_files(path), "manifest": data.view([], [part]), "part": part}
                if kind == "detector":
                    Seen(path)  # refuses one that can't say what it was trained on
                    audio, minutes = {"audio": data.job.upstream}, data.minutes([part], 5)
                    title, uses = f"run {name} {where}", [ANY_FEATURES]
                    job = Job("apply_detector", title, arguments, audio, uses=uses, minutes=minutes)
                else:
                    job = Job("import_estimate", f"read {name} {where}", arguments)
                run = Run(dataset=data.name, system=name, seed=self.experiment.seeds[0], part=part)
                runs[run] = Planned(job, [])
        return runs

    def _out_of_fold(self) -> dict[str, Job]:
        """The first system's cross-validated events, by dataset."""
        first, seed = self.experiment.systems[:1], self.experiment.seeds[0]
        jobs = {d: self._system(d, s, seed).out_of_fold() for d in self.datasets for s in first}
        return {dataset: job for dataset, job in jobs.items() if job}

    def _parts(self, data: DatasetPlan, asked: str | None) -> list[str]:
        if asked is None:
            return data.test_sets or [STRONG] * bool(data.folds)
        if asked in data.test_sets or (asked == STRONG and data.folds):
            return [asked]
        known = [*data.test_sets, *[CROSS_VALIDATION] * bool(data.folds)]
        problem = unknown("test_set", CROSS_VALIDATION if asked == STRONG else asked, known)
        raise UserError(f"A table of {self.name} doesn't suit dataset {data.name}: {problem}")

    def _outcomes(self, runs: dict[Run, Planned]) -> list[dict[str, Any]]:
        """One job scores all the runs of a dataset's part, and so starts its libraries once."""
        together: dict[tuple[str, str], dict[str, Job]] = {}
        for run, (decoded, _) in runs.items():
            together.setdefault((run.dataset, run.part), {})[decoded.slot.digest] = decoded
        scored = {key: self._score(*key, decoded) for key, decoded in together.items()}
        return [
            {
                "run": run,
                "result": scored[run.dataset, run.part] / f"{decoded.slot.digest}.json",
                "decoded": decoded,
                "trained": trained,
            }
            for run, (decoded, trained) in runs.items()
        ]

    def _score(self, dataset: str, part: str, decoded: dict[str, Job]) -> Job:
        data = self.datasets[dataset]
        arguments = {
            "manifest": data.view([], labelled=[part]),
            "runs": dict(sorted(decoded.items())),
            "part": part,
            "measure": data.measure(self.experiment),
            "psds": self.experiment.psds,
        }
        title = f"score {self.name} ({dataset}, {CROSS_VALIDATION if part == STRONG else part})"
        minutes = data.minutes([part], 100 / len(decoded))
        return Job("score", title, arguments, memory_mb=4000, minutes=minutes)

    def _tables(self, target: str, tables: list[str], outcomes: list[dict[str, Any]]) -> Job:
        suited = {data.measure(self.experiment).metric for data in self.datasets.values()}
        arguments = {
            "name": self.name,
            "metric": suited.pop() if len(suited) == 1 else "event_f1",
            "tables": {table: self.experiment.tables[table] for table in tables},
            "outcomes": outcomes,
            "manifests": self.manifests,
            "notes": self.notes,
            "detectors": list(detector_folders(self.experiment).values()),
        }
        return Job("tables", f"make the tables of {target}", arguments)

    def _report(self, tables: Job, outcomes: list[dict[str, Any]], detectors: list[Job]) -> Job:
        study = self.study
        settings = {
            "sedflow": sedflow_version(),
            "experiment": self.experiment.model_dump(mode="json", exclude={"tables"}),
            "datasets": {name: study.datasets[name] for name in self.datasets},
            "systems": {name: study.systems[name] for name in study.systems_of(self.experiment)},
        }
        # For their time and memory. What was deleted to free space is not made again for that.
        last = [tables, *detectors]
        coming = {job.slot for job in unfinished(last)}
        jobs = [job.output for job in ancestry(last) if job.slot in coming or job.output.exists()]
        arguments = {
            "name": self.name,
            "tables_folder": tables,
            "outcomes": outcomes,
            "manifests": self.manifests,
            "notes": self.notes,
            "settings": settings,
            "out_of_fold": self._out_of_fold(),
            "jobs": Identified(jobs, None),
        }
        title = f"make the report of {self.name}"
        audio = [job for manifest in self.manifests.values() for job in manifest.upstream]
        after = {"detectors": detectors, "audio": audio}
        return Job("report", title, arguments, after, memory_mb=4000)

    def _events(self, runs: dict[Run, Planned]) -> Job:
        decoded = {
            f"{_folder(self.experiment, run.dataset, run.system)}/"
            f"{CROSS_VALIDATION if run.part == STRONG else run.part}.tsv": planned.decoded
            for run, planned in runs.items()
            if run.system in self.experiment.systems
            and run.seed == self.experiment.seeds[0]
            and not run.stop_on_test_fold
        }
        return Job("events", f"list the events of {self.name}", {"decoded": decoded})


def detector_folders(experiment: Experiment) -> dict[str, tuple[str, str]]:
    """The dataset and the system of each detector, by its path below the experiment's folder."""
    pairs = [(dataset, system) for dataset in experiment.datasets for system in experiment.systems]
    return {f"detectors/{_folder(experiment, *pair)}": pair for pair in pairs}


def _folder(experiment: Experiment, dataset: str, system: str) -> str:
    return f"{system}/{dataset}" if len(experiment.datasets) > 1 else system


def _table_files(tables: Job) -> dict[str, Inside]:
    return {name: tables / name for name in TABLE_FILES}
