# From a detector and a large folder of recordings to its events and their counts.


rule detect:
    """Run the detector over one shard of an archive."""
    input:
        detector=planned("detector"),
    output:
        cached("detect"),
    log:
        logged("detect"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("detect.py")


rule collect:
    """Choose among the shards' events, and count them by site, date and hour."""
    input:
        shards=planned("shards"),
    output:
        cached("collect"),
    log:
        logged("collect"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("collect.py")


rule refuse_bad_files:
    """Fail the run if a recording could not be read, once the rest is published."""
    input:
        collected=planned("collected"),
        published=planned("published"),
    output:
        cached("refuse_bad_files"),
    log:
        logged("refuse_bad_files"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        script("refuse_bad_files.py")
