"""Compressed files: from phones, joined, cut short or damaged."""

import re

import numpy as np
import pytest
import soundfile
from support.recordings import (
    RATE,
    assert_refused,
    beep,
    beep_onsets_s,
    encode,
    noise,
    overwrite,
    read_all,
    save,
)

from sedflow.core.errors import UserError
from sedflow.io.audio import Excerpt, probe, read_audio


def join(path, *parts):
    path.write_bytes(b"".join(parts))
    return path


@pytest.mark.parametrize(
    "name, codec, video",
    [
        ("a.m4a", "aac", False),
        ("a.m4a", "alac", False),
        ("a.3gp", "aac", False),
        ("a.mp4", "aac", True),
        ("a.mov", "pcm_s24le", True),
        ("a.webm", "libopus", False),
        ("a.caf", "alac", False),
        ("a.wv", "wavpack", False),
    ],
)
def test_a_phone_s_recording_has_its_true_length_and_times(tmp_path, name, codec, video):
    path = encode(tmp_path / name, beep(2, 1.5, 48000, 2), codec, 48000, video)
    audio, notes = read_all(path)
    assert (audio.shape, notes) == ((96000, 2), "")
    assert beep_onsets_s(path) == pytest.approx([1.5], abs=0.002)


@pytest.mark.parametrize("kind", ["24-bit", "float", "adpcm", "flac", "vorbis", "m4a", "joined"])
def test_an_excerpt_is_that_stretch_of_the_whole(tmp_path, kind):
    if kind == "m4a":
        path = encode(tmp_path / "a.m4a", noise(12), "aac", RATE)
    elif kind == "joined":
        path = join(tmp_path / "b.wav", *[save(tmp_path, "16-bit").read_bytes()] * 4)
    else:
        path = save(tmp_path, kind, noise(12))
    whole = read_audio(path, RATE, mono=True)[:, 0]
    for start_s, length_s in ((0, 1), (5.5, 4), (11, 5)):
        expected = whole[round(start_s * RATE) : round((start_s + length_s) * RATE)]
        found = read_audio(Excerpt(path, start_s, length_s), RATE, mono=True)[:, 0]
        assert found == pytest.approx(expected, abs=1e-6)


def test_an_amr_voice_note_is_read(tmp_path):
    frame = b"\x3c" + bytes(31)  # 20 ms at 12.2 kbit/s
    assert read_all(join(tmp_path / "a.amr", b"#!AMR\n", 100 * frame))[0].shape == (16000, 1)


@pytest.mark.parametrize("name, codec", [("a.aac", "aac"), ("a.wma", "wmav2")])
def test_formats_that_do_not_state_their_delay_are_read(tmp_path, name, codec):
    path = encode(tmp_path / name, beep(3, 1.5, 8000), codec, 8000, bit_rate=24000)
    audio, notes = read_all(path)
    assert (len(audio) / 8000, notes) == (pytest.approx(3, abs=0.25), "")
    assert beep_onsets_s(path) == pytest.approx([1.5], abs=0.13)


def test_sound_that_starts_late_in_a_video_keeps_the_video_s_times(tmp_path):
    path = encode(tmp_path / "a.mp4", beep(2, 1), "aac", video=True, delay_s=0.5)
    assert read_all(path)[1] == ""
    assert beep_onsets_s(path) == pytest.approx([1.5], abs=0.002)


def test_a_video_that_outlasts_its_sound_is_not_cut_short(tmp_path):
    assert read_all(encode(tmp_path / "a.mkv", beep(0.4, 0), "aac", video=True))[1] == ""


def test_a_video_without_sound_and_a_file_without_its_index_are_named(tmp_path):
    assert_refused(encode(tmp_path / "a.mp4", None, None, video=True), "no sound track")
    path = encode(tmp_path / "a.m4a", noise(), "aac")
    assert_refused(join(path, path.read_bytes()[:9000]), "damaged")


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.aac\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_under_an_audio_name_opens_no_other_file(tmp_path, monkeypatch, script):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "other.aac", noise(), "aac")
    assert_refused(join(tmp_path / "a.mp3", script.encode()), "not audio")


def test_random_bytes_are_not_audio(tmp_path):
    for seed in range(10):
        assert_refused(join(tmp_path / "a.mp3", np.random.default_rng(seed).bytes(30000)), "audio")


@pytest.mark.parametrize("kind", ["flac", "vorbis", "opus"])
def test_joined_files_are_read_one_after_another(tmp_path, kind):
    first = save(tmp_path, kind, noise(2)).read_bytes()
    path = save(tmp_path, kind, noise(2)[::-1])
    second = path.read_bytes()
    alone = [read_all(join(path, each))[0] for each in (first, second, first)]
    audio, notes = read_all(join(path, first, second, first))
    np.testing.assert_array_equal(audio, np.concatenate(alone))
    assert "3 recordings joined" in notes


@pytest.mark.parametrize(
    "name, codec, slack_s",
    [("a.flac", "flac", 0), ("a.m4a", "aac", 0), ("a.mp3", "mp3", 0.2), ("a.aac", "aac", 0.2)],
)
@pytest.mark.parametrize("rate, channels", [(22050, 1), (48000, 2)])
def test_a_change_of_rate_or_channels_keeps_the_times(
    tmp_path, name, codec, slack_s, rate, channels
):
    path = tmp_path / name
    first = encode(path, beep(3, 1, 22050), codec, 22050).read_bytes()
    second = encode(path, beep(4, 3, rate, channels), codec, rate).read_bytes()
    join(path, first, second)
    assert probe(path) == (pytest.approx(7, abs=slack_s), rate, channels)
    assert "damaged" not in read_all(path)[1]
    assert beep_onsets_s(path) == pytest.approx([1, 6], abs=slack_s + 0.002)


