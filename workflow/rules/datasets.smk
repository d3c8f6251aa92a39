# From a corpus, a user's folder or generated soundscapes to features.
# Downloads are local, since compute nodes often have no network.


rule download:
    """Fetch a public corpus, verify its checksums and unpack it."""
    output:
        cached("download"),
    log:
        logged("download"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        script("download.py")


rule youtube:
    """Fetch one share of the clips that DESED's tables list."""
    input:
        tables=planned("tables"),
    output:
        cached("youtube"),
    log:
        logged("youtube"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        script("youtube.py")


rule soundscapes:
    """Mix synthetic recordings, whose events are known."""
    output:
        cached("soundscapes"),
    log:
        logged("soundscapes"),
    conda:
        ENVIRONMENT
    threads: needed("threads")
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("soundscapes.py")


rule manifest:
    """Check a dataset, and list its recordings with their labels and folds."""
    input:
        source=planned("source"),
    output:
        cached("manifest"),
    log:
        logged("manifest"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("manifest.py")


rule features:
    """Compute one kind of features for one shard of the recordings."""
    input:
        manifest=planned("manifest"),
        audio=planned("audio"),
    output:
        cached("features"),
    log:
        logged("features"),
    priority: FIRST
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("features.py")
