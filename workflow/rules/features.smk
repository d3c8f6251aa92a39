use rule job as features with:
    wildcard_constraints:
        stage="features",
