"""Two corrections to the pinned Snakemake, which has no setting for either."""

from pathlib import Path
from typing import Any

from snakemake.workflow import Workflow
from snakemake_interface_executor_plugins import utils

_format_value = utils.format_cli_value


def quote_paths_for_the_shell() -> None:
    """A cluster job's command quotes a `Path` for the shell, but a `str` for Python."""

    def format_value(value: Any, quote: bool = False, base64_encode: bool = False) -> str:
        if quote and isinstance(value, str) and value.startswith("/"):
            value = Path(value)
        return _format_value(value, quote, base64_encode)

    utils.format_cli_value = format_value


def lift_local_rate_limit(workflow: Workflow) -> None:
    """It leaves a timer for each finished job, and each goes over all ready jobs every second."""
    if workflow.local_exec:
        workflow.scheduling_settings.max_jobs_per_timespan = None
