# Snakemake loads this by itself, also beside another profile.

# An output's path holds a digest of all that decides it, so nothing else calls for a rerun.
rerun-triggers: mtime
# Outputs appear whole, by a rename. One that a job finished after its run was killed is good.
ignore-incomplete: true
rerun-incomplete: true  # for --report and others that don't heed the line above
# sedflow takes its own lock, which a killed run does not leave behind.
nolock: true
# Solving for the best order of hundreds of jobs costs more than it saves.
scheduler: greedy
# Shortens the screen output. `--verbose` shows all of it.
logger: sedflow
