"""Tiny studies on a real SLURM cluster. They run side by side, since they mostly wait."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support.slurm import slurm_cluster
from support.study import ODD, Study

from sedflow.io.files import read_json

SLURM = ["--profile", "slurm", "--cores", "8", "--slurm-init-seconds-before-status-checks", "3"]
ONE_TRAINING = {"main": {"systems": ["mlp"], "folds_per_job": 2}}
PATIENCE_S = 240


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """Of a scenario, once it has ended."""
    scenarios = (interrupted, odd_names, without_a_gpu, failing_group)
    with ThreadPoolExecutor(len(scenarios)) as pool, slurm_cluster() as cluster:
        running = {
            each: pool.submit(each, cluster, tmp_path_factory.mktemp(each.__name__))
            for each in scenarios
        }
        yield lambda scenario: running[scenario].result(2 * PATIENCE_S)


def submit(cluster, study, *options, status=0):
    screen = study.run(*SLURM, *options, status=status, under=cluster.inside)
    return SimpleNamespace(study=study, screen=screen, jobs=cluster.jobs(study))


def of_training(jobs):
    return [job for job in jobs if job["Rule"] == "train"]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def odd_names(cluster, folder):
    local = Study.with_odd_names(folder / "local")
    local.run()
    return local, submit(cluster, Study.with_odd_names(folder / "cluster"), "--retries", "0")


def test_a_study_with_odd_names_gives_the_results_of_a_local_run(outcome):
    local, run = outcome(odd_names)
    assert run.study.published() == local.published()
    assert f"{ODD} low" in run.study.published()[f"events/{ODD}/test.tsv"].decode().replace(
        '""', '"'
    )


def test_short_jobs_share_a_submission_and_trivial_ones_stay_local(outcome):
    _, run = outcome(odd_names)
    rules = [job["Rule"] for job in run.jobs]
    assert rules == ["manifest", "features", "fit", "detection", "reporting"]
    assert "17 of 17 steps" in run.screen


def interrupted(cluster, folder):
    """The training is cancelled after a checkpoint, and then runs out of time after another."""
    config = {"systems": {"mlp": {"model": {"epochs": 150, "patience_epochs": 150}}}}
    study, local = (
        Study.of_tones(folder / name, experiments=ONE_TRAINING, **config)
        for name in ("cluster", "local")
    )
    progress = study.folder / "results" / "cache" / "progress" / "train"

    def freeze_in(fold):
        wait_for(lambda: any(progress.glob(f"*/{fold}/checkpoint.npz")) or running.done())
        job = of_training(cluster.jobs(study))[-1]["JobId"]
        cluster.ask("scancel", "--signal=STOP", job)
        # If SLURM records the stop after a cancellation, it calls the job stopped for good.
        wait_for(lambda: of_training(cluster.jobs(study))[-1]["JobState"] == "STOPPED")
        return job

    study.run("--until", "manifest")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(submit, cluster, study)
        cluster.ask("scancel", freeze_in("fold1"))
        cluster.ask("scontrol", "update", f"JobId={freeze_in('fold2')}", "EndTime=now+1")
        local.run()
    return local, running.result()


def without_a_gpu(cluster, folder):
    """The node's GPU is only a name."""
    resources = {"gpu": True, "training_threads": 8}
    study = Study.of_tones(folder, experiments=ONE_TRAINING, resources=resources)
    return submit(cluster, study, "--retries", "0", status=1)


def test_only_training_asks_for_the_gpu_and_it_gets_its_threads(outcome):
    jobs = outcome(without_a_gpu).jobs
    gpus = {job["Rule"]: job.get("TresPerJob") for job in jobs}
    assert gpus == {"manifest": None, "features": None, "train": "gres:gpu:1"}
    assert [job["NumCPUs"] for job in of_training(jobs)] == ["8"]


def test_a_missing_gpu_fails_the_job_with_its_cause_and_its_log_on_the_screen(outcome):
    run = outcome(without_a_gpu)
    (log,) = (run.study.folder / "results" / "cache" / "logs" / "train").iterdir()
    assert f"Its log: {log}" in run.screen
    assert "A GPU was asked for" in run.screen
    assert log.read_text().count("A GPU was asked for") == 1


def failing_group(cluster, folder):
    study = Study.of_tones(folder, experiments={"main": {"systems": ["always-on"]}})
    study.run()
    cache = study.folder / "results" / "cache"
    for file in cache.glob("decode/*/*.json"):
        file.write_text("damaged")
    study.relabel("test")
    study.run("--until", "manifest")
    shutil.rmtree(cache / "logs")
    return submit(cluster, study, "--retries", "0", status=1)


def test_a_failure_within_a_group_names_the_log_of_the_job_that_failed(outcome):
    run = outcome(failing_group)
    (log,) = (run.study.folder / "results" / "cache" / "logs" / "score").iterdir()
    assert f"Its log: {log}" in run.screen
    assert log.read_text().splitlines()[-1] in run.screen
    assert run.screen.count("A job failed") == 1
    assert run.screen.count("Its log: ") == 2  # and SLURM's


def test_a_cancelled_training_resumes_with_more_and_one_out_of_time_just_goes_on(outcome):
    local, run = outcome(interrupted)
    attempts = of_training(run.jobs)
    assert [job["JobState"] for job in attempts] == ["CANCELLED", "TIMEOUT", "COMPLETED"]

    cache = run.study.folder / "results" / "cache"
    (spec,), (log,) = (cache / "specs" / "train").iterdir(), (cache / "logs" / "train").iterdir()
    memory_mb, minutes = read_json(spec)["memory_mb"], read_json(spec)["minutes"]
    hours, rest, _ = map(int, attempts[-1]["TimeLimit"].split(":"))
    assert (attempts[-1]["MinMemoryNode"], 60 * hours + rest) == (f"{2 * memory_mb}M", 2 * minutes)
    assert "fold2: resuming after epoch" in log.read_text()
    assert "fold1" not in log.read_text()
    assert run.study.published() == local.published()
