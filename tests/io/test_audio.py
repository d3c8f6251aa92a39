import numpy as np
import pytest
import soundfile
import soxr
from support.recordings import FORMATS, RATE, assert_refused, noise, save

from sedflow.core.errors import UserError
from sedflow.io.audio import MAX_CHANNELS, Samples, notes_on, probe, read_audio, read_blocks


@pytest.mark.parametrize("kind", FORMATS)
def test_samples_equal_soundfiles_in_blocks_of_any_size(tmp_path, kind):
    path = save(tmp_path, kind)
    expected = soundfile.read(path, dtype="float32")[0]
    blocks = list(read_blocks(path, RATE, block_s=0.013))
    np.testing.assert_allclose(
        np.concatenate(blocks), expected, rtol=0, atol=3e-7 * (kind == "mp3")
    )
    assert probe(path) == (len(expected) / RATE, RATE, 2)
    assert notes_on(path) == []


@pytest.mark.parametrize("channels", [1, 3, 6])
def test_mono_is_the_mean_of_every_channel(tmp_path, channels):
    audio = noise(0.5, channels)
    mono = read_audio(save(tmp_path, "24-bit", audio), RATE, mono=True)
    np.testing.assert_allclose(mono, audio.mean(axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("block_s", [0.001, 0.37, 100])
def test_resampling_in_blocks_equals_resampling_at_once(tmp_path, rate, block_s):
    audio = noise(1)
    blocks = list(read_blocks(save(tmp_path, "float", audio), rate, block_s=block_s))
    assert all(map(len, blocks))
    np.testing.assert_array_equal(np.concatenate(blocks), soxr.resample(audio, RATE, rate))


def test_a_single_sample_survives_resampling(tmp_path):
    assert read_audio(save(tmp_path, "float", noise()[:1]), 1000).shape == (1, 2)


@pytest.mark.parametrize(
    "kept, cause", [(0, "0 bytes"), (20, "not audio"), (44, "a header but no audio")]
)
def test_a_file_without_samples_is_refused(tmp_path, kept, cause):
    path = save(tmp_path, "16-bit")
    path.write_bytes(path.read_bytes()[:kept])
    assert_refused(path, cause)


def test_text_and_missing_files_are_refused(tmp_path):
    (tmp_path / "page.wav").write_text("<html>404</html>" * 100)
    assert_refused(tmp_path / "page.wav", "not audio")
    assert_refused(tmp_path / "absent.wav", "cannot be read")
    assert_refused(save(tmp_path, "16-bit", noise(0)), "a header but no audio")


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e20])
def test_impossible_samples_are_refused(tmp_path, value):
    audio = noise()
    audio[-5, 1] = value
    with pytest.raises(UserError, match=r"a\.wav has samples that are NaN"):
        read_audio(save(tmp_path, "float", audio), 8000, mono=True)


@pytest.mark.parametrize("rate, channels", [(1, 1), (2_000_000, 1), (RATE, MAX_CHANNELS + 1)])
def test_rates_and_channels_past_the_limits_are_refused(tmp_path, rate, channels):
    assert_refused(save(tmp_path, "16-bit", noise(0.01, channels), rate), "at most 64 channels")


@pytest.mark.parametrize("dtype, kind", [("float64", "float"), ("int16", "16-bit")])
@pytest.mark.parametrize("mono", [False, True])
def test_an_array_gives_the_blocks_of_its_file(tmp_path, dtype, kind, mono):
    path = save(tmp_path, kind)
    samples = Samples(*soundfile.read(path, dtype=dtype))
    assert probe(samples) == probe(path)
    np.testing.assert_array_equal(read_audio(samples, 8000, mono), read_audio(path, 8000, mono))


@pytest.mark.parametrize(
    "array, rate, cause",
    [
        (np.zeros((2, 50)), RATE, "shape"),
        (np.zeros(0), RATE, "shape"),
        ([1, 2, 3], RATE, "int64"),
        ([0.0, np.nan], RATE, "NaN"),
        (np.zeros(9), 16, "16 Hz"),
        (np.zeros(9), 8000.5, "whole number"),
    ],
)
def test_an_array_that_is_not_audio_is_refused(array, rate, cause):
    with pytest.raises(UserError, match=f"The array .*{cause}"):
        Samples(array, rate)


def test_a_file_that_shrinks_while_it_is_read_is_refused(tmp_path):
    path = save(tmp_path, "16-bit")
    blocks = read_blocks(path, RATE, block_s=1)
    next(blocks)
    with path.open("r+b") as file:
        file.truncate(100_000)
    with pytest.raises(UserError, match="changed while it was read"):
        list(blocks)


def test_a_channel_of_opposite_polarity_does_not_cancel_the_other():
    left = noise(40, 1)
    left[: 3 * RATE] = 0
    mixed = read_audio(Samples(np.hstack([left, -left]), RATE), RATE, mono=True)
    np.testing.assert_array_equal(mixed, left)
