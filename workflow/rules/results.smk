# From the cache to the folders in results/ where users look.


rule publish:
    """Copy a target's results to its folder, and keep any file there that was edited."""
    input:
        sources=planned("sources"),
    output:
        cached("publish"),
    log:
        logged("publish"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        script("publish.py")


rule sweep:
    """Remove from the cache the files of jobs that no target uses."""
    output:
        cached("sweep"),
    log:
        logged("sweep"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        script("sweep.py")
