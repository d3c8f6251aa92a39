"""One run of the workflow, as its main process sees it."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sedflow.config.schema import Study
from sedflow.core.errors import UserError
from sedflow.core.exits import plain_errors
from sedflow.core.places import CACHE, RESULTS
from sedflow.engine.cache import Slot, outdated_mark
from sedflow.engine.cleaning import sweep_partial_files
from sedflow.engine.costs import Machine, describe_cost, share_threads
from sedflow.engine.jobs import Job, ancestry, unfinished
from sedflow.engine.reasons import explain
from sedflow.engine.specs import write_specs
from sedflow.io.files import write_text
from sedflow.plan.targets import Targets
from sedflow.plan.unused import remember_use, sweep_job


class WorkflowRun:
    """Plans a target when Snakemake first asks for it, and writes the specs of its jobs."""

    def __init__(self, study: Study) -> None:
        self.study, self.targets = study, Targets(study)
        self.machine = Machine()
        self.outdated: set[str] = set()  # the targets for which something had to be made
        self._folder = Path.cwd()  # Snakemake leaves it before the process ends
        self._lock = FileLock(self._folder / CACHE / "run.lock", thread_local=False)
        self._missing: dict[str, list[Job]] = {}
        self._planned: dict[str, list[Job]] = {}

    def take_folder(self) -> None:
        """Lock the study. The system lets go of the lock when the process ends, however it ends."""
        if self._lock.is_locked:
            return
        with _refusals():
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                raise UserError(
                    f"Another run is working in {self._folder}. Wait for it to end, or stop it. "
                    f"If there is none, delete {self._lock.lock_file}."
                ) from None
            sweep_partial_files()

    def missing_manifests(self, target: str) -> list[Slot]:
        """Those that must be made before the rest of the target can be planned."""
        with _refusals():
            if target not in self._missing:
                self._missing[target] = unfinished(self.targets.manifests(target))
                self._announce(target, self._missing[target])
        return [job.slot for job in self._missing[target] if not job.output.exists()]

    def last_jobs(self, target: str) -> list[Slot]:
        """With a manifest still missing, these are only a sketch, which is good for a drawing."""
        with _refusals():
            if target not in self._planned:
                if self._missing.get(target):
                    self.targets.require_same_data(target)
                self._planned[target] = self.targets.plan(target)
                jobs = self._announce(target, self._planned[target])
                if not self.missing_manifests(target):
                    remember_use(target, jobs)
        return [job.slot for job in self._planned[target]]

    def sweep(self) -> Slot:
        with _refusals():
            job = sweep_job(self.targets)
            write_specs([job])
        _say(f"To remove: the files of {len(job.values['unused'])} unused jobs.")
        return job.slot

    def summaries(self) -> str:
        """Of the targets that this run was asked to make, and that are complete."""
        folders = [
            self._folder / RESULTS / target
            for target, (publish, *_) in self._planned.items()
            if self._lock.is_locked and (self._folder / publish.output).exists()
        ]
        return "".join(
            f"\n{(folder / 'summary.txt').read_text('utf-8').rstrip()}\n\n"
            f"The results are in {folder}\n"
            for folder in folders
        )

    def _announce(self, target: str, last: list[Job]) -> list[Job]:
        jobs, resources = ancestry(last), self.study.resources
        coming = unfinished(last)
        threads = share_threads(coming, self.machine)
        write_specs(jobs, resources.memory_factor, resources.time_factor, threads)
        if coming:
            self.outdated.add(target)
            _say(explain(target, coming))
            if cost := describe_cost(self._all_coming(target, coming), self.machine):
                _say(cost)
        if coming or not outdated_mark(target).exists():
            write_text(outdated_mark(target), f"{time.time_ns()}\n")
        return jobs

    def _all_coming(self, target: str, known: list[Job]) -> list[Job]:
        """Before a corpus is downloaded, the later jobs are planned from its published size."""
        if not any(job.is_waiting for job in known):
            return known
        try:
            return unfinished(Targets(self.study).plan(target))
        except UserError:  # the real data may suit settings that a sketch of it doesn't
            return known


@contextmanager
def _refusals() -> Iterator[None]:
    """Print a user's mistake here, since after a checkpoint Snakemake would drop the message."""
    try:
        with plain_errors():
            yield
    except SystemExit as refusal:
        _say(str(refusal))
        raise SystemExit(1) from None


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
