"""Settings that are wrong only for the data at hand are refused when the jobs are planned."""

import pytest
from support.study import Study

from sedflow.core.errors import UserError

PLAIN = {"extends": "default", "features": "mono-mfcc", "model": {"augment": False}}


def study_of(folder, system):
    return Study.of_tones(folder, systems={"x": system}, experiments={"main": {"systems": ["x"]}})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"decoder": {"median_frames": {"low": 3, "hihg": 3}}}, "names low, hihg.*: high, low"),
        ({"model": {"smoothing_s": 1e5}}, "`smoothing_s` can be at most 2000"),
    ],
)
def test_a_setting_that_does_not_suit_the_data(tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        study_of(tmp_path, {"extends": "gmm", **change}).plan()


def test_without_augmentation_only_unlabelled_audio_needs_decibels(tmp_path):
    study = study_of(tmp_path, PLAIN)
    assert "train" in {job.stage for job in study.plan()}
    (tmp_path / "spare").mkdir()
    study.add_recording("spare", "spare.wav")
    study.configure(datasets={"tones": {"unlabelled": "spare"}})
    with pytest.raises(UserError, match="System x can't train on dataset tones: the mean teacher"):
        study.plan()
