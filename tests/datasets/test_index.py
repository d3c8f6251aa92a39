import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support.folders import record

from sedflow.core.errors import UserError
from sedflow.datasets import index
from sedflow.datasets.index import audio_notes, fingerprint, index_audio, list_audio, passed_over
from sedflow.io.files import checksum


@pytest.fixture(autouse=True)
def audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record(Path("audio/a.wav"))
    record(Path("audio/deep/b.FLAC"), seconds=0.5, channels=2)
    return Path("audio")


def test_recordings_are_described(audio):
    (_, second), problems = index_audio(audio, "test")
    path = "audio/deep/b.FLAC"
    assert second[:7] == ("test", "deep/b.FLAC", path, checksum(Path(path)), 0.5, 8000, 2)
    assert problems == []


def test_a_file_is_hashed_once_until_it_changes(audio, monkeypatch):
    hashed = []
    monkeypatch.setattr(index, "checksum", lambda path: hashed.append(path.name) or checksum(path))
    before = fingerprint(audio)
    index_audio(audio, "strong")
    assert hashed == ["a.wav", "b.FLAC"]
    os.utime(audio / "a.wav", (1, 1))
    assert fingerprint(audio) == before
    assert hashed[2:] == ["a.wav"]


def test_a_replacement_of_the_same_size_and_date_is_noticed(audio):
    before, status = fingerprint(audio), (audio / "a.wav").stat()
    while (audio / "a.wav").stat().st_ctime_ns == status.st_ctime_ns:
        record(audio / "a.wav", sound="other")
        os.utime(audio / "a.wav", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(audio) != before


def test_the_fingerprint_follows_names_inside_a_folder_but_not_its_place(audio):
    copy = shutil.copytree(audio, Path("copy"))
    assert fingerprint(copy) == fingerprint(audio)
    (copy / "a.wav").rename(copy / "c.wav")
    assert fingerprint(copy) != fingerprint(audio)
    assert fingerprint(copy / "c.wav") == fingerprint(audio / "a.wav")


def test_results_hidden_files_and_loops_are_not_listed(audio):
    record(Path("results/cache/soundscapes/1/a.wav"))
    record(audio / "._a.wav")
    record(audio / "$RECYCLE.BIN/deleted.wav")
    (audio / "deep/loop").symlink_to("..")
    assert list_audio(Path()) == ["audio/a.wav", "audio/deep/b.FLAC"]


def test_missing_files_and_nan_samples_are_problems(audio):
    soundfile.write(audio / "nan.wav", np.array([0, np.nan, 0]), 8000, subtype="FLOAT")
    recordings, problems = index_audio(audio, "strong", ["gone.wav", "nan.wav", "a.wav"])
    assert [each.filename for each in recordings] == ["a.wav"]
    assert "gone.wav" in problems[0]
    assert "nan.wav" in problems[1]


def test_a_wrong_header_gives_the_true_length_and_a_note(audio):
    soundfile.write(audio / "c.wav", np.full(16000, 0.1), 8000)
    data = (audio / "c.wav").read_bytes()
    (audio / "c.wav").write_bytes(data[:40] + bytes(4) + data[44:])
    assert index_audio(audio, "strong", ["c.wav"])[0][0].duration_s == 2
    (note,) = audio_notes(audio, list_audio(audio))
    assert note.startswith("audio/c.wav holds 2.000 s of audio, but its header says 0.000 s.")


def test_other_files_are_named(audio):
    (audio / "deep/c.wac").touch()
    assert passed_over(audio) == ["deep/c.wac"]


def test_too_many_recordings_are_refused(audio, monkeypatch):
    monkeypatch.setattr(index, "MAX_RECORDINGS", 1)
    with pytest.raises(UserError, match="holds over 1 recordings"):
        index_audio(audio, "strong")
