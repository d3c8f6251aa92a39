"""The most that one job may ask of a partition."""

import getpass
import math
import re
import subprocess
from functools import cache
from typing import NamedTuple


class Limits(NamedTuple):
    """Infinite where SLURM has no limit, or doesn't tell it."""

    cpus: float = math.inf
    memory_mb: float = math.inf
    minutes: float = math.inf


def ask(*command: str) -> str | None:
    """Return what one of SLURM's commands prints, or None if it fails."""
    try:
        return subprocess.run(
            command, capture_output=True, text=True, timeout=30, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


@cache
def limits_of(partitions: str, qos: str = "") -> Limits:
    """A job that names several partitions may run in any one of them."""
    return max((_limits(name, qos) for name in partitions.split(",")), key=lambda each: each[::-1])


def _limits(partition: str, qos: str) -> Limits:
    stated = dict(re.findall(r"(\w+)=(\S+)", ask("scontrol", "show", "partition", partition) or ""))
    nodes = ask("sinfo", "--noheader", "--exact", "--partition", partition, "--format", "%c %m")
    sizes = [tuple(map(_number, line.split())) for line in (nodes or "").splitlines()]
    cpus, memory_mb = max(sizes, default=(math.inf, math.inf))
    cpus = min(cpus, _number(stated.get("MaxCPUsPerNode")))
    per_cpu_mb, per_node_mb = (
        _number(stated.get(key)) for key in ("MaxMemPerCPU", "MaxMemPerNode")
    )
    times = [stated.get("MaxTime", ""), *_accounting_times(stated.get("QoS", ""), qos)]
    return Limits(cpus, min(memory_mb, per_node_mb, cpus * per_cpu_mb), min(map(minutes_in, times)))


def _accounting_times(partition_qos: str, job_qos: str) -> list[str]:
    """The time limits of the user's account and quality of service, if there is a database."""

    def rows(*words: str) -> list[list[str]]:
        table = ask("sacctmgr", "--noheader", "--parsable2", "show", *words) or ""
        return [line.split("|") for line in table.splitlines() if "|" in line]

    accounts = rows("assoc", f"user={getpass.getuser()}", "format=DefaultQOS,MaxWall")
    default_qos, account_time = max(accounts, key=lambda row: minutes_in(row[1]), default=["", ""])
    times = dict(rows("qos", "format=Name,MaxWall"))
    used = (partition_qos, job_qos or default_qos or "normal")
    return [times[name] for name in used if times.get(name)] or [account_time]


def minutes_in(time: str) -> float:
    """Of `[days-]hours:minutes:seconds`. Any other text, such as UNLIMITED, is no limit."""
    if not (parts := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):\d+", time)):
        return math.inf
    days, hours, minutes = (int(each or 0) for each in parts.groups())
    return 60 * (24 * days + hours) + minutes


def _number(text: str | None) -> float:
    return int(text) if text and text.isdecimal() and int(text) else math.inf
