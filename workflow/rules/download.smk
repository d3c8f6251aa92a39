# Local, since compute nodes often have no network.


use rule job as download with:
    wildcard_constraints:
        stage="download",
    localrule: True


use rule job as youtube with:
    wildcard_constraints:
        stage="youtube",
    localrule: True
