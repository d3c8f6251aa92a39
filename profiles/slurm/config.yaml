# Copy this folder to add your site's account and partitions. See docs/clusters.md.
executor: slurm
jobs: 50
# The most threads in one job, and so the most jobs of a group that run side by side. Threads,
# memory and time are all cut down to what the partition allows.
cores: 8
local-cores: 2
latency-wait: 60
keep-going: true
# Attempt N gets N times the memory and the time. A pre-empted job, or a training that ran out of
# time after it saved a checkpoint, is submitted again without using up an attempt.
retries: 2
slurm-init-seconds-before-status-checks: 5
# On sbatch's command line, quotes and `$` in a path would be lost.
slurm-pass-command-as-script: true

# Short jobs that follow each other share a submission.
groups:
  features: features
  activity: features
  fit: fit
  export: detection
  predict: detection
  fuse: detection
  tune: detection
  decode: detection
  assemble: detection
  score: reporting
  tables: reporting
  report: reporting
# So do this many such chains.
group-components:
  features: 8
  fit: 4
  detection: 8

# default-resources:
#   slurm_account: my-account
#   slurm_partition: cpu
# set-resources:
#   train:
#     slurm_partition: gpu
