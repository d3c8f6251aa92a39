use rule job as score with:
    wildcard_constraints:
        stage="score",


use rule job as tables with:
    wildcard_constraints:
        stage="tables",


use rule job as report with:
    wildcard_constraints:
        stage="report",


use rule job as events with:
    wildcard_constraints:
        stage="events",
    localrule: True


use rule job as publish with:
    wildcard_constraints:
        stage="publish",
    localrule: True
