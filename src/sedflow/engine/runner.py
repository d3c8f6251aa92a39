"""Runs one stage as the job that a spec describes. Every script in workflow/scripts calls this."""

import gc
import inspect
import os
import resource
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, get_type_hints

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from sedflow.core.exits import plain_errors
from sedflow.engine.cache import Slot
from sedflow.io.files import read_json, write_json

Stage = Callable[..., None]


def run(stage: Stage) -> None:
    """Fill the job's output folder, completely or not at all."""
    spec = read_json(Path(sys.argv[1]))
    slot = Slot(spec["stage"], spec["digest"])
    with plain_errors(f"Error in {spec['title']}"), _sole_right_to(slot):
        if not slot.output.exists():
            _fill(slot, stage, spec["arguments"])
    gc.freeze()  # or Python takes most of a second to collect TensorFlow's objects at exit


def _sole_right_to(slot: Slot) -> AbstractContextManager:
    lock = FileLock(slot.lock)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for the same job of an earlier run to end.", file=sys.stderr)
        return lock.acquire()


def _fill(slot: Slot, stage: Stage, arguments: dict[str, Any]) -> None:
    threads = int(os.environ.get("OMP_NUM_THREADS", "1"))
    supplied = {"output": slot.partial, "progress": slot.progress, "threads": threads}
    parameters = inspect.signature(stage).parameters
    types = get_type_hints(stage, include_extras=True)
    typed = {name: TypeAdapter(types[name]).validate_python(v) for name, v in arguments.items()}
    typed |= {name: value for name, value in supplied.items() if name in parameters}

    shutil.rmtree(slot.partial, ignore_errors=True)
    slot.partial.mkdir(parents=True)
    if "progress" in parameters:
        slot.progress.mkdir(parents=True, exist_ok=True)
    try:
        started = time.perf_counter() - time.process_time()  # with the imports so far
        stage(**typed)
        usage = {"stage": slot.stage, "threads": threads, **_usage(started)}
        write_json(slot.partial / "usage.json", usage)
        slot.partial.rename(slot.output)
    finally:
        shutil.rmtree(slot.partial, ignore_errors=True)
    shutil.rmtree(slot.progress, ignore_errors=True)


def _usage(started: float) -> dict[str, float]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(sum(os.times()[:4]), 2),
        "peak_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
    }
