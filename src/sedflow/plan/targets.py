"""What each target of a study needs."""

from dataclasses import replace
from itertools import count

from sedflow.config.mistakes import unknown
from sedflow.config.schema import Study
from sedflow.core.candidates import check_threshold
from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.core.places import RESULTS
from sedflow.engine.jobs import Identified, Inside, Job
from sedflow.engine.publishing import is_published
from sedflow.plan.archive import archive_job, check_archive
from sedflow.plan.dataset import DatasetPlan, manifest_job
from sedflow.plan.experiment import ExperimentPlan, detector_folders
from sedflow.plan.sketch import sketch_manifest


class Targets:
    """Each experiment, each of its tables as `<experiment>-<table>`, and each archive."""

    def __init__(self, study: Study) -> None:
        self.study = study
        # By target: its experiment, and its table if it is for only one.
        self._experiments: dict[str, tuple[str, str | None]] = {}
        for name, experiment in study.experiments.items():
            self._experiments[name] = (name, None)
            self._experiments |= {f"{name}-{table}": (name, table) for table in experiment.tables}
        self.names = [*self._experiments, *study.archives]
        self._manifests: dict[str, Job] = {}
        self._datasets: dict[str, DatasetPlan] = {}
        self._plans: dict[str, list[Job]] = {}

    def manifests(self, target: str) -> list[Job]:
        """These must have run before the rest of the target can be planned."""
        return [self.manifest(name) for name in self._dataset_names(target)]

    def manifest(self, dataset: str) -> Job:
        if dataset not in self._manifests:
            self._manifests[dataset] = manifest_job(self.study.datasets[dataset])
        return self._manifests[dataset]

    def require_same_data(self, target: str) -> None:
        """For after the manifests are made, which can take hours."""
        for name in self._dataset_names(target):
            if manifest_job(self.study.datasets[name]).slot != self.manifest(name).slot:
                raise UserError(f"Dataset {name} changed during this run. Run the command again.")

    def plan(self, target: str) -> list[Job]:
        """The target's last jobs. The first of them is the one that publishes."""
        if target not in self._plans:
            plan = self._archive if target in self.study.archives else self._experiment
            self._plans[target] = plan(target)
        return self._plans[target]

    def _experiment(self, target: str) -> list[Job]:
        name, table = self._experiments[target]
        datasets = {each: self._dataset(each) for each in self._dataset_names(target)}
        plan = ExperimentPlan(name, self.study, datasets)
        return [_publish(target, plan.everything() if table is None else plan.one_table(table))]

    def _archive(self, name: str) -> list[Job]:
        experiment, folder = self._origin_of_detector(name)
        # The experiment is published too, so that the folder that the archive names is current.
        earlier = self.plan(experiment) if experiment else []
        trained = earlier[0].arguments["sources"][folder] if earlier else None
        if experiment:
            dataset, _ = detector_folders(self.study.experiments[experiment])[folder]
            classes = self._dataset(dataset).manifest.classes
            check_threshold(self.study.archives[name].threshold, classes)
        collected = archive_job(name, self.study.archives[name], trained)
        published = _publish(name, {"": collected / "published"})
        arguments, after = {"collected": collected}, {"published": [published, *earlier]}
        return [published, Job("refuse_bad_files", f"check {name}", arguments, after), *earlier]

    def _origin_of_detector(self, name: str) -> tuple[str | None, str]:
        """The experiment that trains an archive's detector, if any, and its folder there."""
        archive, results = self.study.archives[name], RESULTS.resolve()
        path = archive.detector.resolve()
        below = path.relative_to(results).as_posix() if path.is_relative_to(results) else ""
        experiment, _, folder = below.partition("/")
        is_trained_here = experiment in self.study.experiments and folder.startswith("detectors/")
        check_archive(name, archive, is_trained_here)
        if not is_trained_here:
            return None, ""
        if folder not in (made := detector_folders(self.study.experiments[experiment])):
            known = [f"{RESULTS / experiment / each}" for each in made]
            raise UserError(f"Archive {name}: {unknown('detector', RESULTS / below, known)}")
        return experiment, folder

    def _dataset_names(self, target: str) -> tuple[str, ...]:
        is_archive = target in self.study.archives
        name = self._origin_of_detector(target)[0] if is_archive else self._experiments[target][0]
        return self.study.experiments[name].datasets if name else ()

    def _dataset(self, name: str) -> DatasetPlan:
        if name not in self._datasets:
            settings, job = self.study.datasets[name], self.manifest(name)
            sketch = None if job.output.exists() else sketch_manifest(settings)
            self._datasets[name] = DatasetPlan(name, settings, job, sketch)
        return self._datasets[name]


def repeated(job: Job, still_holds: bool) -> Job:
    """A job that acts outside the cache: its last run if that still holds, or else a new one."""
    runs = next(number for number in count() if not replace(job, repeat=number).output.exists())
    return replace(job, repeat=max(0, runs - still_holds))


def _publish(target: str, sources: dict[str, Inside]) -> Job:
    folder = RESULTS / target
    edition = digest_of({path: [each.job.slot.digest, each.name] for path, each in sources.items()})
    arguments = {"sources": sources, "folder": folder, "edition": Identified(edition, None)}
    return repeated(Job("publish", f"publish {folder}", arguments), is_published(folder, edition))
