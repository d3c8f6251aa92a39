import contextlib
import re

from support.study import Study

from sedflow.core.events import Event
from sedflow.datasets.manifest import STRONG, Manifest, Recording


def test_a_dry_run_over_20000_clips_plans_tens_of_jobs(tmp_path):
    """The manifest is written here, as only that reaches the planner."""
    study = Study.of_tones(
        tmp_path,
        datasets={"tones": {"shards": 8, "test_audio": None, "test_labels": None}},
        experiments={"main": {"systems": ["default", "mlp"]}},
    )
    (job,) = [job for job in study.plan() if job.stage == "manifest"]
    clips = [
        Recording(STRONG, f"{n}.wav", f"train/{n}.wav", f"{n:064x}", 10, 16000, 1, fold=n % 4 + 1)
        for n in range(20_000)
    ]
    with contextlib.chdir(tmp_path):
        Manifest(clips, ["a"], {clip.name: [Event(1, 2, "a")] for clip in clips}).save(job.output)

    screen = study.run("--dry-run")
    assert "9 train" in screen
    assert 20 < int(re.findall(r"total +(\d+)", screen)[0]) < 60
