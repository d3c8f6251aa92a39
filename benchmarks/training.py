"""Training, with our input pipeline, against plain Keras and plain PyTorch on the same threads."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ROOT, Row, Usage, time_command
from benchmarks.trainings import STEPS


def epoch(who: str, kind: str, threads: int) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "benchmarks.trainings", who, kind, str(threads), folder]
        usage = time_command(command, cwd=ROOT)
        return usage._replace(seconds=float(Path(folder, "seconds").read_text()))


def step(who: str, kind: str) -> Usage:
    usage = epoch(who, kind, threads=2)
    return usage._replace(seconds=usage.seconds / STEPS)


def rows() -> Iterator[Row]:
    for kind, threads in (("mlp", 1), ("mlp", 2), ("rnn", 1)):
        ours, peer = epoch("sedflow", kind, threads), epoch("keras", kind, threads)
        work = f"an epoch of the {kind.upper()}, {threads} thread(s)"
        yield Row.of(work, "`Model.fit`", ours, peer, 2)
    for kind, name in {"baseline": "baseline", "yao": "Yao's Model I"}.items():
        work, ours = f"a mean-teacher step, {name}", step("sedflow", kind)
        yield Row.of(work, "PyTorch, float32", ours, step("torch", kind), 5)
        yield Row.of(work, "PyTorch, bfloat16", ours, step("torch-bfloat16", kind))
    frozen = step("sedflow", "yao-frozen")
    yield Row.of("a step of Model II, over its frozen stage", "our Model I", frozen, ours)
