# The pattern of every stage's rule, which changes only the `stage` that it matches.
rule job:
    input:
        job_inputs,
    output:
        directory(ANY_JOB.output),
    log:
        ANY_JOB.log,
    wildcard_constraints:
        stage="job",
    priority: job_priority
    conda:
        ENVIRONMENT
    threads: job_threads
    resources:
        mem_mb=job_memory_mb,
        runtime=job_minutes,
    params:
        title=job_title,
        command=job_command,
    message:
        "{params.title}"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


# The same, as a checkpoint: what follows a manifest is planned from its content.
checkpoint manifest:
    input:
        job_inputs,
    output:
        directory(ANY_JOB.output),
    log:
        ANY_JOB.log,
    wildcard_constraints:
        stage="manifest",
    conda:
        ENVIRONMENT
    threads: job_threads
    resources:
        mem_mb=job_memory_mb,
        runtime=job_minutes,
    params:
        title=job_title,
        command=job_command,
    message:
        "{params.title}"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
