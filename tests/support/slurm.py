"""A real SLURM cluster of one node, in namespaces of its own. It needs Linux and root."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter")
UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]


@contextmanager
def slurm_cluster(*size):
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        pytest.skip(f"needs SLURM: {', '.join(missing)} not on PATH")
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make namespaces")
    command = [*UNSHARE, Path(__file__).with_name("slurm-node"), *size]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        assert node.stdout.readline() == b"ready\n"
        yield Cluster(node.pid)


class Cluster:
    def __init__(self, pid):
        spaces = {"net": "net", "mount": "mnt", "pid": "pid_for_children"}
        self.inside = ["nsenter", *(f"--{k}=/proc/{pid}/ns/{v}" for k, v in spaces.items())]

    def ask(self, *command):
        return subprocess.check_output([*self.inside, *command], text=True)

    def jobs(self, study):
        """What `scontrol` knows of the study's jobs, oldest first, with the `Rule` or group."""
        lines = self.ask("scontrol", "--oneliner", "show", "jobs").splitlines()
        jobs = [dict(re.findall(r"(\S+?)=(\S*)", x)) for x in lines if f"={study.folder}/" in x]
        for job in jobs:
            job["Rule"] = job["Comment"].split("_")[1]
        return sorted(jobs, key=lambda job: int(job["JobId"]))
