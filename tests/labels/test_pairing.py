import pytest

from sedflow.labels.pairing import Pairing, pair

FILES = ["site.1.WAV", "site.2.WAV", "x/a.wav", "y/a.wav", "deep/er/cafe\u0301.flac"]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("x/a.wav", "x/a.wav"),
        ("site.1", "site.1.WAV"),
        ("SITE.2.wav", "site.2.WAV"),
        ("./y/a", "y/a.wav"),
        ("C:\\data\\y\\a.wav", "y/a.wav"),
        ("caf\xe9.wav", FILES[-1]),
    ],
)
def test_a_name_finds_its_file(name, file):
    assert pair([name], FILES) == Pairing({name: file})


def test_nothing_is_guessed():
    assert pair(["a.wav", "z/a.wav", "site"], FILES) == Pairing({}, ["z/a.wav", "site"], ["a.wav"])


def test_the_closer_fit_wins():
    files = ["a.wav", "A.wav", "a.flac", "x/b.wav", "b.wav"]
    assert pair(["A", "a.flac", "b"], files).matched == {
        "A": "A.wav",
        "a.flac": "a.flac",
        "b": "b.wav",
    }


def test_two_names_never_share_a_file():
    assert pair(["x/a.wav", "y/a.wav"], ["a.wav"]).ambiguous == ["x/a.wav", "y/a.wav"]
    assert pair(["a", "a.wav"], ["a.wav"]) == Pairing({"a.wav": "a.wav"}, [], ["a"])
    assert pair(["x/a.wav", "a.wav"], ["a.wav"]) == Pairing({"a.wav": "a.wav"}, ["x/a.wav"])


@pytest.mark.parametrize("name", ["a_annotations", "a.wav_annotations", "A-labels", "a events"])
def test_a_label_file_may_say_what_it_is(name):
    assert pair([name], ["x/a.wav"]).matched == {name: "x/a.wav"}
    assert pair([name], ["a.wav", f"{name}.wav"]).matched == {name: f"{name}.wav"}


def test_a_stale_absolute_path_finds_the_only_file_of_its_name():
    stale = "E:\\card\\a.wav"
    assert pair([stale], ["x/a.wav"]) == Pairing({stale: "x/a.wav"}, moved=[stale])
    assert pair(["x/a.wav"], [stale]).matched == {"x/a.wav": stale}
    assert pair([stale], ["x/a.wav", "y/a.wav"]).ambiguous == [stale]


def test_a_file_that_a_known_folder_lacks_is_missing_and_not_moved():
    assert pair(["/d/x/a.wav"], ["x/b.wav", "y/a.wav"]).unknown == ["/d/x/a.wav"]
    assert pair(["/d/x/a.wav", "/d/y/b.wav"], ["y/a.wav", "y/b.wav"]).unknown == ["/d/x/a.wav"]
