# Local, since compute nodes often have no network.


use rule job as download with:
    localrule: True
    wildcard_constraints:
        stage="download",


use rule job as youtube with:
    localrule: True
    wildcard_constraints:
        stage="youtube",
