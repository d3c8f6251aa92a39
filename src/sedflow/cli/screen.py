"""Shortens Snakemake's screen output to job titles, progress and the cause of a failure.

Its log file in .snakemake/log, and the screen under --verbose, stay whole.
"""

import logging
import warnings
from pathlib import Path

from snakemake.logging import ColorizingTextHandler, logger
from snakemake.workflow import Workflow
from snakemake_interface_logger_plugins.common import LogEvent

from sedflow.core.places import CACHE

LOG_TAIL_LINES = 15
ROUTINE_EVENTS = {
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.JOB_FINISHED,
    LogEvent.GROUP_INFO,
}
ROUTINE_LINES = (
    "Assuming unrestricted",
    "Building DAG",
    "Cleaning up SLURM log",
    "Conda environments: ignored",
    "DAG of jobs will be updated",
    "Group jobs: inactive",
    "No SLURM account given",
    "No account was given",  # the line after these two says which account is used
    "Reasons:",  # in terms of files; ours are printed before the jobs
    "RuleException:\nCalledProcessError",  # repeats the command line of a failed job
    "Select jobs",
    "Terminating processes on user request",  # also said when planning ends on a mistake
    "Updating checkpoint",
    "Using shell",
    "host:",
)


def shorten(workflow: Workflow) -> None:
    logging.raiseExceptions = False  # on a full disk, a traceback for each line of the log file
    warnings.filterwarnings("ignore", "coroutine 'InputFiles.*never awaited")  # Snakemake's own
    for handler in logger.handlers:
        if isinstance(handler, ColorizingTextHandler):
            handler.addFilter(Brief(workflow, handler))


class Brief(logging.Filter):
    """Writes its own line in place of the records that it refuses."""

    def __init__(self, workflow: Workflow, screen: logging.StreamHandler) -> None:
        self.workflow, self.screen = workflow, screen
        self._has_counted = False

    def filter(self, record: logging.LogRecord) -> bool:
        facts, event = vars(record), getattr(record, "event", None)
        if event == LogEvent.JOB_INFO:
            lines = [f"> {facts['rule_msg']}"] if facts["rule_msg"] else []
        elif event == LogEvent.JOB_ERROR:
            in_group = facts["indent"]  # then every member is blamed, after the group itself
            lines = [] if in_group else self._failure(facts["rule_msg"], facts["log"])
        elif event == LogEvent.GROUP_ERROR:
            members = facts["job_error_info"]
            undone = [job for job in members if not Path(job["output"][0]).exists()]
            logs = [log for job in undone for log in job["log"]]
            lines = self._failure(record.msg, [*logs, *facts["aux_logs"]])
        elif event == LogEvent.RUN_INFO:  # the count of jobs by rule, which a dry run gives twice
            is_repeat, self._has_counted = self._has_counted, True
            return self.workflow.dryrun and is_repeat
        elif str(record.msg).startswith("The run involves checkpoint"):
            lines = ["The rest is planned from the data. To see it, first run `--until manifest`."]
        else:
            return event not in ROUTINE_EVENTS and not str(record.msg).startswith(ROUTINE_LINES)
        self.screen.stream.write("".join(f"{line}\n" for line in lines))
        return False

    def _failure(self, message: str | None, logs: list[str]) -> list[str]:
        lines = [f"A job failed. {(message or '').partition(' Detailed')[0]}".strip()]
        has_cause = False
        for log in filter(Path.is_file, map(Path, logs)):
            tail = log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
            if has_cause and not log.is_relative_to(CACHE):  # the cluster's log repeats the job's
                tail = [line for line in tail if line.startswith("slurmstepd")]
            lines.append(f"Its log: {log.absolute()}")
            if not self.workflow.local_exec:  # a local job has printed the cause
                lines += [f"    {line}" for line in tail]
            has_cause = has_cause or bool(tail)
        return lines
