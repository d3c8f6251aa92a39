"""Shares the cores among the jobs of a run, and says what the run is expected to cost."""

import math
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from sedflow.engine.cache import Slot
from sedflow.engine.jobs import Job, ancestry

THREADS_EXPONENT = 0.8  # n threads are taken to be n to this power times as fast as one
GPU_SPEED = 10  # a cautious guess, against one core
TIME_MARGIN = 4  # a job's time limit allows for a core that is this much slower than ours
CLUSTER_MINUTES_A_THREAD = 60  # a shorter job would wait longer for more cores than it gains
WORTH_TELLING_MINUTES, WORTH_TELLING_MB = 10, 1000


class Machine(NamedTuple):
    cores: int = 1  # on a cluster, the most for one job
    is_cluster: bool = False


def share_threads(coming: Sequence[Job], machine: Machine) -> dict[Slot, int]:
    """Give a job that can use more threads its share of the cores, by its share of the work.

    Jobs that follow each other can't run side by side, so they count as one.
    """
    flexible = [job for job in coming if job.most_threads > job.threads]
    total = sum(job.work_minutes for job in coming if not job.is_waiting)
    earlier = {job.slot: {each.slot for each in ancestry([job])} for job in flexible}
    threads = {}
    for job in flexible:
        if machine.is_cluster:
            wanted = min(machine.cores, math.ceil(job.work_minutes / CLUSTER_MINUTES_A_THREAD))
        else:
            chain = sum(
                each.work_minutes
                for each in flexible
                if each.slot in earlier[job.slot] or job.slot in earlier[each.slot]
            )
            wanted = math.floor(machine.cores * chain / max(total, 1e-9) + 0.25)
        threads[job.slot] = max(job.threads, min(wanted, job.most_threads))
    # Jobs of one thread run in rounds. Those left over for the last round share all the cores.
    narrow = [job for job in flexible if threads[job.slot] == 1]
    if not machine.is_cluster and len(narrow) > machine.cores:
        left_over = len(narrow) % machine.cores
        for job in narrow[len(narrow) - left_over :]:
            threads[job.slot] = min(machine.cores // left_over, job.most_threads)
    return threads


def expected_minutes(job: Job, threads: int) -> float:
    return job.work_minutes / (GPU_SPEED if job.gpu else threads**THREADS_EXPONENT)


def time_limit_minutes(job: Job, threads: int) -> float:
    return job.minutes + TIME_MARGIN * expected_minutes(job, threads)


def describe_cost(coming: Sequence[Job], machine: Machine) -> str:
    """For jobs that come upstream first. Empty for a run that is both short and small."""
    threads, ends = share_threads(coming, machine), dict[Slot, float]()
    core_minutes = gpu_minutes = 0.0
    for job in coming:
        own = min(threads.get(job.slot, job.threads), machine.cores)
        minutes = expected_minutes(job, own)
        ends[job.slot] = minutes + max((ends.get(each.slot, 0) for each in job.upstream), default=0)
        core_minutes += minutes * own * (not job.is_waiting)
        gpu_minutes += minutes * job.gpu
    minutes = max(ends.values(), default=0)
    if not machine.is_cluster:
        minutes = max(minutes, core_minutes / machine.cores, gpu_minutes)
    disk_mb = sum(job.disk_mb for job in coming)
    if minutes < WORTH_TELLING_MINUTES and disk_mb < WORTH_TELLING_MB:
        return ""
    time = f"{minutes:.0f} minutes" if minutes < 100 else f"{minutes / 60:.0f} hours"
    where = (
        "once the queue admits its jobs" if machine.is_cluster else f"on {machine.cores} core(s)"
    )
    text = f"Expect roughly {time} {where}, and {disk_mb / 1000:.1f} GB of disk."
    if fetching := max((job.work_minutes for job in coming if job.is_waiting), default=0) // 60:
        text += f" Of that time, {fetching:.0f} hours go to downloading."
    if disk_mb > (free_mb := shutil.disk_usage(".").free / 1e6):
        text += f" Only {free_mb / 1000:.1f} GB are free here."
    return text
