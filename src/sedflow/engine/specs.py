"""Writes down each job, so that a rule, here or on a cluster, needs no planning to run it."""

import json
from collections.abc import Iterable
from typing import Any

from sedflow.engine.code import code_digests, remember_code
from sedflow.engine.jobs import Job
from sedflow.io.files import write_text


def write_specs(jobs: Iterable[Job], resources: Any) -> None:
    for job in jobs:
        spec = {
            "stage": job.stage,
            "digest": job.slot.digest,
            "title": job.title,
            "script": job.script_name,
            # A manifest exists before any job that reads it is planned. As an input, it would
            # make Snakemake go over all those jobs again for its checkpoint.
            "inputs": [str(each.output) for each in job.upstream if each.stage != "manifest"],
            "threads": job.threads,
            "memory_mb": round(job.memory_mb * resources.memory_factor),
            "minutes": max(1, round(job.minutes * resources.time_factor)),
            "gpu": job.gpu,
            "arguments": job.values,
            "identity": job.identity,
            "code": code_digests(job.script_name),
        }
        text = json.dumps(spec)
        path = job.slot.spec
        if not path.exists() or path.read_text() != text:
            write_text(path, text)
    remember_code()
