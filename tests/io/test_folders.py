import errno
import os

from sedflow.io.folders import find_audio


def test_finding_takes_any_case_and_follows_links_once(tmp_path):
    wanted = ["audio/b/c.Mp3", "audio/site.1.WAV"]
    others = ["audio/._site.1.WAV", "audio/.trash/d.wav", "audio/notes.txt", "disk/e.flac"]
    for name in wanted + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "audio/b/loop").symlink_to(tmp_path / "audio")
    (tmp_path / "audio/x").symlink_to(tmp_path / "disk")
    assert find_audio(tmp_path / "audio") == [tmp_path / n for n in [*wanted, "audio/x/e.flac"]]


def test_a_folder_that_cannot_be_listed_is_not_passed_over(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # as permissions don't bind root
        if tmp_path.samefile(path):
            return real(path)
        raise PermissionError(errno.EACCES, "Permission denied", path)

    for name in ("private", "lost+found"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    assert find_audio(tmp_path) == [tmp_path / "private"]
