"""What sedflow adds to Snakemake's SLURM plugin, so that no run waits in silence."""
