import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit, i0e, i1e
from support.signals import features

from sedflow.features.likelihood import hang_over, log_likelihood_ratios
from sedflow.features.noise import NoiseTracker
from sedflow.features.settings import SohnCurve

HOP_S = 0.01


def track(power):
    return NoiseTracker(power[0], HOP_S)(power)


@pytest.mark.parametrize(
    "ratio, probability", [(0, 0.210), (0.5, 0.506), (1, 0.828), (0.740, 0.70), (2.534, 0.98)]
)
def test_a_constant_ratio_settles_where_voicebox_does(ratio, probability):
    odds = hang_over(np.full(500, float(ratio)), 0.0, HOP_S)
    assert expit(odds[-1]) == pytest.approx(probability, abs=6e-4)


def test_ratios_follow_the_equations_with_scipys_bessel_functions():
    rng = np.random.default_rng(0)
    snrs = rng.exponential(size=(60, 40)) * 10 ** rng.uniform(-5, 4, (60, 1))
    expected, u, a = [], 1.0, np.exp(-HOP_S / 0.396)
    for g in np.clip(snrs, 1e-4, 1000):
        x = a * u + (1 - a) * np.maximum(g - 1, 0)
        v = g * x / (1 + x)
        expected.append(np.mean((v - np.log1p(x))[1:]))
        gain = np.sqrt(np.pi * v) / (2 * g) * ((1 + v) * i0e(v / 2) + v * i1e(v / 2))
        u = g * np.where(v < 1, gain, (0.277 + v) / g) ** 2
    np.testing.assert_allclose(log_likelihood_ratios(snrs, np.ones(40), HOP_S), expected, atol=1e-6)


def test_the_tracker_is_unbiased_on_steady_coloured_noise():
    level = np.logspace(-8, 2, 200)
    noise = track(np.random.default_rng(0).exponential(level, (1000, 200)))
    assert (noise[400:] / level).mean() == pytest.approx(1, abs=0.15)


def test_the_tracker_ignores_a_burst_and_follows_a_lasting_change():
    level = np.repeat([1, 100, 1, 100, 1], [400, 80, 320, 500, 100])[:, None]
    noise = track(np.random.default_rng(0).exponential(level, (len(level), 200))).mean(axis=1)
    assert noise[400:900].max() < 2  # through the burst, and the first second of the rise
    assert 70 < noise[1100:1300].min() < 130
    assert noise[1330:].max() < 2


@pytest.mark.parametrize("gain", [1, 1e-4])
def test_bursts_are_active_and_the_noise_is_not_at_any_level(gain):
    audio = np.random.default_rng(0).normal(0, 0.01 * gain, (5 * 16000, 1))
    audio[48000:56000] *= 3
    settings = SohnCurve(sample_rate_hz=16000)
    active = np.flatnonzero(features(audio, settings)[100:, 0] > 0.7) + 100
    span = settings.grid.span(3, 3.5)
    assert [active[0], active[-1] + 1] == pytest.approx([span.start, span.stop], abs=2)
    assert len(active) == active[-1] + 1 - active[0]


def test_a_sound_amid_digital_silence_is_the_only_activity():
    audio = np.zeros((6 * 8000, 1))
    audio[16000:20000, 0] = np.random.default_rng(0).normal(0, 0.1, 4000)
    curve = features(audio, SohnCurve(sample_rate_hz=8000))[:, 0]
    assert curve[200:249].min() > 0.98
    assert max(curve[:199].max(), curve[255:].max()) < 0.7


def test_compiling_works_with_nowhere_to_keep_the_result(tmp_path):
    # Files in place of the folders, since root ignores permissions.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "kernel.py").write_text(
        "from sedflow.features.compiled import compiled\nprint(compiled(lambda x: 2 * x)(21))"
    )
    command, env = [sys.executable, tmp_path / "kernel.py"], {"HOME": str(tmp_path / "home")}
    assert subprocess.check_output(command, env=env, text=True) == "42\n"
