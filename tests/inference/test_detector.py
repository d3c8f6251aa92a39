import shutil
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support.detectors import (
    FEATURES,
    FRAME_RULE,
    SEGMENT_RULE,
    assert_events,
    tone_network,
    write_detector,
    write_tones,
)

from sedflow import Detector, UserError
from sedflow.decoding import decoders as rules
from sedflow.features import extract
from sedflow.io.audio import read_blocks

# At the start, across the first block of audio and the first window, and in the last 0.3 s.
SCENE = [(0, 0.5, "low"), (1.5, 2.5, "high"), (4.75, 5, "low")]
both_decoders = pytest.mark.parametrize(
    "decoder", [FRAME_RULE, SEGMENT_RULE], ids=lambda rule: rule["kind"]
)


@pytest.fixture
def detector(tmp_path, decoder):
    return Detector.load(write_detector(tmp_path / "detector", decoder=decoder), cores=2)


@both_decoders
def test_events_at_the_ends_and_across_blocks_appear_once(detector, tmp_path, monkeypatch):
    path = write_tones(tmp_path / "a.wav", SCENE, 5)
    found = detector.detect(path)
    assert_events(found, SCENE)
    assert (found[0].onset, found[-1].offset) == (0, 5)
    assert all(0.9 < event.confidence < 1 for event in found)

    monkeypatch.setattr(rules, "BLOCK_FRAMES", 40)
    for block_s in (0.013, 0.7, 60):
        monkeypatch.setattr(extract, "read_blocks", partial(read_blocks, block_s=block_s))
        again = detector.detect(path)
        assert [event[:3] for event in again] == [event[:3] for event in found]
        assert [event[3] for event in again] == pytest.approx([event[3] for event in found])


@both_decoders
@pytest.mark.parametrize("seconds", [0.05, 0.02])
def test_a_very_short_file_gives_times_within_its_length(detector, tmp_path, seconds):
    found = detector.detect(write_tones(tmp_path / "a.wav", [(0, 1, "high")], seconds))
    assert_events(found, [(0, seconds, "high")], within_s=0)


@both_decoders
@pytest.mark.parametrize("seconds", [1 / 16000, 3])
def test_one_sample_or_a_quiet_file_has_no_events(detector, tmp_path, seconds):
    assert detector.detect(write_tones(tmp_path / "a.wav", [], seconds)) == []


@both_decoders
def test_rate_depth_and_channels_change_no_event(detector, tmp_path):
    expected = detector.detect(write_tones(tmp_path / "a.wav", SCENE, 5))
    for name, *form in [
        ("a.wav", 16_000, 2, "FLOAT"),
        ("a.wav", 44_100, 1, "PCM_24"),
        ("a.wav", 44_100, 2, "PCM_16"),
        ("a.wav", 96_000, 1, "FLOAT"),
        ("a.wav", 96_000, 2, "PCM_24"),
        ("a.flac", 48_000, 5, "PCM_16"),
        ("a.ogg", 44_100, 2, "VORBIS"),
        ("a.mp3", 44_100, 2, "MPEG_LAYER_III"),
    ]:
        assert_events(detector.detect(write_tones(tmp_path / name, SCENE, 5, *form)), expected)


@both_decoders
@pytest.mark.parametrize(
    ("dtype", "rate", "channels"),
    [("float64", 16_000, 1), ("int16", 44_100, 2), ("int32", 8000, 3)],
)
def test_an_array_gives_the_events_of_its_file(detector, tmp_path, dtype, rate, channels):
    path = write_tones(tmp_path / "a.wav", SCENE, 5, rate, channels)
    samples, _ = soundfile.read(path, dtype=dtype)
    found = detector.detect(samples, sample_rate_hz=rate)
    assert found == detector.detect(path)
    assert len(found) >= 2
    np.testing.assert_array_equal(samples, soundfile.read(path, dtype=dtype)[0])


