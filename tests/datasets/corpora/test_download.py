import random
import time
from email.utils import formatdate
from pathlib import Path

import pytest
from support.miniature import md5, zipped
from support.server import closed_port

from sedflow.core.errors import UserError
from sedflow.datasets.corpora import transfer
from sedflow.datasets.corpora.catalogue import RemoteFile
from sedflow.datasets.corpora.download import download

SOUND = random.Random(0).randbytes(1_000_000)
ARCHIVE = zipped({"top/a.wav": SOUND})
KEPT = Path("results/downloads/set.zip")


@pytest.fixture
def file(server):
    server.files["set.zip"] = ARCHIVE
    return RemoteFile("set.zip", md5(ARCHIVE), f"{server.url}/set.zip", "set", "For science only.")


def fetch(*files, mirror=None, archives=None):
    for folder in ("progress", "output"):
        Path(folder).mkdir(exist_ok=True)
    download(list(files), mirror, archives, Path("progress"), Path("output"))
    return Path("output/set/top/a.wav").read_bytes()


def leave(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def test_shows_the_licence_and_the_progress(file, capsys):
    assert fetch(file) == SOUND
    shown = capsys.readouterr().err
    assert "For science only." in shown
    assert "set.zip: 100%" in shown


def test_a_cut_off_download_resumes_through_a_redirect(server, file):
    server.faults["set.zip"] = ["cut", "cut", "redirect"]
    assert fetch(file) == SOUND
    first, second, third, redirected = server.starts("set.zip")
    assert first == 0 < second < third == redirected


def test_the_next_run_resumes_where_a_failed_one_stopped(server, file):
    server.faults["set.zip"] = ["cut", 404]
    with pytest.raises(UserError, match="404"):
        fetch(file)
    assert not KEPT.exists()
    assert fetch(file) == SOUND
    assert server.starts("set.zip")[-1] > len(ARCHIVE) / 3


@pytest.mark.parametrize("faults", [["cut", "whole"], [503, 429, 403]])
def test_outlasts_a_server_without_ranges_or_a_busy_one(server, file, faults):
    server.faults["set.zip"] = list(faults)
    assert fetch(file) == SOUND
    assert len(server.requests) == len(faults) + ("whole" not in faults)


def test_a_server_that_stalls_is_asked_again(server, file, monkeypatch):
    monkeypatch.setattr(transfer, "TIMEOUT_S", (1, 0.1))
    server.faults["set.zip"] = ["stall", "stall", "stall", "stall midway"]
    assert fetch(file) == SOUND
    assert server.starts("set.zip")[-1] > len(ARCHIVE) / 3


def test_it_waits_as_long_and_as_often_as_the_server_asks(server, file, monkeypatch):
    waits_s = []
    monkeypatch.setattr(transfer.time, "sleep", waits_s.append)
    in_an_hour = formatdate(time.time() + 3600, usegmt=True)
    server.faults["set.zip"] = [(429, "60")] * 7 + [(429, in_an_hour), (503, "soon")]
    assert fetch(file) == SOUND
    assert waits_s == pytest.approx([60] * 7 + [3600, 0], abs=30)


def test_a_wait_of_many_hours_is_left_to_the_user(server, file):
    server.faults["set.zip"] = [(429, "18000")]
    with pytest.raises(UserError, match=r"wait of 5\.0 hours"):
        fetch(file)


def test_gives_up_on_a_server_that_stays_busy(server, file):
    server.faults["set.zip"] = [503] * 100
    with pytest.raises(UserError, match="503"):
        fetch(file)
    assert len(server.requests) == 5


@pytest.mark.parametrize("left", [ARCHIVE, b"other bytes", ARCHIVE + b"more"], ids=len)
def test_whatever_an_earlier_run_left_ends_as_the_right_file(file, left):
    leave("progress/set.zip", left)
    assert fetch(file) == SOUND


def test_a_corrupt_file_of_the_right_size_is_refused(server, file):
    server.files["set.zip"] = ARCHIVE[:500] + bytes(8) + ARCHIVE[508:]
    with pytest.raises(UserError, match=f"not {file.md5}.*`checksums`"):
        fetch(file)
    assert not [path for path in Path().rglob("*") if path.is_file() and path.suffix != ".txt"]


def test_a_file_past_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr(transfer, "MAX_FILE_BYTES", 1000)
    with pytest.raises(UserError, match="larger than"):
        fetch(file)


def test_a_verified_file_is_not_fetched_again(server, file):
    fetch(file)
    assert fetch(file, mirror=f"{server.url}/elsewhere") == SOUND
    assert len(server.requests) == 1


def test_other_content_does_not_take_the_official_files_place(file):
    assert fetch(file._replace(official=False)) == SOUND
    assert not KEPT.exists()


def test_with_no_network_it_says_which_files_to_put_where(file):
    with closed_port() as url:
        with pytest.raises(UserError) as error:
            fetch(file, file._replace(name="more.zip"), mirror=url)
        for name in ("set.zip", "more.zip"):
            assert f"{url}/{name}\n    -> {KEPT.with_name(name).absolute()}" in str(error.value)
        leave(KEPT, ARCHIVE)
        assert fetch(file, mirror=url) == SOUND


def test_a_users_archives_are_verified_and_left_alone(server, file):
    with pytest.raises(UserError, match="not a folder"):
        fetch(file, archives=Path("mine"))
    leave("mine/set.zip", ARCHIVE[:-1])
    with pytest.raises(UserError, match=r"mine/set\.zip has the md5"):
        fetch(file, archives=Path("mine"))
    assert Path("mine/set.zip").read_bytes() == ARCHIVE[:-1]
    leave("mine/set.zip", ARCHIVE)
    assert fetch(file, archives=Path("mine")) == SOUND
    assert list(Path("mine").iterdir()) == [Path("mine/set.zip")]
    assert not server.requests
