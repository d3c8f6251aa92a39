import errno
import os
from pathlib import Path

import pytest

from sedflow.core.errors import UserError
from sedflow.io.folders import describe_files, find_recordings, walk


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_every_file_is_a_recording_or_is_passed_over(tmp_path):
    audio = ["a.rf64", "b.BWF", "b/c.Mp3", "c.aifc", "d.aac", "e.mp4", "site.1.WAV"]
    others = ["._site.1.WAV", "REC001", "f.wac", "notes.txt"]
    touch(tmp_path, *audio, *others, ".trash/d.wav")
    listing = walk(tmp_path)
    assert listing.audio() == audio
    assert listing.passed_over() == sorted([*others, ".trash/"])


def test_links_are_followed_once(tmp_path):
    touch(tmp_path, "audio/b/c.wav", "disk/e.flac")
    (tmp_path / "audio/b/loop").symlink_to(tmp_path / "audio")
    (tmp_path / "audio/itself").symlink_to("itself")
    (tmp_path / "audio/x").symlink_to(tmp_path / "disk")
    assert walk(tmp_path / "audio").files == ["b/c.wav", "itself", "x/e.flac"]


def test_a_video_beside_its_extracted_sound_is_not_counted_twice(tmp_path):
    touch(tmp_path, "a.MP4", "a.wav", "deep/a.mp4")
    assert walk(tmp_path).audio() == ["a.wav", "deep/a.mp4"]
    assert walk(tmp_path).passed_over() == ["a.MP4"]


def test_only_a_study_s_results_are_not_entered(tmp_path, monkeypatch):
    touch(tmp_path, "one/results/cache/a.wav", "two/config.yaml", "two/results/main/b.wav")
    touch(tmp_path, "mine/results/c.wav", "scratch/cache/d.wav", ".study/config.yaml")
    (tmp_path / ".study/results").symlink_to(tmp_path / "scratch")
    monkeypatch.chdir(tmp_path / ".study")
    listing = walk(tmp_path)
    assert listing.audio() == ["mine/results/c.wav"]
    assert listing.skipped == [".study/", "one/results/", "scratch/", "two/results/"]


def test_a_folder_that_cannot_be_listed_is_not_passed_over(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # as permissions don't bind root
        if tmp_path.samefile(path):
            return real(path)
        raise PermissionError(errno.EACCES, "Permission denied", path)

    for name in ("private", "lost+found"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    assert walk(tmp_path).unlistable == {"private": "Permission denied"}
    assert find_recordings([tmp_path])[0] == {"private": tmp_path / "private"}


def test_a_file_that_is_given_by_name_is_a_recording_whatever_its_suffix(tmp_path):
    touch(tmp_path, "a.wav", "REC001", "REC002")
    recordings, passed_over = find_recordings([tmp_path, tmp_path / "REC001"])
    assert list(recordings) == ["a.wav", "REC001"]
    assert passed_over == [tmp_path / "REC002"]


def test_a_folder_without_audio_is_described(tmp_path):
    touch(tmp_path, "a.wac")
    with pytest.raises(UserError, match=r"holds no audio files, only a\.wac"):
        find_recordings([Path(tmp_path)])


def test_many_files_of_one_kind_hide_no_other():
    names = [*(f"{number}.jpg" for number in range(9)), "z.wac"]
    assert describe_files(names) == "z.wac; 0.jpg, 1.jpg, 2.jpg and 6 more"
