"""A real SLURM cluster of two CPUs, with a time limit, that forgets a job soon after it ends."""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support.slurm import slurm_cluster
from support.study import Study

from sedflow.cli.slurm import executor
from sedflow.cli.slurm.limits import minutes_in

SLURM = ["--profile", "slurm", "--cores", "8", "--slurm-init-seconds-before-status-checks", "2"]


@pytest.fixture
def cluster():
    with slurm_cluster("small") as cluster:
        yield cluster


def test_jobs_fit_the_partition_and_a_wait_shows_its_reason(cluster, tmp_path):
    study = Study.of_tones(
        tmp_path,
        datasets={"tones": {"shards": 4}},
        experiments={"main": {"systems": ["mlp"], "folds_per_job": 2}},
        resources={"training_threads": 8},
    )
    cluster.ask("scontrol", "update", "PartitionName=main", "State=DOWN")
    command = [*cluster.inside, "timeout", "300", *study.command(*SLURM, "--retries", "0")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        assert any("Its reasons: PartitionDown (1)" in line for line in run.stderr)
        cluster.ask("scontrol", "update", "PartitionName=main", "State=UP")
        screen = run.stderr.read()
    assert run.returncode == 0, screen
    assert "low" in study.published()["events/mlp/test.tsv"].decode()


def test_a_job_that_can_never_start_stops_the_run_with_slurms_reason(cluster, tmp_path):
    study = Study.of_tones(tmp_path)
    cluster.ask("scontrol", "update", "PartitionName=main", "MinNodes=2")
    screen = study.run(*SLURM, status=1, under=cluster.inside)
    assert re.search("can never start. SLURM's reason is Partition", screen)
    assert not cluster.ask("squeue", "--noheader")


def test_a_pre_empted_job_is_submitted_again_without_a_retry(cluster, tmp_path):
    study = Study.of_tones(tmp_path)
    urgent = ["--partition=urgent", "--cpus-per-task=2", "--mem=10", "--output=/dev/null"]
    options = [*SLURM, "--retries", "0", "--until", "manifest"]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(study.run, *options, under=cluster.inside)
        while not (cluster.ask("squeue", "--noheader", "--states=RUNNING") or running.done()):
            time.sleep(0.02)
        cluster.ask("scancel", "--signal=STOP", "--full", "1")
        cluster.ask("sbatch", *urgent, "--wrap=true")
    assert "ended as PREEMPTED. It goes on in a new submission" in running.result()
    assert any(study.folder.glob("results/cache/manifest/*/dataset.json"))


@pytest.mark.parametrize(
    ("has_output", "log", "outcome"),
    [
        (True, "", "success"),
        (False, "", "error"),
        (False, "*** JOB 7 ON a CANCELLED AT 12:00 DUE TO PREEMPTION ***", "again"),
        (False, "*** JOB 7 ON a CANCELLED AT 12:00 DUE TO TIME LIMIT ***", "error"),
    ],
)
def test_a_forgotten_job_is_judged_by_its_output_and_its_log(tmp_path, has_output, log, outcome):
    class Job:
        output = (tmp_path if has_output else tmp_path / "absent",)

    (tmp_path / "7.log").write_text(log)
    heard, watcher = [], object.__new__(executor.WatchfulExecutor)
    vars(watcher).update(
        workflow=SimpleNamespace(
            executor_settings=SimpleNamespace(keep_successful_logs=False),
            execution_settings=SimpleNamespace(latency_wait=0),
        ),
        logger=SimpleNamespace(warning=print),
        report_job_success=lambda job: heard.append("success"),
        report_job_error=lambda job, **_: heard.append("error"),
        _job_submission_executor=SimpleNamespace(submit=lambda *_: heard.append("again")),
        _interruptions=executor.Counter(),
    )
    aux = {"slurm_logfile": tmp_path / "7.log", "progress": 0.0}
    assert watcher._has_ended(SimpleNamespace(job=Job(), aux=aux, external_jobid="7"), "FORGOTTEN")
    assert heard == [outcome]


def test_slurms_times_are_read():
    assert [*map(minutes_in, ("00:05:00", "2-01:30:00", "UNLIMITED"))] == [5, 2970, float("inf")]
