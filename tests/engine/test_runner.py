import errno
import os
import sys
import threading
import time
from pathlib import Path

import pytest
from filelock import FileLock

from sedflow.core.errors import UserError
from sedflow.engine.cache import Slot
from sedflow.engine.cleaning import sweep_partial_files
from sedflow.engine.runner import run
from sedflow.engine.watching import states
from sedflow.io.code import code_digests
from sedflow.io.files import read_json, write_json

SLOT = Slot("stage", "label-0123456789abcdef")
ROOTS = ["sedflow.io.files.checksum"]


@pytest.fixture(autouse=True)
def spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.wav").write_text("before")
    about = {"title": "a job", "arguments": {"source": "a.wav"}, "watched": states(["a.wav"])}
    code = {"code_roots": ROOTS, "code": code_digests(*ROOTS), "code_times": []}
    write_json(SLOT.spec, SLOT._asdict() | about | code)
    monkeypatch.setattr(sys, "argv", ["script", str(SLOT.spec)])
    monkeypatch.setenv("OMP_NUM_THREADS", "3")


def test_a_stage_gets_typed_arguments_and_an_empty_folder():
    def stage(source: Path, threads: int, output: Path):
        write_json(output / "seen.json", [source.suffix, threads, list(output.iterdir())])

    write_json(SLOT.partial / "of-a-killed-job.json", 1)
    run(stage)
    assert read_json(SLOT.output / "seen.json") == [".wav", 3, []]
    assert read_json(SLOT.output / "usage.json")["peak_mb"] > 10


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (UserError("a.tsv:3: no onset"), "Error in a job: a.tsv:3: no onset"),
        (OSError(errno.ENOSPC, "No space left"), "the disk is full"),
        (PermissionError(errno.EACCES, "Denied", "a.wav"), "a.wav: permission denied"),
    ],
)
def test_a_failure_leaves_a_message_and_only_the_progress(error, message):
    def failing(source: Path, progress: Path, output: Path):
        write_json(progress / "epoch.json", 3)
        write_json(output / "half.json", 1)
        raise error

    def resuming(source: Path, progress: Path, output: Path):
        (progress / "epoch.json").rename(output / "epoch.json")

    with pytest.raises(SystemExit, match=message):
        run(failing)
    assert list(SLOT.output.parent.iterdir()) == []
    run(resuming)
    assert read_json(SLOT.output / "epoch.json") == 3
    assert not SLOT.progress.exists()


def test_a_file_that_is_replaced_and_restored_while_a_job_reads_it_is_noticed():
    def stage(source: Path, output: Path):
        before = source.stat()
        time.sleep(0.02)  # file times are coarse
        source.write_text("others")
        source.write_text("before")
        os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))

    with pytest.raises(SystemExit, match=r"a\.wav changed during this run"):
        run(stage)
    assert not SLOT.output.exists()


def test_code_that_changed_since_the_job_was_planned_is_refused():
    write_json(SLOT.spec, read_json(SLOT.spec) | {"code": {"sedflow/io/files.py": "other"}})
    with pytest.raises(SystemExit, match="code changed during this run"):
        run(pytest.fail)


def test_a_job_waits_for_its_orphaned_twin_and_takes_its_result():
    def stage(source: Path, output: Path):
        pytest.fail("the work was done twice")

    def orphan():
        with FileLock(SLOT.lock):
            write_json(SLOT.partial / "result.json", 1)
            begun.set()
            time.sleep(0.2)
            SLOT.partial.rename(SLOT.output)

    begun = threading.Event()
    threading.Thread(target=orphan).start()
    begun.wait()
    sweep_partial_files()
    run(stage)
    assert read_json(SLOT.output / "result.json") == 1


def test_what_a_dead_job_left_is_swept():
    write_json(SLOT.partial / "half.json", 1)
    sweep_partial_files()
    assert not SLOT.partial.exists()
