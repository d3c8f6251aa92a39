use rule job as soundscapes with:
    wildcard_constraints:
        stage="soundscapes",
