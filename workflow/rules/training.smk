# From features to networks.


rule train:
    """Train a Keras model without one fold, or on all the training data."""
    input:
        manifest=planned("manifest"),
        features=planned("stores"),
        previous_stage=planned("previous"),
        epochs_from=planned("epochs_from"),
    output:
        cached("train"),
    log:
        logged("train"),
    priority: longest_first
    conda:
        training_environment
    threads: needed("threads")
    resources:
        **MEMORY_AND_TIME,
        gpu=needed("gpu"),
    shell:
        script("train.py")


rule fit:
    """Fit a model that needs no Keras, such as a Gaussian mixture, in the same way."""
    input:
        manifest=planned("manifest"),
        features=planned("stores"),
    output:
        cached("fit"),
    log:
        logged("fit"),
    priority: longest_first
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("fit.py")


rule export:
    """Gather a model's trained networks as the ONNX files that detection runs."""
    input:
        trained=planned("trained"),
    output:
        cached("export"),
    log:
        logged("export"),
    conda:
        ENVIRONMENT
    resources:
        **MEMORY_AND_TIME,
    shell:
        script("export.py")
