use rule job as activity with:
    wildcard_constraints:
        stage="activity",


use rule job as predict with:
    wildcard_constraints:
        stage="predict",


use rule job as fuse with:
    wildcard_constraints:
        stage="fuse",


use rule job as tune with:
    wildcard_constraints:
        stage="tune",


use rule job as decode with:
    wildcard_constraints:
        stage="decode",


use rule job as assemble with:
    wildcard_constraints:
        stage="assemble",
