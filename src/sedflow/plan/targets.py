"""What each target of a study needs."""

from contextlib import suppress
from pathlib import Path

from sedflow.config.schema import Study
from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.core.places import CACHE, RESULTS
from sedflow.engine.cache import Slot, planned_slots
from sedflow.engine.jobs import Identified, Inside, Job, ancestry
from sedflow.io.files import read_json, write_json
from sedflow.plan.archive import archive_job
from sedflow.plan.dataset import DatasetPlan, manifest_job
from sedflow.plan.experiment import ExperimentPlan

CLEAN = "clean"
KEPT_STAGES = ("assemble", CLEAN)  # no detector is ever removed


class Targets:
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

    def manifests(self, target: str) -> list[Job]:
        """These must have run before the rest of the target can be planned."""
        return [self._manifest(name) for name in self._dataset_names(target)]

    def plan(self, target: str) -> list[Job]:
        """The target's last jobs. The first of them is the one that publishes, or cleans."""
        if target == CLEAN:
            return [Job(CLEAN, "remove unused stage files", {"unused": self._unused()})]
        if target in self.study.archives:
            collected = archive_job(target, self.study.archives[target])
            published = _publish(target, {"": collected / "published"})
            arguments = {"collected": collected}
            return [published, Job("verdict", f"check {target}", arguments, after=[published])]
        name, table = self._experiments[target]
        datasets = {each: self._dataset(each) for each in self._dataset_names(target)}
        plan = ExperimentPlan(name, self.study, datasets)
        return [_publish(target, plan.everything() if table is None else plan.one_table(table))]

    def remember(self, target: str, jobs: list[Job]) -> None:
        """For `clean`, which can't plan a target whose data has changed or is out of reach."""
        slots = [list(job.slot) for job in jobs]
        if slots != _remembered(target):
            write_json(_memory(target), slots)

    def _dataset_names(self, target: str) -> tuple[str, ...]:
        if target not in self._experiments:
            return ()
        return self.study.experiments[self._experiments[target][0]].datasets

    def _manifest(self, name: str) -> Job:
        if name not in self._manifests:
            self._manifests[name] = manifest_job(self.study.datasets[name])
        return self._manifests[name]

    def _dataset(self, name: str) -> DatasetPlan:
        if name not in self._datasets:
            settings = self.study.datasets[name]
            self._datasets[name] = DatasetPlan(name, settings, self._manifest(name))
        return self._datasets[name]

    def _unused(self) -> list[Slot]:
        used = {slot for target in self.names for slot in self._used_by(target)}
        for name in self.study.datasets:
            with suppress(UserError):
                used |= {job.slot for job in ancestry([self._manifest(name)])}
        inputs = repr([self.study.datasets, self.study.archives])  # may point into the cache
        return [
            slot
            for slot in planned_slots()
            if slot not in used and slot.stage not in KEPT_STAGES and slot.digest not in inputs
        ]

    def _used_by(self, target: str) -> list[Slot]:
        with suppress(UserError):
            if all(job.output.exists() for job in self.manifests(target)):
                return [job.slot for job in ancestry(self.plan(target))]
        return [Slot(*each) for each in _remembered(target)]


def _publish(target: str, sources: dict[str, Inside]) -> Job:
    edition = digest_of({path: [each.job.slot, each.name] for path, each in sources.items()})
    arguments = {
        "sources": sources,
        "folder": RESULTS / target,
        "edition": Identified(edition, None),
    }
    return Job("publish", f"publish {RESULTS / target}", arguments)


def _memory(target: str) -> Path:
    return CACHE / "plans" / f"{target}.json"


def _remembered(target: str) -> list[list[str]]:
    return read_json(_memory(target)) if _memory(target).exists() else []
