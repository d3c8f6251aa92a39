"""The SLURM plugin's executor, with jobs that fit their partition and are never lost from sight."""

import math
import re
import shlex
import time
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, NamedTuple

from snakemake_executor_plugin_slurm import Executor
from snakemake_interface_common.exceptions import WorkflowError

from sedflow.cli.slurm.limits import ask, limits_of
from sedflow.core.places import CACHE
from sedflow.engine.cache import Slot

LONGEST_PAUSE_S = 20  # between two looks at the queue
QUIET_WAIT_S, REMINDER_S = 15, 1800  # before a wait is told, and before it is told again
INTERRUPTED = ("PREEMPTED", "NODE_FAIL")  # through no fault of the job's
FAILED = ("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "OUT_OF_MEMORY", "TIMEOUT", *INTERRUPTED)
FORGOTTEN = "FORGOTTEN"
MAX_IDLE_INTERRUPTIONS = 20  # of one job, with no progress between them
NEVER_STARTS = re.compile(
    r"Partition(Config|TimeLimit|NodeLimit)|BadConstraints|Invalid(Account|QOS)|\w+NotAllowed"
    r"|DependencyNeverSatisfied|MaxMemPerLimit|QOSMin\w+|(QOS|Assoc)Max\w+Per(Job|Node)\w*"
)


class State(NamedTuple):
    name: str
    reason: str = ""


class WatchfulExecutor(Executor):
    """Submits as the plugin does, and follows its jobs with `squeue` alone."""

    next_seconds_between_status_checks: float

    def __init__(self, workflow: Any, logger: Any) -> None:
        self._interruptions: Counter[Any] = Counter()
        self._told: tuple[set[str], float] = (set(), 0.0)  # the reasons for waiting, and when
        super().__init__(workflow, logger)  # this starts the thread that checks the jobs

    def run_job(self, job: Any) -> None:
        try:
            self._fit(job)
        except Exception as error:  # this runs in a thread, where it would be lost
            self.workflow.scheduler.executor_error_callback(error)
        else:
            super().run_job(job)

    def format_job_exec(self, job: Any) -> str:
        cpus = job.resources.get("cpus_per_task") or 0
        return super().format_job_exec(job) + f" --cores {cpus}" * (cpus > 0)

    def report_job_submission(self, job_info: Any, register_job: bool = True) -> None:
        job_info.aux |= {"submitted": time.monotonic(), "progress": _progress(job_info.job)}
        super().report_job_submission(job_info, register_job)

    def _fit(self, job: Any) -> None:
        """Cut what the job asks for down to what its partition allows."""
        asked = job.resources
        partition = shlex.split(self.get_partition_arg(job))[-1:]
        qos = asked.get("qos") or self.workflow.executor_settings.qos or ""
        if not partition:
            return
        limits, cpus = limits_of(partition[0], qos), asked.get("cpus_per_task") or job.threads
        fitted = {"cpus_per_task": min(cpus, limits.cpus)} if cpus > limits.cpus else {}
        if minutes := asked.get("runtime"):
            fitted["runtime"] = min(minutes * max(1, math.ceil(cpus / limits.cpus)), limits.minutes)
        if memory_mb := asked.get("mem_mb"):
            fitted["mem_mb"] = min(memory_mb, limits.memory_mb)
        resources = dict(asked.items()) | fitted
        job._resources = resources if job.is_group() else type(asked)(fromdict=resources)

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        states = self._states() if active_jobs else {}
        waiting, first_pause_s = (
            {},
            self.workflow.executor_settings.init_seconds_before_status_checks,
        )
        pause_s = min(self.next_seconds_between_status_checks + 1, LONGEST_PAUSE_S)
        for each in active_jobs:
            # If the controller doesn't answer, nothing is known to have changed.
            state = (
                State("") if states is None else states.get(each.external_jobid, State(FORGOTTEN))
            )
            if state.name == "PENDING" and NEVER_STARTS.match(state.reason):
                self._stop(each, state.reason, active_jobs)
            if self._has_ended(each, state.name):
                pause_s = first_pause_s
                continue
            if state.name == "PENDING" and time.monotonic() - each.aux["submitted"] > QUIET_WAIT_S:
                waiting[each.external_jobid] = state.reason
            yield each
        self._tell_of(waiting)
        self.next_seconds_between_status_checks = pause_s if active_jobs else first_pause_s

    def _states(self) -> dict[str, State] | None:
        clusters = [
            f"--clusters={','.join(each)}" for each in [self._submitted_job_clusters] if each
        ]
        options = ["--noheader", "--array", "--states=all", "--format=%i|%T|%r", *clusters]
        if (table := ask("squeue", "--name", self.run_uuid, *options)) is None:
            return None
        rows = (line.split("|", 2) for line in table.splitlines() if line.count("|") >= 2)
        return {number: State(name, reason) for number, name, reason in rows}

    def _has_ended(self, submitted: Any, state: str) -> bool:
        """Report a job that has ended, or submit it again if it was only cut short."""
        job, log = submitted.job, submitted.aux["slurm_logfile"]
        is_done = state == FORGOTTEN and all(Path(each).exists() for each in job.output)
        if state == "COMPLETED" or is_done:
            self.report_job_success(submitted)
            if not self.workflow.executor_settings.keep_successful_logs:
                log.unlink(missing_ok=True)
            return True
        if state == FORGOTTEN:
            state = _state_in_log(log)
            since = submitted.aux.setdefault("forgotten", time.monotonic())
            latency_s = self.workflow.execution_settings.latency_wait
            if state == FORGOTTEN and time.monotonic() - since < latency_s:
                return False  # its outputs may be on their way over a network file system
        if state not in (*FAILED, FORGOTTEN):
            return False
        has_advanced = _progress(job) > submitted.aux["progress"]
        self._interruptions[job] = 0 if has_advanced else self._interruptions[job] + 1
        is_interrupted = state in INTERRUPTED and self._interruptions[job] <= MAX_IDLE_INTERRUPTIONS
        name = f"SLURM job {submitted.external_jobid}"
        if is_interrupted or (state == "TIMEOUT" and has_advanced):
            self.logger.warning(f"{name} ended as {state}. It goes on in a new submission.")
            self._job_submission_executor.submit(self.run_job, job)
        else:
            how = "without its results, and SLURM has forgotten why"
            message = f"{name} ended {how if state == FORGOTTEN else f'as {state}'}."
            self.report_job_error(submitted, msg=message, aux_logs=[str(log)])
        return True

    def _stop(self, submitted: Any, reason: str, active_jobs: list[Any]) -> None:
        self.cancel_jobs([*active_jobs, *self.active_jobs])
        asked = submitted.job.resources
        cpus = asked.get("cpus_per_task") or submitted.job.threads
        raise WorkflowError(
            f"SLURM job {submitted.external_jobid} ({submitted.job.name}) can never start. SLURM's "
            f"reason is {reason}. It asked for {cpus} CPUs, {asked.get('mem_mb')} MB and "
            f"{asked.get('runtime')} minutes. Name another partition or account, or ask for less "
            "with `--set-resources`. The run's other jobs are cancelled."
        )

    def _tell_of(self, waiting: dict[str, str]) -> None:
        reasons, (told, told_at) = Counter(waiting.values()), self._told
        if reasons and (reasons.keys() - told or time.monotonic() - told_at > REMINDER_S):
            counts = ", ".join(f"{reason} ({count})" for reason, count in reasons.items())
            self.logger.warning(f"Jobs are waiting in SLURM's queue. Its reasons: {counts}.")
            self._told = (set(reasons), time.monotonic())


def _progress(job: Any) -> float:
    """When a job that can resume, such as a training, last saved its progress."""
    slots = (
        Slot(*Path(each).parts[-2:]) for each in job.output if Path(each).is_relative_to(CACHE)
    )
    saved = (path for slot in slots for path in slot.progress.rglob("[!.]*.npz"))
    return max((path.stat().st_mtime for path in saved), default=0.0)


def _state_in_log(log: Path) -> str:
    """How a job ended that has left the queue, from what SLURM or Snakemake wrote in its log."""
    text = log.read_text(errors="replace") if log.exists() else ""
    signs = {
        "DUE TO TIME LIMIT": "TIMEOUT",
        "DUE TO PREEMPTION": "PREEMPTED",
        "DUE TO NODE FAILURE": "NODE_FAIL",
        "oom-kill": "OUT_OF_MEMORY",
        "CANCELLED AT": "CANCELLED",
        "WorkflowError": "FAILED",
    }
    return next((state for sign, state in signs.items() if sign in text), FORGOTTEN)
