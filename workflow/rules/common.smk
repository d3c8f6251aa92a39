import atexit
import shlex
import sys
from functools import cache
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from sedflow.core.bundle import ROOT, SCRIPTS
from sedflow.engine.cache import LINKED_PACKAGE, Slot
from sedflow.cli.corrections import correct_execution, quote_paths_for_the_shell
from sedflow.core.exits import plain_errors
from sedflow.io.files import read_json

ANY_JOB = Slot("{stage}", "{digest}")
ENVIRONMENT = str(ROOT / "envs" / "sedflow.yaml")
FIRST = 10**9
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
IS_MODULE = workflow.modifier.parent_modifier is not None
# Snakemake itself sets those of OpenMP and BLAS.
THREAD_VARIABLES = ["TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "NUMBA_NUM_THREADS"]

quote_paths_for_the_shell()


@cache
def read_spec(stage, digest):
    return read_json(Slot(stage, digest).spec)


def spec(wildcards):
    return read_spec(wildcards.stage, wildcards.digest)


def job_inputs(wildcards):
    """Ancient, as the digest alone says whether an output is current."""
    inputs = spec(wildcards)["inputs"]
    if Slot(wildcards.stage, wildcards.digest).output.exists():
        # If an input was deleted to free space, remaking it for another job leaves this one be.
        inputs = [path for path in inputs if Path(path).exists()]
    return [ancient(path) for path in inputs]


def job_title(wildcards, threads):
    """Snakemake reruns nothing for a change in a parameter whose function takes `threads`."""
    return spec(wildcards)["title"]


def job_command(wildcards, threads):
    variables = [f"{name}={threads}" for name in THREAD_VARIABLES] + ["PYTHONUNBUFFERED=1"]
    python = sys.executable
    if IN_CONDA:
        variables += [f"PYTHONPATH={LINKED_PACKAGE.parent}", "PYTHONNOUSERSITE=1"]
        python = "python"
    # -P: a script must not stand in for a library of the same name.
    words = [python, "-P", SCRIPTS / spec(wildcards)["script"], Slot(**wildcards).spec]
    return " ".join([*variables, shlex.join(map(str, words))])


def job_threads(wildcards):
    return spec(wildcards)["threads"]


def job_memory_mb(wildcards, attempt):
    return spec(wildcards)["memory_mb"] * attempt


def job_minutes(wildcards, attempt):
    return spec(wildcards)["minutes"] * attempt


def job_priority(wildcards):
    """Features first, then the longest trainings, so that no core idles while the last one ends."""
    if wildcards.stage == "features":
        return FIRST
    return spec(wildcards)["minutes"] if wildcards.stage in ("train", "fit") else 0


def job_gpus(wildcards):
    return int(spec(wildcards)["gpu"])


def start_run():
    from sedflow.config.study import load_study
    from sedflow.plan.run import WorkflowRun
    from sedflow.plan.targets import CLEAN

    # As a module, it gets its config from the host, whose own config.yaml is no study.
    files = [] if IS_MODULE else [Path("config.yaml"), *workflow.overwrite_configfiles]
    taken = [CLEAN, *(rule.name for rule in workflow.rules if not IS_MODULE)]
    with plain_errors():
        study = load_study([Path(file) for file in files if Path(file).exists()], config, taken)
    run = WorkflowRun(study)
    # Snakemake calls no hook when there was nothing to do.
    atexit.register(lambda: print(run.summaries(), end=""))
    return run


def target_inputs(target):
    def inputs(wildcards):
        from sedflow.plan.run import link_package

        executing = workflow.executor_plugin is not None and not workflow.dryrun
        paths = RUN.inputs(target, executing)
        if executing and IN_CONDA:
            link_package()
        if workflow.executor_plugin is not None:
            correct_execution(workflow)
        return paths

    return inputs


def shorten_screen():
    from sedflow.cli.screen import shorten

    if not IS_MODULE and not workflow.output_settings.verbose:
        shorten(workflow)
