"""Runs one stage as the job that a spec describes. Every script in workflow/scripts calls this."""

import gc
import inspect
import os
import resource
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, get_type_hints

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from sedflow.core.exits import plain_errors
from sedflow.engine.cache import Slot
from sedflow.engine.watching import require_same_code, require_same_files
from sedflow.io.files import read_json, write_json

Stage = Callable[..., None]


def run(stage: Stage) -> None:
    """Fill the job's output folder, completely or not at all."""
    spec = read_json(Path(sys.argv[1]))
    slot = Slot(spec["stage"], spec["name"])
    with plain_errors(f"Error in {spec['title']}"), _sole_right_to(slot):
        if not slot.output.exists():
            require_same_code(spec["code_roots"], spec["code"], spec["code_times"])
            require_same_files(spec["watched"])
            _fill(slot, stage, spec)
    gc.freeze()  # or Python takes most of a second to collect TensorFlow's objects at exit


def _sole_right_to(slot: Slot) -> AbstractContextManager:
    # A marker file, which is the fallback, would outlive a job that was killed on another node.
    lock = FileLock(slot.lock, fallback_to_soft=False)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for the same job of an earlier run to end.", file=sys.stderr)
        return lock.acquire()
    except (OSError, NotImplementedError):  # the file system has no locks
        return nullcontext()


def _fill(slot: Slot, stage: Stage, spec: dict[str, Any]) -> None:
    threads = int(os.environ.get("OMP_NUM_THREADS", "1"))
    supplied = {"output": slot.partial, "progress": slot.progress, "threads": threads}
    parameters = inspect.signature(stage).parameters
    arguments = spec["arguments"] | {key: supplied[key] for key in supplied if key in parameters}

    shutil.rmtree(slot.partial, ignore_errors=True)
    slot.partial.mkdir(parents=True)
    if "progress" in parameters:
        slot.progress.mkdir(parents=True, exist_ok=True)
    try:
        started = time.perf_counter() - time.process_time()  # with the imports so far
        call_with_types(stage, arguments)
        require_same_files(spec["watched"])
        usage = {"stage": slot.stage, "threads": threads, **_usage(started)}
        write_json(slot.partial / "usage.json", usage)
        _write_to_disk(slot.partial)
        slot.partial.rename(slot.output)
    finally:
        shutil.rmtree(slot.partial, ignore_errors=True)
    shutil.rmtree(slot.progress, ignore_errors=True)


def _write_to_disk(folder: Path) -> None:
    """Without this, a power cut could leave an output that exists but is not whole."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())


def call_with_types(function: Stage, arguments: dict[str, Any]) -> None:
    """Turn plain data into the types of the function's annotations, and call it."""
    types = get_type_hints(function, include_extras=True)
    adapters = {name: TypeAdapter(types.get(name, Any)) for name in arguments}
    function(**{name: adapters[name].validate_python(each) for name, each in arguments.items()})


def _usage(started: float) -> dict[str, float]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(sum(os.times()[:4]), 2),
        "peak_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
    }
