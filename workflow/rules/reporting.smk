# From events to scores, tables and the report.


rule score:
    """Compare each system's events with the labels of one part of a dataset."""
    input:
        manifest=planned("manifest"),
        events=planned("runs"),
    output:
        cached("score"),
    log:
        logged("score"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("score.py")


rule tables:
    """Rank the systems, and fill the experiment's tables."""
    input:
        manifests=planned("manifests"),
        outcomes=planned("outcomes"),
    output:
        cached("tables"),
    log:
        logged("tables"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("tables.py")


rule report:
    """Show the tables, curves and excerpts of the audio on one page."""
    input:
        manifests=planned("manifests"),
        outcomes=planned("outcomes"),
        tables=planned("tables_folder"),
        detectors=planned("detectors"),
        audio=planned("audio"),
    output:
        cached("report"),
    log:
        logged("report"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("report.py")


rule events:
    """Write the events that were scored as tables for the user."""
    input:
        decoded=planned("decoded"),
    output:
        cached("events"),
    log:
        logged("events"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        script("events.py")
