# From networks to events, and to a detector that finds them in new recordings.


rule activity:
    """Fit a voice activity detector, and find the active segments of each recording."""
    input:
        manifest=planned("manifest"),
        curves=planned("stores"),
    output:
        cached("activity"),
    log:
        logged("activity"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("activity.py")


rule predict:
    """Score every frame of a test set, or of each fold with the network that never saw it."""
    input:
        manifest=planned("manifest"),
        networks=planned("networks"),
        features=planned("stores"),
        activity=planned("activity"),
    output:
        cached("predict"),
    log:
        logged("predict"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("predict.py")


rule fuse:
    """Take the geometric mean of the scores of a system's models."""
    input:
        scores=planned("scores"),
    output:
        cached("fuse"),
    log:
        logged("fuse"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("fuse.py")


rule tune:
    """Choose each class's decoder on the out-of-fold scores."""
    input:
        manifest=planned("manifest"),
        scores=planned("scores"),
    output:
        cached("tune"),
    log:
        logged("tune"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("tune.py")


rule decode:
    """Turn frame scores into events."""
    input:
        manifest=planned("manifest"),
        scores=planned("scores"),
        activity=planned("activity"),
        tuning=planned("tuning"),
    output:
        cached("decode"),
    log:
        logged("decode"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("decode.py")


rule assemble:
    """Put a system's networks and decoder into one portable folder: the detector."""
    input:
        manifest=planned("manifest"),
        networks=planned("networks"),
        fold_networks=planned("fold_networks"),
        features=planned("stores"),
        activity=planned("activity"),
        tuning=planned("tuning"),
    output:
        cached("assemble"),
    log:
        logged("assemble"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("assemble.py")
