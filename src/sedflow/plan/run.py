"""One run of the workflow, as its main process sees it."""

import shutil
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from sedflow.config.schema import Study
from sedflow.core.bundle import PACKAGE
from sedflow.core.errors import UserError
from sedflow.core.exits import plain_errors
from sedflow.core.places import CACHE
from sedflow.engine.cache import LINKED_PACKAGE
from sedflow.engine.cleaning import sweep_partial_files
from sedflow.engine.jobs import Job, ancestry, unfinished
from sedflow.engine.publishing import is_published
from sedflow.engine.reasons import explain
from sedflow.engine.specs import write_specs
from sedflow.plan.targets import CLEAN, Targets


class WorkflowRun:
    def __init__(self, study: Study) -> None:
        self.study, self.targets = study, Targets(study)
        self._folder = Path.cwd()  # Snakemake leaves it before the process ends
        self._lock = FileLock(self._folder / CACHE / "run.lock", thread_local=False)
        self._executing = False
        self._indexing: dict[str, list[Job]] = {}
        self._planned: dict[str, list[Job]] = {}

    def inputs(self, target: str, executing: bool) -> list[str]:
        """Of a target's rule. Snakemake asks again each time that one of its manifests is made."""
        try:
            with plain_errors():
                if executing and not self._executing:
                    self._take_folder()
                    self._executing = True
                return [str(job.output) for job in self._last_jobs(target)]
        except SystemExit as refusal:  # after a checkpoint, Snakemake would drop its message
            _say(str(refusal))
            raise SystemExit(1) from None

    def summaries(self) -> str:
        """Of the targets that this run was asked to make, and that are complete."""
        folders = [
            self._folder / last[0].values["folder"]
            for target, last in self._planned.items()
            if self._executing and target != CLEAN and (self._folder / last[0].output).exists()
        ]
        return "".join(
            f"\n{(folder / 'summary.txt').read_text('utf-8').rstrip()}\n\n"
            f"The results are in {folder}\n"
            for folder in folders
        )

    def _take_folder(self) -> None:
        """The system lets go of this lock when the process ends, however it ends."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise UserError(
                f"Another run is working in {self._folder}. Wait for it to end, or stop it."
            ) from None
        sweep_partial_files()

    def _last_jobs(self, target: str) -> list[Job]:
        if target not in self._indexing:
            manifests = self.targets.manifests(target)
            self._indexing[target] = [job for job in manifests if not job.output.exists()]
            self._announce(target, self._indexing[target])
        indexing = self._indexing[target]
        if target not in self._planned and all(job.output.exists() for job in indexing):
            self._planned[target] = self._plan(target)
        return indexing + self._planned.get(target, [])

    def _plan(self, target: str) -> list[Job]:
        last = self.targets.plan(target)
        # This job's output is only a stamp: it counts while what the job did still holds.
        done = last[0].values
        if target == CLEAN or not is_published(Path(done["folder"]), done["edition"]):
            shutil.rmtree(last[0].output, ignore_errors=True)
        self.targets.remember(target, self._announce(target, last))
        return last

    def _announce(self, target: str, last: list[Job]) -> list[Job]:
        jobs = ancestry(last)
        write_specs(jobs, self.study.resources)
        if target == CLEAN and last:
            _say(f"To remove: the files of {len(last[0].values['unused'])} unused jobs.")
        elif coming := unfinished(last):
            _say(explain(target, coming))
        return jobs


def link_package() -> None:
    """Lets a conda environment import sedflow, and nothing else that is installed beside it."""
    if LINKED_PACKAGE.resolve() != PACKAGE:
        LINKED_PACKAGE.parent.mkdir(parents=True, exist_ok=True)
        LINKED_PACKAGE.unlink(missing_ok=True)
        LINKED_PACKAGE.symlink_to(PACKAGE)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
