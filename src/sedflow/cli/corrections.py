"""Corrections to the pinned Snakemake, where it has no setting for them."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from snakemake.workflow import Workflow
from snakemake_interface_executor_plugins import utils

from sedflow.training.cards import visible_cards

_format_value = utils.format_cli_value


def quote_paths_for_the_shell() -> None:
    """A cluster job's command quotes a `Path` for the shell, but a `str` for Python."""

    def format_value(value: Any, quote: bool = False, base64_encode: bool = False) -> str:
        if quote and isinstance(value, str) and value.startswith("/"):
            value = Path(value)
        return _format_value(value, quote, base64_encode)

    utils.format_cli_value = format_value


def correct_execution(workflow: Workflow, uses_gpu: bool) -> None:
    """Once its executor is chosen."""
    if workflow.dryrun:
        # Even under `nolock` it looks for locks, and fails on a folder with `{0}` in its name.
        workflow.persistence.lock = nullcontext
    elif workflow.local_exec:
        # It leaves a timer for each finished job, which goes over all ready jobs each second.
        workflow.scheduling_settings.max_jobs_per_timespan = None
        # It enforces only those resources that have a limit.
        if uses_gpu and "gpu" not in workflow.global_resources:
            workflow.register_resource("gpu", max(1, len(visible_cards())))
    elif workflow.executor_plugin.name == "slurm":
        from sedflow.cli.slurm.executor import WatchfulExecutor

        workflow.executor_plugin.executor = WatchfulExecutor
