"""Measuring a callable or a whole command, and the row that compares it with a peer."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import soundfile

ROOT = Path(__file__).parents[1]
SEDFLOW = Path(sys.executable).with_name("sedflow")
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

# A child's peak memory starts at its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[2:])
seconds = time.perf_counter() - start
with open(sys.argv[1], "w") as file:
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, file=file)
sys.exit(status)
"""


class Usage(NamedTuple):
    seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours_s: float
    peer_s: float
    target: float | None = None  # the least `ratio` wanted: 1/3 for "at most 3 times its time"
    ours_mb: float | None = None
    peer_mb: float | None = None
    limit_mb: float | None = None  # the most `ours_mb` wanted

    @classmethod
    def of(
        cls,
        work: str,
        peer: str,
        ours: Usage,
        theirs: Usage,
        target: float | None = None,
        limit_mb: float | None = None,
    ) -> Self:
        return cls(
            work, peer, ours.seconds, theirs.seconds, target, ours.peak_mb, theirs.peak_mb, limit_mb
        )

    @classmethod
    def against_a_tenth(cls, work: str, ours: Usage, tenth: Usage) -> Self:
        """The time should grow no faster than the input."""
        linear = tenth._replace(seconds=10 * tenth.seconds)
        return cls.of(work, "10 runs on a tenth", ours, linear, target=1)

    @property
    def ratio(self) -> float:
        """How many times as fast as the peer we are."""
        return self.peer_s / self.ours_s


def time_call(
    function: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> Usage:
    """The best time of `repeats` calls, and how far this process's memory rose during them."""
    Path("/proc/self/clear_refs").write_text("5")  # Linux: the peak starts again from here
    before_mb = _peak_mb()
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return Usage(min(times), _peak_mb() - before_mb)


def time_command(
    command: Sequence[str | Path],
    repeats: int = 1,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Usage:
    """The best wall time of a command, start-up included, and its largest process's memory."""
    usages = []
    for _ in range(repeats):
        with tempfile.NamedTemporaryFile("r") as report:
            launcher = [sys.executable, "-S", "-c", _LAUNCHER, report.name, *command]
            done = subprocess.run(launcher, cwd=cwd, env=env, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
            usages.append(Usage(*map(float, report.read().split())))
    return min(usages)


def write_noise(
    path: Path, seconds: int, rate: int, channels: int = 1, subtype: str = "PCM_16"
) -> Path:
    """White noise whose level jumps ten times a second. It repeats after a minute."""
    random = np.random.default_rng(0)
    levels = random.uniform(0.001, 0.1, (600, 1)).repeat(rate // 10, axis=0)[: seconds * rate]
    minute = random.standard_normal((len(levels), channels)) * levels
    with soundfile.SoundFile(path, "w", rate, channels, subtype) as file:
        for start in range(0, seconds, 60):
            file.write(minute[: (seconds - start) * rate])
    return path


def _peak_mb() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
