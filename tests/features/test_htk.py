import numpy as np
import pytest
from support.peers import smile_features, smile_for
from support.signals import FOUR, features, stereo_scene

from sedflow.features.settings import HtkFeatures
from sedflow.io.audio import read_audio

PAPER = {
    52: {"deltas": 1},
    60: {"bands": 40, "cepstra": 20, "deltas": 2},
    108: {"channels": FOUR, "energy": True},
    80: {"channels": FOUR, "bands": 40, "cepstra": 20},
}
EVERYTHING = {"channels": FOUR, "bands": 40, "cepstra": 20, "energy": True, "deltas": 2}


def assert_equals_opensmile(audio, settings, folder):
    expected = smile_features(smile_for(settings, folder), audio, settings)
    np.testing.assert_allclose(features(audio, settings), expected, rtol=0, atol=1e-3, strict=True)


@pytest.mark.parametrize("width", PAPER)
def test_valentis_sets_equal_opensmile(tmp_path, width):
    settings = HtkFeatures(sample_rate_hz=44100, **PAPER[width])
    assert settings.width == width
    assert_equals_opensmile(stereo_scene(2.013, 44100), settings, tmp_path)


@pytest.mark.parametrize(
    "rate, changes",
    [(44100, {"max_hz": 8000}), (22050, {"delta_side_frames": 10}), (8000, {"hop_s": 0.002})],
)
def test_other_settings_equal_opensmile(tmp_path, rate, changes):
    settings = HtkFeatures(sample_rate_hz=rate, **EVERYTHING | changes)
    assert_equals_opensmile(stereo_scene(3, rate), settings, tmp_path)


@pytest.mark.parametrize("right", ["same", "inverted", "silent", "nearly the same", "28 dB down"])
@pytest.mark.parametrize("cepstra", [{}, {"bands": 40, "cepstra": 20}])
def test_channels_that_cancel_equal_opensmile(tmp_path, right, cepstra):
    left, other = stereo_scene(1, 16000).T
    faint = np.sign(other) / 2**14
    rights = {"same": left, "inverted": -left, "silent": 0 * left, "nearly the same": left + faint}
    rights["28 dB down"] = np.round(left * 2**14 / 25) / 2**14
    settings = HtkFeatures(sample_rate_hz=16000, channels=FOUR, energy=True, **cepstra)
    assert_equals_opensmile(np.stack([left, rights[right]], axis=1), settings, tmp_path)


def test_a_real_recording_equals_opensmile(tmp_path, shared_data):
    audio = read_audio(shared_data / "cattle/test/recording_03.flac", 22050)[: 10 * 22050]
    settings = HtkFeatures(sample_rate_hz=22050, energy=True, deltas=1)
    assert_equals_opensmile(audio, settings, tmp_path)


def test_the_mean_takes_every_channel_and_the_sides_the_first_two():
    audio = np.random.default_rng(0).normal(0, 0.1, (8000, 6))
    mono = HtkFeatures(sample_rate_hz=8000)
    for count in (3, 6):
        left, right, mean = audio[:, :1], audio[:, 1:2], audio[:, :count].mean(1, keepdims=True)
        expected = np.hstack([features(wave, mono) for wave in (left, right, mean, left - right)])
        actual = features(audio[:, :count], HtkFeatures(sample_rate_hz=8000, channels=FOUR))
        np.testing.assert_allclose(actual, expected, atol=1e-4)
