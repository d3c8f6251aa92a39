"""Jobs and their digests: what is cached, how a job runs, and how results are published."""
