import pytest

from sedflow.core.events import Event, Matching
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.models.auto_features import auto_features
from sedflow.models.compact import Compact


def manifest(lengths_s, duration_s=600, recordings=2, rate=22_050):
    listed = [Recording(STRONG, f"{n}", "", "", duration_s, rate, 1, 1) for n in range(recordings)]
    listed.append(Recording("test", "0", "", "", 1e6, 96_000, 1))
    events = {each.name: [Event(0, x, f"{x}") for x in lengths_s] for each in listed}
    return Manifest(listed, [], events | {"test/0": [Event(0, 0.001, "not for training")]})


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (manifest([0.7]), (0.01, 256, 1)),
        (manifest([0.05, 0.4, 0.5]), (0.01, 256, 1)),
        (manifest([0.4, 0.5, 4]), (0.01, 512, 1)),
        (manifest([0.03, 0.4, 120]), (0.005, 1024, 1)),
        (manifest([120]), (0.04, 1024, 1)),
        (manifest([0.3], duration_s=1, recordings=1200), (0.01, 128, 1)),
        (manifest([0.7], recordings=600), (0.01, 256, 16)),
    ],
)
def test_the_hop_the_window_and_the_steps_follow_the_training_data(data, expected):
    features = auto_features(data)
    model = Compact().adapted(features, data)
    usual = Compact().adapted(features, manifest([0.7]))
    assert features.sample_rate_hz == 22_050
    assert (features.hop_s, model.window_frames, model.epoch_steps / usual.epoch_steps) == expected


@pytest.mark.parametrize("rate", [250, 2000, 8000, 44_100, 96_000, 192_000, 384_000, 500_000])
@pytest.mark.parametrize("length_s", [0.005, 0.05, 1, 100])
def test_the_features_are_valid_at_any_rate(rate, length_s):
    features = auto_features(manifest([length_s], rate=rate))
    assert features.filters().any(axis=0).all()
    assert features.grid.hop_s <= 0.04


def test_what_the_user_sets_is_kept():
    data, model = (
        manifest([120]),
        Compact(window_frames=64, epoch_steps=7, present_weight=3, relative_levels=False),
    )
    assert model.adapted(auto_features(data), data) == model


def test_a_fine_collar_gets_fine_frames():
    assert auto_features(manifest([0.7]), Matching("onset", 0.01)).hop_s == 0.005


def test_no_labelled_band_is_lost_to_a_commoner_sample_rate():
    data = manifest([0.7], recordings=6, rate=16_000)
    for name, rate, events in (("bats", 96_000, [Event(0, 1, "bat")]), ("none", 192_000, [])):
        data.recordings.append(Recording(STRONG, name, "", "", 1, rate, 1, 1))
        data.events[f"strong/{name}"] = events
    assert auto_features(data).top_hz == 48_000
