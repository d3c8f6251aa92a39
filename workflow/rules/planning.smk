# Loads the study, and asks the planner for a target's jobs. A cluster job does neither.

import atexit
import sys
from pathlib import Path

from sedflow.cli.corrections import correct_execution, quote_paths_for_the_shell
from sedflow.core.exits import plain_errors
from sedflow.engine.cache import outdated_mark
from sedflow.engine.conda import link_package
from sedflow.engine.costs import Machine

IS_MODULE = workflow.modifier.parent_modifier is not None
INDEXED = "results/cache/plans/{target}.indexed"
UNPLANNED = "The rest is planned from the data. To see it, first run `--until manifest`."
RULES_OF_TARGETS = ["published_file", "published_folder", "plan_from_data", "clean"]

quote_paths_for_the_shell()


def start_run():
    from sedflow.config.study import load_study
    from sedflow.plan.run import WorkflowRun

    # As a module, it gets its config from the host, whose own config.yaml is no study.
    files = [] if IS_MODULE else [Path("config.yaml"), *workflow.overwrite_configfiles]
    taken = [*RULES_OF_TARGETS, *(rule.name for rule in workflow.rules if not IS_MODULE)]
    with plain_errors():
        study = load_study([Path(file) for file in files if Path(file).exists()], config, taken)
    run = WorkflowRun(study)
    # Snakemake calls no hook when there was nothing to do.
    atexit.register(lambda: print(run.summaries(), end=""))
    return run


def is_on_a_cluster():
    return workflow.executor_plugin.common_settings.non_local_exec


def prepare():
    """Snakemake tells what it is about to do only once it asks for inputs."""
    if workflow.executor_plugin is not None:
        correct_execution(workflow, RUN.study.resources.gpu)
        RUN.machine = Machine(workflow.resource_settings.cores or 1, is_on_a_cluster())
        if not workflow.dryrun:
            RUN.take_folder()
            if IN_CONDA:
                link_package()


def missing_manifests(wildcards):
    return [as_input(slot) for slot in RUN.missing_manifests(wildcards.target)]


def last_jobs(wildcards):
    prepare()
    target, mark = wildcards.target, str(outdated_mark(wildcards.target))
    is_drawing = workflow.executor_plugin is None  # as for `--dag` and `--rulegraph`
    if RUN.missing_manifests(target) and not is_drawing:
        Path(INDEXED.format(target=target)).unlink(missing_ok=True)
        inputs = [INDEXED.format(target=target)]
        if workflow.dryrun:
            print(UNPLANNED, file=sys.stderr)
    else:
        inputs = list(map(as_input, RUN.last_jobs(target)))
    # An old file would pass for current, as Snakemake doesn't remake a missing input for it.
    return {"jobs": inputs, "mark": mark if target in RUN.outdated else ancient(mark)}


def ask_for_a_target(wildcards):
    from sedflow.config.study import NO_TARGET

    raise SystemExit(f"Error: {NO_TARGET}")


def sweep_job(wildcards):
    prepare()
    return as_input(RUN.sweep())
