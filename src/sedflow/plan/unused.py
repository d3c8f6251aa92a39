"""The job that removes from the cache what no target of the study uses."""

from contextlib import suppress
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.core.places import CACHE
from sedflow.engine.cache import Slot, planned_slots
from sedflow.engine.jobs import Job, ancestry
from sedflow.io.files import read_json, write_json
from sedflow.plan.targets import Targets, repeated

# No detector is ever removed. The other two hold nothing, and count the runs of their jobs.
KEPT_STAGES = ("assemble", "publish", "sweep")


def sweep_job(targets: Targets) -> Job:
    study = targets.study
    used = {slot for target in targets.names for slot in _used_by(target, targets)}
    for name in study.datasets:
        with suppress(UserError):
            used |= {job.slot for job in ancestry([targets.manifest(name)])}
    inputs = repr([study.datasets, study.archives])  # may point into the cache
    unused = [
        slot
        for slot in planned_slots()
        if slot not in used and slot.stage not in KEPT_STAGES and slot.digest not in inputs
    ]
    return repeated(Job("sweep", "remove unused stage files", {"unused": unused}), False)


def remember_use(target: str, jobs: list[Job]) -> None:
    """A target can't be planned while its data has changed or is out of reach, so note its jobs."""
    slots = [list(job.slot) for job in jobs]
    if slots != _remembered(target):
        write_json(_memory(target), slots)


def _used_by(target: str, targets: Targets) -> list[Slot]:
    with suppress(UserError):
        if all(job.output.exists() for job in targets.manifests(target)):
            return [job.slot for job in ancestry(targets.plan(target))]
    return [Slot(*each) for each in _remembered(target)]


def _memory(target: str) -> Path:
    return CACHE / "plans" / f"{target}.json"


def _remembered(target: str) -> list[list[str]]:
    return read_json(_memory(target)) if _memory(target).exists() else []
