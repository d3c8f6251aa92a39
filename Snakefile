# Sound event detection: from recordings to detectors, scores and a report.
#
# The rules are the pipeline. The planner (src/sedflow/plan) decides which jobs of each rule a
# target needs, and writes a spec for each. See docs/architecture.md.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/jobs.smk"
include: "workflow/rules/planning.smk"
include: "workflow/rules/datasets.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/detection.smk"
include: "workflow/rules/reporting.smk"
include: "workflow/rules/archives.smk"
include: "workflow/rules/results.smk"


# A cluster job reads this file again, but plans nothing.
if workflow.is_main_process:
    RUN = start_run()

    include: "workflow/rules/targets.smk"

    # Each experiment, each of its tables as <experiment>-<table>, and each archive.
    for target in RUN.targets.names:

        rule:
            name:
                target
            default_target: target == RUN.study.default_target and not IS_MODULE
            input:
                f"results/{target}/summary.txt",

    if RUN.study.default_target is None and not IS_MODULE:

        rule _no_target:
            default_target: True
            input:
                ask_for_a_target,
