import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from support.signals import FOUR, features, stereo_scene

from sedflow.core.errors import UserError
from sedflow.features.extract import extract
from sedflow.features.settings import EnergyCurve, HtkFeatures, MelFeatures, SohnCurve
from sedflow.io.store import Store
from sedflow.stages.features import compute_features

RATE = 8000
LOG_MEL = HtkFeatures(sample_rate_hz=RATE)
DECIBELS = MelFeatures(sample_rate_hz=RATE, bands=40)
ENERGY = EnergyCurve(sample_rate_hz=RATE)
SOHN = SohnCurve(sample_rate_hz=RATE)
EVERY_KIND = [
    HtkFeatures(sample_rate_hz=RATE, channels=FOUR, cepstra=12, energy=True, deltas=2),
    MelFeatures(sample_rate_hz=RATE, bands=40, cepstra=20, deltas=2, tdoa=True),
    DECIBELS,
    ENERGY,
    SOHN,
]


def from_file(path, audio, settings, rate=RATE, subtype="FLOAT"):
    soundfile.write(path, audio, rate, subtype)
    return np.concatenate(list(extract(path, settings)))


@pytest.mark.parametrize("settings", EVERY_KIND)
@hypothesis_settings(max_examples=8, derandomize=True, deadline=None)
@given(st.integers(1, 25 * RATE), st.lists(st.integers(1, 25 * RATE), unique=True))
def test_the_sizes_of_the_blocks_change_nothing(settings, shortening, cuts):
    audio = stereo_scene(25, RATE)[shortening - 1 :, : 1 + settings.binaural]
    blocks = [block for block in np.split(audio, sorted(cuts)) if len(block)]
    actual = np.concatenate(list(settings.compute(blocks)))
    np.testing.assert_array_equal(actual, features(audio, settings))


@pytest.mark.parametrize("settings", EVERY_KIND)
@pytest.mark.parametrize("gain, samples", [(0, RATE), (1, RATE // 50), (1, 1), (1e6, RATE)])
def test_silent_short_and_loud_files_give_finite_frames(tmp_path, settings, gain, samples):
    frames = from_file(tmp_path / "a.wav", gain * stereo_scene(1, RATE)[:samples], settings)
    assert len(frames) >= 1 and frames.shape[1] == settings.width
    assert frames.dtype == np.float32 and np.isfinite(frames).all()


@pytest.mark.parametrize("kind", [HtkFeatures, MelFeatures, EnergyCurve, SohnCurve])
@pytest.mark.parametrize("rate, hop_s", [(44100, 0.02), (22050, 0.01), (16000, 255 / 16000)])
def test_a_click_at_five_seconds_lands_on_the_grids_frame(tmp_path, kind, rate, hop_s):
    settings = kind(sample_rate_hz=rate, frame_s=2 * hop_s, hop_s=hop_s)
    # Resampling rings into the frame before, which Sohn's VAD hears in the emptied top bins.
    file_rate = rate if kind is SohnCurve else 48000
    audio = np.random.default_rng(0).normal(0, 1e-3, 6 * file_rate)
    audio[5 * file_rate] = 0.08  # faint enough that a probability does not saturate
    curve = from_file(tmp_path / "a.wav", audio, settings, file_rate).sum(axis=1)
    late = settings.grid.frame_at(2)  # Sohn's noise estimate has settled by then
    frame = settings.grid.frame_at(5)
    assert len(curve) == pytest.approx(6 / settings.grid.hop_s, abs=2)
    if kind is EnergyCurve:  # without a window, the two frames that hold the click are as loud
        assert frame in np.argsort(curve)[-2:]
    elif kind is SohnCurve:  # the hang-over keeps it high after the click
        assert late + 1 + np.diff(curve[late:]).argmax() == frame
    else:
        assert curve.argmax() == frame


def test_rates_depths_and_channel_counts_give_the_same_features(tmp_path):
    scene = stereo_scene(2, 16000)[:, :1]
    settings = MelFeatures(sample_rate_hz=16000, bands=40, max_hz=7000)
    expected = features(scene, settings)[2:-2]
    for rate, channels, subtype in [
        (16000, 2, "PCM_16"),
        (44100, 1, "FLOAT"),
        (96000, 6, "PCM_24"),
    ]:
        audio = soxr.resample(scene, 16000, rate).repeat(channels, axis=1)
        actual = from_file(tmp_path / "a.wav", audio, settings, rate, subtype)
        np.testing.assert_allclose(actual[2:-2], expected, atol=0.05)


@pytest.mark.parametrize("peak", [1.2, 1e-4])
@pytest.mark.parametrize(
    "settings, per_decade", [(LOG_MEL, np.log(100)), (DECIBELS, 20), (ENERGY, np.log(100))]
)
def test_gain_only_shifts_the_levels_without_wrapping_or_flooring(
    tmp_path, peak, settings, per_decade
):
    audio = np.random.default_rng(0).uniform(-1, 1, RATE)
    shift = from_file(tmp_path / "a.wav", peak * audio, settings) - features(
        audio[:, None], settings
    )
    np.testing.assert_allclose(shift, per_decade * np.log10(peak), atol=1e-3)


def test_the_energy_of_a_sine():
    sine = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(RATE)[:, None] / RATE)
    np.testing.assert_allclose(features(sine, ENERGY), np.full((49, 1), np.log(0.125)), rtol=1e-5)


@pytest.mark.parametrize("settings", EVERY_KIND[:2])
def test_binaural_features_of_mono_audio_are_refused(tmp_path, settings):
    with pytest.raises(UserError, match=r"a\.wav is mono.*channels: \[mean\]"):
        from_file(tmp_path / "a.wav", np.zeros(RATE), settings)


@pytest.mark.parametrize("settings", EVERY_KIND)
def test_memory_does_not_grow_with_the_recording(settings):
    block = stereo_scene(10, RATE)[:, : 1 + settings.binaural]
    features(block, settings)
    peaks = []
    for count in (20, 60):
        tracemalloc.start()
        stream = settings.compute(block.copy() for _ in range(count))
        peaks.append(max(tracemalloc.get_traced_memory()[0] for _ in stream))
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_shard_is_stored_by_name_and_its_bad_files_are_named_in_one_pass(tmp_path):
    paths = {f"strong/{n}.wav": tmp_path / f"{n}.wav" for n in range(24)}
    for n, path in enumerate(paths.values()):
        soundfile.write(path, stereo_scene(0.1 * (n + 1), RATE), RATE)
    compute_features(paths, LOG_MEL, tmp_path / "good")
    store = Store(tmp_path / "good")
    assert store.grid == LOG_MEL.grid
    assert [store[name].shape for name in paths] == [(5 * n + 4, 26) for n in range(24)]

    data = (tmp_path / "9.wav").read_bytes()
    bad = {"1.wav": b"", "5.wav": data[:44], "9.wav": data[:30], "23.wav": b"notes"}
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError) as error:
        compute_features(paths, LOG_MEL, tmp_path / "bad")
    for line, name in zip(str(error.value).splitlines(), bad, strict=True):
        assert line.startswith(str(tmp_path / name))


def test_importing_loads_nothing_slow():
    code = "import sys, sedflow.stages.features; print({'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
