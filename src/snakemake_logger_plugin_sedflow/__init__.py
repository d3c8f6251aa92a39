"""Snakemake's screen output, shortened to job titles, progress and the cause of a failure.

Snakemake finds this plugin by its name, and profiles/default chooses it. The log file in
.snakemake/log stays whole, and so does the screen under `--verbose`.
"""

import logging
import sys
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

LOG_TAIL_LINES = 15
ROUTINE_EVENTS = {
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.JOB_FINISHED,
    LogEvent.GROUP_INFO,
}
# While jobs run, these modules of Snakemake tell of its own steps. An executor's news is kept.
NARRATORS = ("workflow", "dag", "job_scheduler", "jobs", "logging")


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._has_started = self._has_counted = False
        logging.raiseExceptions = False  # or a full disk gives a traceback for each line of the log

    def emit(self, record: logging.LogRecord) -> None:
        lines = [self.format(record)] if self.common_settings.verbose else self._brief(record)
        screen = sys.stdout if self.common_settings.stdout else sys.stderr
        print("".join(f"{line}\n" for line in lines), end="", file=screen, flush=True)

    def _brief(self, record: logging.LogRecord) -> list[str]:
        facts, event = vars(record), getattr(record, "event", None)
        self._has_started |= event == LogEvent.WORKFLOW_STARTED
        if event == LogEvent.JOB_INFO:
            title = _title(facts)
            return [f"> {title}"] if title else []
        if event == LogEvent.JOB_ERROR:  # in a group every member is blamed, after the group itself
            return [] if facts["indent"] else _failure(facts["rule_msg"], facts["log"])
        if event == LogEvent.GROUP_ERROR:
            undone = [job for job in facts["job_error_info"] if not Path(job["output"][0]).exists()]
            logs = [log for job in undone for log in job["log"]]
            return _failure(record.msg, [*logs, *facts["aux_logs"]])
        if event == LogEvent.RUN_INFO:  # the count of jobs by rule, which a dry run gives twice
            is_repeat, self._has_counted = self._has_counted, True
            return [record.msg] if is_repeat and self.common_settings.dryrun else []
        return [] if event in ROUTINE_EVENTS or self._is_noise(record) else [self.format(record)]

    def _is_noise(self, record: logging.LogRecord) -> bool:
        from snakemake.common import NOTHING_TO_BE_DONE_MSG

        if record.levelno > logging.INFO:
            # One repeats a failed job's command line. The other is surprised by `publish`'s files.
            return any(each in record.msg for each in ("CalledProcessError", "rule published_f"))
        if hasattr(record, "event") or record.msg == NOTHING_TO_BE_DONE_MSG:
            return False
        # Commands that run no jobs, such as `--lint`, give their answer from these modules.
        return record.module == "api" or (self._has_started and record.module in NARRATORS)


def _title(job: dict[str, Any]) -> str:
    """One of sedflow's jobs has it in its spec. A rule that runs no command needs none."""
    from sedflow.core.places import CACHE
    from sedflow.engine.specs import read_spec

    if job["log"] and Path(job["log"][0]).is_relative_to(CACHE):
        return read_spec(job["wildcards"]["job"])["title"]
    return job["rule_msg"] or (job["rule_name"] if job["shellcmd"] else "")


def _failure(cause: str | None, logs: list[str]) -> list[str]:
    from sedflow.core.places import CACHE

    lines = [f"A job failed. {cause or ''}".strip()]
    on_cluster = not all(Path(log).is_relative_to(CACHE) for log in logs)
    has_cause = False
    for log in filter(Path.is_file, map(Path, logs)):
        tail = log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
        if has_cause and not log.is_relative_to(CACHE):  # the cluster's log repeats the job's
            tail = [line for line in tail if line.startswith("slurmstepd")]
        lines.append(f"Its log: {log.absolute()}")
        if on_cluster:  # a local job has printed the cause
            lines += [f"    {line}" for line in tail]
        has_cause = has_cause or bool(tail)
    return lines
