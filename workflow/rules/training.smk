use rule job as train with:
    wildcard_constraints:
        stage="train",
    resources:
        mem_mb=job_memory_mb,
        runtime=job_minutes,
        gpu=job_gpus,


use rule job as fit with:
    wildcard_constraints:
        stage="fit",


use rule job as export with:
    wildcard_constraints:
        stage="export",