@pytest.mark.parametrize("stated", [0, 1, 16000, 47_999, 48_001, 2**31])
def test_a_flac_with_a_wrong_total_is_read_whole(tmp_path, stated):
    path = save(tmp_path, "flac")
    expected = soundfile.read(path, dtype="float32")[0]
    overwrite(path, 22, stated.to_bytes(4))  # the count of samples in STREAMINFO
    audio, notes = read_all(path)
    np.testing.assert_array_equal(audio, expected)
    assert ("header says" in notes) == (stated > 0)


def test_a_flac_between_tags_is_read_whole(tmp_path):
    path = save(tmp_path, "flac")
    expected = soundfile.read(path, dtype="float32")[0]
    for before in (b"", b"ID3\x03" + bytes(5) + b"\x10" + bytes(16)):
        data = save(tmp_path, "flac").read_bytes()
        audio, notes = read_all(join(path, before, data, b"TAG".ljust(128, b" ")))
        np.testing.assert_array_equal(audio, expected)
        assert notes == ""


@pytest.mark.parametrize("first, then", [(0, 1), (1, 0)])
def test_an_mp3_of_variable_rate_without_its_tag_is_read_whole(tmp_path, first, then):
    path = save(tmp_path, "mp3", np.concatenate([first * noise(1), then * noise(9)]))
    data = path.read_bytes()
    join(path, data[data.index(data[:2], 200) :])
    assert abs(soundfile.info(path).duration - 10) > 2
    audio, notes = read_all(path)
    assert (len(audio) / RATE, notes) == (pytest.approx(10, abs=0.2), "")


def test_an_mp3_that_starts_in_the_middle_of_a_frame_is_read(tmp_path):
    path = encode(tmp_path / "a.mp3", beep(4, 3), "mp3", write_xing="0", id3v2_version="0")
    audio, notes = read_all(join(path, path.read_bytes()[1000:]))
    assert (len(audio) / RATE, notes) == (pytest.approx(4 - 1000 / 8000, abs=0.1), "")


@pytest.mark.parametrize("kind", ["flac", "vorbis", "opus", "mp3"])
def test_a_file_that_was_cut_short_gives_what_is_left_with_a_note(tmp_path, kind):
    path = save(tmp_path, kind, noise(8))
    expected = read_audio(path, RATE)
    notes = read_all(join(path, path.read_bytes()[: path.stat().st_size * 3 // 4]))[1]
    audio = read_audio(path, RATE)
    assert 4.9 < len(audio) / RATE < 6.1
    np.testing.assert_allclose(audio, expected[: len(audio)], atol=1e-5)
    assert "cut short" in notes


def spoil_the_middle(path, how):
    data, middle = path.read_bytes(), path.stat().st_size // 2
    filler = {"zeros": bytes(2000), "noise": np.random.default_rng(0).bytes(2000), "lost": b""}
    return join(path, data[:middle], filler[how], data[middle + 2000 :])


@pytest.mark.parametrize("how", ["zeros", "noise", "lost"])
@pytest.mark.parametrize("kind", ["vorbis", "opus", "mp3", "untagged", "aac"])
def test_damage_in_the_middle_is_named(tmp_path, kind, how):
    if kind in ("untagged", "aac"):
        codec = kind.replace("untagged", "mp3")
        path = encode(tmp_path / f"a.{codec}", beep(12, 11), codec, write_xing="0")
    else:
        path = save(tmp_path, kind, beep(12, 11))
    assert "is damaged" in read_all(spoil_the_middle(path, how))[1]
    if kind in ("vorbis", "opus"):  # whose timestamps show how much is missing
        assert beep_onsets_s(path) == pytest.approx([11], abs=0.05)


@pytest.mark.parametrize("how", ["zeros", "noise"])
def test_damage_in_an_m4a_shifts_no_time(tmp_path, how):
    path = spoil_the_middle(encode(tmp_path / "a.m4a", beep(12, 11), "aac"), how)
    assert "is damaged or has a gap at" in read_all(path)[1]
    assert beep_onsets_s(path)[-1] == pytest.approx(11, abs=0.002)


@pytest.mark.parametrize("how", ["zeros", "noise", "lost"])
def test_damage_in_a_flac_is_refused(tmp_path, how):
    with pytest.raises(UserError, match=r"a\.flac is damaged"):
        read_audio(spoil_the_middle(save(tmp_path, "flac", beep(12, 11)), how), RATE)


@pytest.mark.parametrize("page, cause", [(2, "damaged at its start"), (-1, "cut short")])
@pytest.mark.parametrize("kind", ["vorbis", "opus"])
def test_damage_at_either_end_of_an_ogg_is_named(tmp_path, kind, page, cause):
    path = save(tmp_path, kind, noise(6))
    pages = [match.start() for match in re.finditer(b"OggS", path.read_bytes())]
    overwrite(path, pages[page] + 100, bytes(8))
    assert cause in read_all(path)[1]


def test_damage_at_the_start_of_an_m4a_shifts_no_time(tmp_path):
    path = encode(tmp_path / "a.m4a", beep(4, 3), "aac")
    overwrite(path, path.read_bytes().index(b"mdat") + 4, bytes(4000))
    assert "is damaged or has a gap at 0 s" in read_all(path)[1]
    assert beep_onsets_s(path)[-1] == pytest.approx(3, abs=0.002)
