import pytest
from pydantic import TypeAdapter, ValidationError

from sedflow.features.settings import Features, MelFeatures


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"kind": "mel", "frame_s": 0.004, "hop_s": 0.002}, "empty; use fewer bands"),
        ({"kind": "mel", "min_hz": 9000}, "min_hz must be below"),
        ({"kind": "mel", "bands": 10**9}, "less than or equal to 512"),
        ({"kind": "htk", "cepstra": 30}, "26 bands cannot give 30 cepstra"),
        ({"kind": "htk", "hop_s": 0.1}, "would skip audio"),
        ({"kind": "htk", "frame_s": 40}, "640000 samples"),
        ({"kind": "htk", "frame_s": 1e308}, "less than or equal to 60"),
        ({"kind": "htk", "channels": ["left", "left"]}, "twice"),
        ({"kind": "energy", "sample_rate_hz": 44}, "greater than or equal to 100"),
        ({"kind": "sohn", "channels": ["left", "right"]}, "at most 1 item"),
    ],
)
def test_impossible_settings_are_refused(options, cause):
    with pytest.raises(ValidationError, match=cause):
        TypeAdapter(Features).validate_python({"sample_rate_hz": 16000} | options)


def test_a_limit_above_half_the_rate_is_half_the_rate():
    assert MelFeatures(sample_rate_hz=16000, max_hz=22050).top_hz == 8000
