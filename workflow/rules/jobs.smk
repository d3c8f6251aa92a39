# What the rules share. The wildcard `job` names a spec, which the planner has written.

import os
import sys
from functools import cache
from pathlib import Path

from snakemake.settings.types import DeploymentMethod, RerunTrigger

from sedflow.bundle import SCRIPTS
from sedflow.engine.cache import Slot
from sedflow.engine.conda import ENVIRONMENT as ENVIRONMENT_FILE
from sedflow.engine.conda import LINKED_PACKAGE, gpu_environment
from sedflow.engine.specs import read_spec

ENVIRONMENT = str(ENVIRONMENT_FILE)
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
FIRST = 10**9  # a priority above that of any training

# These stay out of the rules' text, so that moving the installation changes no rule.
os.environ.update(SEDFLOW_PYTHON=sys.executable, SEDFLOW_SCRIPTS=str(SCRIPTS))


def cached(stage):
    return directory(Slot(stage, "{job}").output)


def logged(stage):
    return Slot(stage, "{job}").log


def script(name):
    """The command that runs a script of workflow/scripts on the job's spec."""
    python = '"$SEDFLOW_PYTHON"'
    if IN_CONDA:
        python = f"PYTHONPATH={LINKED_PACKAGE.parent} PYTHONNOUSERSITE=1 python"
    spec = Slot(name.removesuffix(".py"), "{wildcards.job:q}").spec
    # With -P, a script can't stand in for a library of the same name.
    run = f'NUMBA_NUM_THREADS={{threads}} {python} -u -P "$SEDFLOW_SCRIPTS"/{name} {spec}'
    return run + " 2>&1 | tee {log:q} >&2"


def planned(name):
    """The outputs of the jobs that the planner gave to the argument of this name."""

    def paths(wildcards):
        spec = read_spec(wildcards.job)
        slots = [Slot(*each) for each in spec["inputs"].get(name, [])]
        if RerunTrigger.INPUT in workflow.rerun_triggers and workflow.executor_plugin:
            # Without our profile, a new manifest would rerun even the jobs that it leaves as they
            # are. It exists anyway, as they were planned from it.
            slots = [slot for slot in slots if slot.stage != "manifest"]
        own = Slot(spec["stage"], spec["name"])
        if own.output.exists() and not is_forced(own):
            # If an input was deleted to free space, remaking it for another job leaves this one be.
            slots = [slot for slot in slots if slot.output.exists()]
        return list(map(as_input, slots))

    return paths


def as_input(slot):
    """The digest alone says whether an output is current, so file times must not count."""
    return str(slot.output) if is_forced(slot) else ancient(slot.output)


@cache
def is_forced(slot):
    """Whether `--forcerun` names this job, or one that it follows."""
    stages, files = forced_stages(), workflow.dag.forcefiles
    if not workflow.is_main_process or not (stages or files):
        return False
    inputs = [Slot(*each) for slots in read_spec(slot.name)["inputs"].values() for each in slots]
    return slot.stage in stages or str(slot.output) in files or any(map(is_forced, inputs))


@cache
def forced_stages():
    return {Path(path).parent.name for each in workflow.dag.forcerules for path in each.output}


def needed(resource):
    return lambda wildcards: read_spec(wildcards.job)[resource]


def training_environment(wildcards):
    return gpu_environment() if read_spec(wildcards.job)["gpu"] else ENVIRONMENT


def raised_on_retries(resource):
    return lambda wildcards, attempt: read_spec(wildcards.job)[resource] * attempt


MEMORY_AND_TIME = {
    "mem_mb": raised_on_retries("memory_mb"),
    "runtime": raised_on_retries("minutes"),
}
longest_first = needed("minutes")  # so that no core idles while the last training ends
