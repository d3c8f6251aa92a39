use rule job as sweep with:
    wildcard_constraints:
        stage="clean",
    localrule: True


RUN = start_run()
shorten_screen()

# Each experiment, each of its tables as <experiment>-<table>, each archive, and `clean`.
for target in [*RUN.targets.names, "clean"]:

    rule:
        name:
            target
        input:
            target_inputs(target),
        default_target: target == RUN.study.default_target
        localrule: True