@pytest.mark.parametrize(
    ("arguments", "rate", "cause"),
    [
        ([np.zeros((2, 16_000))], 16_000, r"\(samples, channels\)"),
        ([np.zeros(0)], 16_000, "shape"),
        ([np.full(100, np.nan)], 16_000, "The array"),
        ([np.zeros(100)], None, "needs its rate"),
        ([np.zeros(100), 16_000], None, "sample_rate_hz=16000"),
        (["a.wav"], 16_000, "its own sample rate"),
    ],
)
def test_a_mistaken_array_is_refused(folder, arguments, rate, cause):
    with pytest.raises(UserError, match=cause):
        Detector.load(folder).detect(*arguments, sample_rate_hz=rate)


def test_a_rate_too_low_for_the_detector_is_noted_once(folder, tmp_path, caplog):
    detector = Detector.load(folder)
    for rate in (16_000, 8000, 8000):
        detector.detect(write_tones(tmp_path / "a.wav", [], 0.1, rate))
    (note,) = caplog.messages
    assert "nothing above 4000 Hz" in note


def test_the_scores_of_several_networks_are_fused(tmp_path):
    path = write_tones(tmp_path / "a.wav", SCENE, 5)

    def scores(name, *levels_db):
        folder = write_detector(tmp_path / name, [tone_network(each) for each in levels_db])
        blocks = []
        Detector.load(folder).detect(path, on_scores=lambda times, block: blocks.append(block))
        return np.concatenate(blocks)

    expected = np.sqrt(scores("first", 20) * scores("second", 40))
    np.testing.assert_allclose(scores("both", 20, 40), expected, rtol=1e-5, atol=1e-12)


def test_progress_rises_to_the_end(folder, tmp_path):
    shares = []
    Detector.load(folder).detect(write_tones(tmp_path / "a.wav", [], 30), on_progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.5 < 0.99 < shares[-1] <= 1


def test_a_copy_elsewhere_needs_nothing_else(folder, tmp_path):
    copy = shutil.move(folder, tmp_path / "Bob's café, {1}")
    path = write_tones(tmp_path / "a.wav", SCENE, 5)
    assert_events(Detector.load(str(copy)).detect(str(path)), SCENE)


def test_a_binaural_detector_refuses_a_mono_file(tmp_path):
    folder = write_detector(tmp_path / "detector", features=FEATURES | {"channels": ["left"]})
    with pytest.raises(UserError, match=r"a\.wav is mono"):
        Detector.load(folder).detect(write_tones(tmp_path / "a.wav", [], 1))


def test_memory_is_the_same_for_a_recording_six_times_as_long(tmp_path, monkeypatch):
    monkeypatch.setattr(rules, "BLOCK_FRAMES", 1024)
    detector = Detector.load(write_detector(tmp_path / "detector", [tone_network()] * 2), cores=2)

    def held_bytes(seconds):
        path, sizes = write_tones(tmp_path / "a.wav", [], seconds), []
        tracemalloc.start()
        try:
            detector.detect(
                path, on_progress=lambda _: sizes.append(tracemalloc.get_traced_memory()[0])
            )
        finally:
            tracemalloc.stop()
        return max(sizes)

    assert held_bytes(720) < held_bytes(120) + 6e6  # the extra audio is 38 MB as float32


@pytest.mark.parametrize(
    ("name", "confidences"),
    [("frames", [0.97, 0.9759, 0.9455]), ("segments", [0.8744, 0.8743, 0.8642])],
)
def test_a_stored_detector_of_format_1_still_gives_its_events(name, confidences, tmp_path):
    """Never rewrite these folders or figures: users keep such detectors for years."""
    detector = Detector.load(Path(__file__).with_name("format1") / name)
    found = detector.detect(write_tones(tmp_path / "a.wav", SCENE, 5))
    assert_events(found, SCENE)
    assert [event.confidence for event in found] == pytest.approx(confidences, abs=1e-3)
