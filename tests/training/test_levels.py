"""The input layer of `default`, and the degradations that it trains with."""

import numpy as np
import pytest

from sedflow.datasets.manifest import STRONG
from sedflow.training import degrade
from sedflow.training.augment import add_levels, burial_db, mean_level
from sedflow.training.layers.inputs import RelativeLevels
from sedflow.training.windows import Windows

LEVELS = np.random.default_rng(0).normal(-40, 4, (256, 16)).astype(np.float32)
LEVELS[100:120] += 30


def relative(levels):
    return np.array(RelativeLevels()(levels[None]))[0]


def test_no_gain_changes_the_relative_levels():
    np.testing.assert_allclose(relative(LEVELS - 47), relative(LEVELS), atol=1e-3)


@pytest.mark.parametrize("silent", [slice(30, 41), slice(130, None)])
def test_digital_silence_leaves_the_rest_of_the_window_nearly_as_it_was(silent):
    gapped, heard = LEVELS.copy(), np.ones(len(LEVELS), bool)
    gapped[silent], heard[silent] = -160, False
    change_db = 10 * (relative(gapped) - relative(LEVELS))[:, heard]
    assert np.abs(change_db).max() < 3


def test_two_equal_sounds_are_three_decibels_louder():
    np.testing.assert_allclose(add_levels(LEVELS, LEVELS) - LEVELS, 3.0103, atol=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_noise_only_adds_and_is_never_far_over_the_sound(seed):
    noisy = add_levels(LEVELS, degrade.noise_for(LEVELS, np.random.default_rng(seed)))
    assert (noisy.dtype, noisy.shape) == (np.float32, LEVELS.shape)
    assert (noisy > LEVELS - 1e-3).all()
    assert 0 < mean_level(noisy) - mean_level(LEVELS) < 6.3


def test_noise_is_turned_down_only_where_it_would_bury_a_labelled_sound():
    features, frames = np.full((64, 8), -80.0), np.zeros((16, 2))
    features[8:16, 5], frames[2:4, 1] = -40, 1
    noise = np.full((64, 8), -50.0)
    assert burial_db({"features": features, "frames": frames}, noise) == 10
    assert burial_db({"features": features, "frames": frames}, noise - 15) == 0
    assert burial_db({"features": features, "frames": 0 * frames}, noise) == 0


@pytest.mark.parametrize("seed", range(10))
def test_padding_has_no_events_and_the_rest_keeps_its_own(data, seed):
    example = Windows(data, STRONG, 64, 4).cut(0, 0)
    padded = degrade.pad(example, np.random.default_rng(seed))
    silent = padded["features"][::4, 0] == degrade.SILENCE_DB
    assert silent.any()
    assert not padded["frames"][silent].any()
    np.testing.assert_array_equal(padded["frames"][~silent], example["frames"][~silent])
