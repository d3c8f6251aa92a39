"""Shortens Snakemake's screen output to job titles, progress and the cause of a failure.

Its log file in .snakemake/log, and the screen under --verbose, stay whole.
"""

import logging
from pathlib import Path

from snakemake.logging import ColorizingTextHandler, logger
from snakemake.workflow import Workflow
from snakemake_interface_logger_plugins.common import LogEvent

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
    "Conda environments: ignored",
    "DAG of jobs will be updated",
    "Group jobs: inactive",
    "RuleException:\nCalledProcessError",  # repeats the command line of a failed job
    "Select jobs",
    "Updating checkpoint",
    "Using shell",
    "host:",
)


def shorten(workflow: Workflow) -> None:
    for handler in logger.handlers:
        if isinstance(handler, ColorizingTextHandler):
            handler.addFilter(Brief(workflow, handler))


class Brief(logging.Filter):
    """Writes its own line in place of the records that it refuses."""

    def __init__(self, workflow: Workflow, screen: logging.StreamHandler) -> None:
        self.workflow, self.screen = workflow, screen

    def filter(self, record: logging.LogRecord) -> bool:
        facts, event = vars(record), getattr(record, "event", None)
        if event == LogEvent.JOB_INFO:
            lines = [f"> {facts['rule_msg']}"] if facts["rule_msg"] else []
        elif event == LogEvent.JOB_ERROR:
            lines = self._failure(facts["rule_msg"], facts["log"])
        elif event == LogEvent.GROUP_ERROR:
            logs = [log for job in facts["job_error_info"] for log in job["log"]]
            begun = [log for log in logs if Path(log).is_file() and Path(log).stat().st_size]
            lines = self._failure(record.msg, [*begun, *facts["aux_logs"]])
        elif event == LogEvent.RUN_INFO:  # the count of jobs by rule
            return self.workflow.dryrun
        else:
            return event not in ROUTINE_EVENTS and not str(record.msg).startswith(ROUTINE_LINES)
        self.screen.stream.write("".join(f"{line}\n" for line in lines))
        return False

    def _failure(self, message: str | None, logs: list[str]) -> list[str]:
        """A local job has already printed the cause."""
        lines = [f"A job failed. {message or ''}".strip()]
        for log in map(Path, logs):
            lines.append(f"Its log: {log.absolute()}")
            if not self.workflow.local_exec and log.is_file():
                tail = log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
                lines += [f"    {line}" for line in tail]
        return lines
