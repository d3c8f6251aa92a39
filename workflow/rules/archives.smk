use rule job as detect with:
    wildcard_constraints:
        stage="detect",


use rule job as collect with:
    wildcard_constraints:
        stage="collect",


use rule job as verdict with:
    wildcard_constraints:
        stage="verdict",
    localrule: True
