"""What goes wrong around a run. The same command must then end with an unbroken run's results."""

import os
import random
import shutil
import signal
import subprocess
import time
from itertools import islice

import pytest
from support.study import Study

KILLS = 20
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    study = Study.of_tones(tmp_path_factory.mktemp("unbroken"))
    study.run()
    return study


@pytest.fixture
def study(tmp_path):
    return Study.of_tones(tmp_path / "study")


@pytest.fixture
def with_mounts():
    """Makes a command prefix of a shell script, in which "$@" is the run."""
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"]).returncode:
        pytest.skip("needs the right to make namespaces")
    return lambda folder, script: [*OWN_MOUNTS, "sh", "-c", f'cd "$0" && {script}', folder]


def start(study):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(study.command(), start_new_session=True, **pipes)


def leftovers(study):
    return [path for path in study.folder.glob("results/*/**/.partial-*") if path.is_dir()]


def test_twenty_kills_at_random_moments_lose_nothing(unbroken, study):
    """Every other kill spares the jobs, which then outlive their run."""
    chance, kills = random.Random(0), 0
    while kills < KILLS:
        with start(study) as run:
            screen = "".join(islice(run.stdout, chance.randint(1, 8)))
            time.sleep(chance.uniform(0, 0.4))
            (os.killpg if kills % 2 else os.kill)(run.pid, signal.SIGKILL)
        assert run.returncode in (0, -signal.SIGKILL), screen
        kills += run.returncode != 0
        if "Nothing to be done" in screen:
            assert study.published() == unbroken.published()
            shutil.rmtree(study.folder / "results")
    study.run()
    assert study.published() == unbroken.published()
    assert not leftovers(study)


def test_a_second_run_in_one_folder_is_refused(unbroken, study):
    with start(study) as first:
        next(line for line in first.stdout if line.startswith("> train"))
        os.killpg(first.pid, signal.SIGSTOP)
        try:
            assert f"Another run is working in {study.folder}" in study.run(status=1)
        finally:
            os.killpg(first.pid, signal.SIGCONT)
        first.communicate()
    assert first.returncode == 0
    assert study.published() == unbroken.published()


@pytest.mark.parametrize("share", [0, 0.4, 0.8])
def test_a_full_disk_is_named_and_leaves_no_half_result(unbroken, study, with_mounts, share):
    """The study is copied to a small disk, which has room for this share of what a run adds."""

    def size(folder):
        return sum(-(-f.stat().st_size // 4096) * 4096 for f in folder.rglob("*") if f.is_file())

    room = round((1 - share) * size(study.folder) + share * size(unbroken.folder))
    small = Study(study.folder.with_name("small"))
    small.folder.mkdir()
    script = (
        f"mount -t tmpfs -o size={room} small small && cp -r study/. small && "
        '"$@"; status=$?; cp -r small/. study; exit $status'
    )
    screen = small.run(status=1, under=with_mounts(study.folder.parent, script))
    assert "the disk is full" in screen or "No space left on device" in screen  # Snakemake's words
    assert "Traceback" not in screen
    study.run()
    assert study.published() == unbroken.published()


def test_the_data_may_be_read_only(unbroken, study, with_mounts):
    script = 'for x in train test *.tsv; do mount --bind -o ro $x $x || exit; done; "$@"'
    study.run(under=with_mounts(study.folder, script))
    assert study.published() == unbroken.published()


def test_a_read_only_study_is_named(study, with_mounts):
    script = 'mount --bind -o ro "$0" "$0" && cd / && "$@"'
    screen = study.run(status=1, under=with_mounts(study.folder, script))
    assert f"{study.folder} is read-only" in screen
    assert "Traceback" not in screen


def test_a_mistake_in_the_labels_is_on_the_screen_and_in_the_log(study):
    with (study.folder / "train.tsv").open("a") as table:
        table.write("train0.wav\tsoon\t2\tlow\n")
    screen = study.run(status=1)
    log = screen.partition("Its log: ")[2].splitlines()[0]
    assert "train.tsv:14" in screen
    assert "train.tsv:14" in (study.folder / log).read_text()
    assert "Traceback" not in screen


def test_a_mistake_that_only_the_manifest_shows_is_a_plain_message(study):
    study.configure(experiments={"main": {"systems": ["valenti-mlp"]}})
    study.relabel("train")
    screen = study.run(status=1)
    assert "takes binaural features" in screen
    assert "Traceback" not in screen
