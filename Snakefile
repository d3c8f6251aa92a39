# Sound event detection: from recordings to detectors, scores and a report.
#
# The main process plans the jobs (src/sedflow/plan) and writes a spec for each. A rule only runs
# the spec that its wildcards name. See docs/architecture.md.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/job.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/datasets.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/detection.smk"
include: "workflow/rules/reporting.smk"
include: "workflow/rules/archives.smk"
include: "workflow/rules/cleaning.smk"


# A cluster job reads this file again, but plans nothing.
if workflow.is_main_process:
    RUN = start_run()
    shorten_screen()

    # Each experiment, each of its tables as <experiment>-<table>, each archive, and `clean`.
    for target in [*RUN.targets.names, "clean"]:

        rule:
            name:
                target
            default_target: target == RUN.study.default_target and not IS_MODULE
            input:
                target_inputs(target),
            localrule: True
