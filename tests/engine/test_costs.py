import os
import subprocess
import sys

import pytest

from sedflow.config.study import load_study
from sedflow.engine.costs import Machine, describe_cost, share_threads, time_limit_minutes
from sedflow.engine.jobs import Job, unfinished
from sedflow.plan.targets import Targets


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def coming(target, **overrides):
    return unfinished(Targets(load_study(overrides=overrides)).plan(target))


def threads_by_system(jobs, machine):
    threads = share_threads(jobs, machine)
    return {j.title.split()[1]: threads.get(j.slot, j.threads) for j in jobs if j.stage == "train"}


def test_yaos_chain_gets_the_cores_that_the_baseline_leaves():
    jobs = coming("yao2020")
    threads = threads_by_system(jobs, Machine(8))
    assert threads["yao-rnn"] == threads["yao-drnn3"] == 7
    assert threads["dcase2020-crnn"] == 1
    assert set(threads_by_system(jobs, Machine(8, is_cluster=True)).values()) == {8}
    given = coming("yao2020", resources={"training_threads": 3})
    assert set(threads_by_system(given, Machine(8)).values()) == {3}


def test_many_small_trainings_run_side_by_side():
    assert set(threads_by_system(coming("valenti2017"), Machine(8)).values()) == {1}


def test_a_time_limit_follows_the_threads_and_the_gpu():
    cpu, gpu = (
        max(
            coming("yao2020", resources={"gpu": each}),
            key=lambda job: job.work_minutes * job.most_threads,
        )
        for each in (False, True)
    )
    assert time_limit_minutes(cpu, 1) > 4 * time_limit_minutes(cpu, 8)
    assert time_limit_minutes(cpu, 1) > 8 * time_limit_minutes(gpu, 1)


def test_only_a_long_run_tells_its_cost():
    told = describe_cost(coming("yao2020"), Machine(2))
    assert "hours on 2 core(s)" in told
    assert "57 hours go to downloading" in told
    assert 35 < float(told.split(" GB")[0].split()[-1]) < 55
    assert not describe_cost(coming("demo"), Machine(2))


def test_trainings_on_one_machine_take_different_cards():
    code = (
        "import os; from sedflow.training.cards import take_a_card; take_a_card(); "
        "print(os.environ['CUDA_VISIBLE_DEVICES'], flush=True); input()"
    )
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options["env"] = os.environ | {"CUDA_VISIBLE_DEVICES": "4,6"}
    trainings = [subprocess.Popen([sys.executable, "-c", code], **options) for _ in range(2)]
    assert sorted(each.stdout.readline() for each in trainings) == ["4\n", "6\n"]
    for each in trainings:
        each.communicate("\n")


@pytest.mark.parametrize(
    ("cores", "expected"), [(1, [1] * 5), (2, [1, 1, 1, 1, 2]), (4, [1, 1, 1, 1, 4]), (5, [1] * 5)]
)
def test_a_training_that_would_run_alone_at_the_end_gets_the_idle_cores(cores, expected):
    jobs = [Job("train", "train", {"fold": n}, most_threads=4, work_minutes=3) for n in range(5)]
    assert list(share_threads(jobs, Machine(cores)).values()) == expected
