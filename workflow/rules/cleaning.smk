use rule job as sweep with:
    wildcard_constraints:
        stage="clean",
    localrule: True
