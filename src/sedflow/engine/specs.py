"""Writes down each job, so that a rule, here or on a cluster, needs no planning to run it."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from sedflow.engine.cache import Slot, slot_named
from sedflow.engine.costs import time_limit_minutes
from sedflow.engine.jobs import Job
from sedflow.engine.watching import source_times, states
from sedflow.io.code import remember_code
from sedflow.io.files import read_json, write_text


def write_specs(
    jobs: Iterable[Job],
    memory_factor: float = 1,
    time_factor: float = 1,
    shared_threads: Mapping[Slot, int] | None = None,
) -> None:
    times = cache(source_times)
    for job in jobs:
        threads = (shared_threads or {}).get(job.slot, job.threads)
        spec = {
            **job.slot._asdict(),
            "title": job.title,
            "inputs": {name: [each.slot for each in jobs] for name, jobs in job.inputs.items()},
            "threads": threads,
            "memory_mb": round(job.memory_mb * memory_factor),
            "minutes": max(1, round(time_limit_minutes(job, threads) * time_factor)),
            "gpu": int(job.gpu),
            "arguments": job.values,
            "identity": job.identity,
            "watched": {} if job.output.exists() else states(job.watched),
            "code_roots": job.code_roots,
            "code": job.code,
            "code_times": times(tuple(job.code)),
        }
        text = json.dumps(spec)
        path = job.slot.spec
        if not path.exists() or path.read_text() != text:
            write_text(path, text)
    remember_code()


@cache
def read_spec(name: str) -> dict[str, Any]:
    return read_json(slot_named(name).spec)
