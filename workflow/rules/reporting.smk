# From events to scores, tables and the report.


rule apply_detector:
    """Run a finished detector on the recordings that an experiment scores."""
    input:
        manifest=planned("manifest"),
        audio=planned("audio"),
    output:
        cached("apply_detector"),
    log:
        logged("apply_detector"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("apply_detector.py")


rule import_estimate:
    """Read another system's detections in those recordings."""
    input:
        manifest=planned("manifest"),
    output:
        cached("import_estimate"),
    log:
        logged("import_estimate"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("import_estimate.py")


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
        out_of_fold=planned("out_of_fold"),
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
