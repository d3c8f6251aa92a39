import pytest
from support.folders import record
from support.stamps import audiomoth, bwf, guano

from sedflow.core.clock import Clock, read_pattern, read_zone
from sedflow.io.sources import describe


def text(time):
    return time and time.isoformat()


@pytest.mark.parametrize(
    ("stamp", "written", "start"),
    [
        (audiomoth, "23:59:30 04/03/2026 (UTC)", "2026-03-04T23:59:30+00:00"),
        (audiomoth, "05:00:00 04/03/2026 (UTC-3:30)", "2026-03-04T05:00:00-03:30"),
        (audiomoth, "05:00:00 04/03/2026 (UTC+10)", "2026-03-04T05:00:00+10:00"),
        (audiomoth, "05:00:00 04/03/2026", "2026-03-04T05:00:00"),
        (guano, "2026-03-04T05:00:00.250-07:00", "2026-03-04T05:00:00.250000-07:00"),
        (guano, "2026-03-04 05:00:00", "2026-03-04T05:00:00"),
        (guano, "2026-03-04T05:00:00Z", "2026-03-04T05:00:00+00:00"),
        (bwf, "2026:03:0405-00-00", "2026-03-04T05:00:00"),
        (bwf, "0000-00-0000:00:00", None),
    ],
)
def test_a_start_is_read_from_metadata(stamp, written, start, tmp_path):
    source = describe(stamp(record(tmp_path / "a.wav"), written))
    assert (text(source.start), source.duration_s) == (start, 1)


def test_a_recording_that_lost_power_keeps_its_start(tmp_path):
    path = audiomoth(record(tmp_path / "a.wav"), "05:00:00 04/03/2026 (UTC)")
    path.write_bytes(path.read_bytes()[:5000])
    assert text(describe(path).start) == "2026-03-04T05:00:00+00:00"


@pytest.mark.parametrize(
    ("name", "pattern", "zone", "start"),
    [
        ("site/20260304_050000.WAV", None, None, "2026-03-04T05:00:00"),
        ("SMU01234_20260304_050000.wav", None, "UTC-5", "2026-03-04T05:00:00-05:00"),
        ("SM3__0+1__20260304$050000.wav", None, None, "2026-03-04T05:00:00"),
        ("20260304_050000/a.wav", None, None, None),
        ("04032026_050000.wav", None, None, None),
        ("04-03-2026_0500.wav", None, None, None),
        ("a/04-03-2026/0500.wav", "%d-%m-%Y/%H%M", None, "2026-03-04T05:00:00"),
        ("20260704_120000.wav", None, "Europe/London", "2026-07-04T12:00:00+01:00"),
        ("20261025_013000.wav", None, "Europe/London", None),  # this hour comes twice
        ("20260329_013000.wav", None, "Europe/London", None),  # and this one never
    ],
)
def test_a_start_is_read_from_a_name_and_never_guessed(name, pattern, zone, start):
    assert text(Clock(pattern, zone).start(name, None)) == start


def test_an_incomplete_pattern_or_an_unknown_zone_is_refused():
    for pattern in ("%H%M%S", "%Y%m%d", "%Y%m%d_%H%Q", "%Y%m%d_%H%H"):
        with pytest.raises(ValueError, match="date and the hour"):
            read_pattern(pattern)
    with pytest.raises(ValueError, match="Europe/London"):
        read_zone("London")
