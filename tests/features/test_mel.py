import numpy as np
import pytest
from support.peers import librosa_features, named_channels
from support.signals import FOUR, features, stereo_scene

from sedflow.features.settings import MelFeatures

DCASE_2020 = {"sample_rate_hz": 16000, "frame_s": 0.128, "hop_s": 255 / 16000}
DCASE_2016 = {
    "sample_rate_hz": 44100,
    "frame_s": 2048 / 44100,
    "window": "hamming",
    "bands": 40,
    "spectrum": "power",
    "area_normalised": True,
    "cepstra": 20,
    "deltas": 2,
}
TDOA = {"bands": 40, "channels": ("left", "right"), "tdoa": True}


@pytest.mark.parametrize(
    "options, width",
    [
        (DCASE_2020, 128),
        (DCASE_2016, 59),
        (DCASE_2016 | {"range_db": 20, "second_delta": "slope"}, 59),
        ({"sample_rate_hz": 22050, "frame_s": 0.02, "bands": 30, "channels": FOUR}, 120),
        ({"sample_rate_hz": 8000, "bands": 20, "min_hz": 1200, "max_hz": 3000}, 20),
        ({"sample_rate_hz": 8000, "bands": 20, "floor_db": 0, "hop_s": 0.001, "deltas": 2}, 60),
    ],
)
def test_equals_librosa(options, width):
    settings = MelFeatures(**options)
    audio = stereo_scene(2, settings.rate)
    waves = named_channels(audio, settings.channels)
    expected = np.hstack([librosa_features(wave, settings) for wave in waves])
    assert expected.shape[1] == settings.width == width
    np.testing.assert_allclose(features(audio, settings), expected, rtol=0, atol=2e-3, strict=True)


@pytest.mark.filterwarnings("ignore:n_fft")
@pytest.mark.parametrize("samples", [2, 320, 1024, 1025])
def test_audio_shorter_than_a_frame_equals_librosa(samples):
    settings = MelFeatures(**DCASE_2020, floor_db=-40)
    audio = stereo_scene(1, 16000)[:samples, :1]
    expected = librosa_features(audio[:, 0], settings)
    np.testing.assert_allclose(features(audio, settings), expected, atol=2e-3)


def test_ten_seconds_give_the_dcase_baselines_628_frames():
    assert features(np.zeros((160000, 1)), MelFeatures(**DCASE_2020)).shape == (628, 128)


@pytest.mark.parametrize("rate", [16000, 44100, 96000])
def test_delays_follow_a_source_that_changes_sides(rate):
    rng = np.random.default_rng(0)
    source = rng.normal(0, 0.1, 2 * rate)
    lag = round(0.0005 * rate)
    right = np.concatenate([np.roll(source, lag)[:rate], np.roll(source, -lag)[rate:]])
    audio = np.stack([source, right / 2], axis=1) + rng.normal(0, 0.01, (2 * rate, 2))
    delays = features(audio, MelFeatures(sample_rate_hz=rate, **TDOA))[:, 80:]
    np.testing.assert_allclose(delays[:45], np.full((45, 5), 0.5), atol=0.012)
    np.testing.assert_allclose(delays[55:100], np.full((45, 5), -0.5), atol=0.012)


def test_each_band_has_the_delay_of_its_own_source():
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(0, 0.1, 16000))
    hertz = np.arange(len(spectrum))
    delayed = spectrum * np.exp(-2j * np.pi * hertz * np.where(hertz < 1700, 0.00025, -0.00075))
    audio = np.fft.irfft([spectrum, delayed]).T
    delays = features(audio, MelFeatures(sample_rate_hz=16000, **TDOA))[:, 80:]
    np.testing.assert_allclose(np.median(delays, axis=0)[[0, 1, 3, 4]], [0.25, 0.25, -0.75, -0.75])


def test_silence_has_no_delay():
    settings = MelFeatures(sample_rate_hz=16000, bands=10, tdoa=True)
    assert features(np.zeros((8000, 2)), settings)[:, 10:].tolist() == [[0] * 5] * 26
