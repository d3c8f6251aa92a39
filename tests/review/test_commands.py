"""`sedflow review` and `sedflow calibrate`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from support.detectors import tone_network, write_detector, write_tones
from support.folders import table

from sedflow import Detector
from sedflow.cli import main
from sedflow.core.candidates import Candidates
from sedflow.core.events import Event
from sedflow.io.audio import Excerpt
from sedflow.reporting.media import Clip
from sedflow.review.picking import for_learning

pytestmark = pytest.mark.usefixtures("archive")


def review(folder, *words, status=0):
    assert main(["review", "detector", "audio", "-q", "-o", folder, *words]) == status
    return pd.read_csv(Path(folder, "verdicts.tsv"), sep="\t", dtype={"verdict": str})


def save(rows, path):
    rows.to_csv(path, sep="\t", index=False)


def test_it_leaves_a_clip_and_an_open_row_for_each_candidate():
    rows = review("round")
    assert list(rows) == ["filename", "onset", "offset", "event_label", "confidence", "verdict"]
    assert sorted(rows.onset.round()) == [1, 1, 3, 3, 5, 5, 7, 7]
    assert set(rows.filename) == {"x/a.wav", "y/=b.wav"}
    assert rows.verdict.isna().all()
    assert rows.confidence.min() < 0.5
    assert len(list(Path("round/clips").glob("*.wav"))) == 8


def test_repeating_the_command_keeps_the_verdicts(capsys):
    save(review("round").assign(verdict="yes"), "round/verdicts.tsv")
    assert set(review("round", status=1).verdict) == {"yes"}
    assert "never overwritten" in capsys.readouterr().err


def test_what_is_settled_is_not_asked_again_but_an_open_row_is():
    first = review("one").sort_values(["filename", "onset"])
    save(first.assign(verdict=["yes", "no", "unsure", None] + [None] * 4), "one/verdicts.tsv")
    table(Path("checked.tsv"), [("y/=b.wav", 0, 6, "[checked]")])
    second = review("two", "--known", "one", "--known", "checked.tsv")
    assert sorted(zip(second.filename, second.onset.round(), strict=True)) == [
        ("x/a.wav", 7),
        ("y/=b.wav", 7),
    ]


def test_its_clips_are_never_taken_for_recordings():
    assert set(review("audio/round").filename) == set(review("again").filename)


def test_picks_are_spread_over_classes_kinds_recordings_and_sounds():
    def some(label, confidences):
        return [Event(n, n + 0.5, label, each) for n, each in enumerate(confidences)]

    common = Candidates(some("owl", np.linspace(0.5, 1, 60)), some("owl", np.linspace(0, 0.4, 60)))
    found = {"busy": common, "calm": Candidates(some("owl", [0.52]) + some("rare", [0.9]), [])}
    picks = for_learning(found, 10, lambda item: np.array([float(item.event.onset == 1)]))
    assert len(set(picks)) == 10
    assert {each.reason for each in picks} == {"doubtful", "near miss", "confident"}
    assert {each.event.label for each in picks if each.filename == "calm"} == {"owl", "rare"}
    assert any(each.event.onset == 1 for each in picks)


@pytest.mark.parametrize(("rate", "pitch_hz"), [(250_000, 45_000), (48_000, 21_000)])
def test_ultrasound_is_slowed_down(rate, pitch_hz):
    audio = np.random.default_rng(0).normal(0, 0.001, rate)
    audio[: rate // 20] += 0.5 * np.sin(2 * np.pi * pitch_hz / rate * np.arange(rate // 20))
    soundfile.write("bat.wav", audio, rate)
    Path("clip.wav").write_bytes(Clip(Excerpt(Path("bat.wav"), 0, 0.2), rate).sound("WAV"))
    heard, played = soundfile.read("clip.wav")
    assert len(heard) / played == pytest.approx(2, abs=0.01)
    assert np.abs(np.fft.rfft(heard)).argmax() / 2 == pytest.approx(pitch_hz / 10, abs=5)


def calibrate(*words, status=0):
    assert main(["calibrate", "detector", *words, "--precision", "0.8", "-o", "new"]) == status


def test_calibration_gives_a_detector_with_thresholds_for_the_classes_it_can(capsys):
    amplitudes = np.geomspace(0.04, 0.4, 80)
    write_tones(Path("audio/c.wav"), [(n, n + 0.5, "low", a) for n, a in enumerate(amplitudes)], 80)
    rows = review("check", "--for", "calibration")
    save(rows.assign(verdict=np.where(rows.confidence > 0.7, "yes", "no")), "check/verdicts.tsv")
    calibrate("check/verdicts.tsv")
    assert "high: no threshold from 2 verdicts. It needs about" in capsys.readouterr().out
    threshold = Detector.load("new").description.thresholds["low"]
    assert 0.69 < threshold < 0.72
    old, new = Detector.load("detector"), Detector.load("new")
    assert new.detect("audio/c.wav") == old.detect("audio/c.wav", {"low": threshold})
    assert new.detect("audio/c.wav") != old.detect("audio/c.wav")
    calibrate("check/verdicts.tsv", status=1)


def test_verdicts_that_prove_nothing_or_are_no_fair_sample_give_no_detector(capsys):
    for purpose, cause in (("learning", "no fair sample"), ("calibration", "for no class")):
        save(review(purpose, "--for", purpose).assign(verdict="yes"), f"{purpose}/verdicts.tsv")
        calibrate(purpose, status=1)
        assert cause in capsys.readouterr().err
    Path("detector").rename("old")
    write_detector(Path("detector"), [tone_network(20)])
    calibrate("calibration", status=1)
    assert "another detector" in capsys.readouterr().err
    assert not Path("new").exists()


def thirty_right_verdicts(*further_rows):
    rows = [("x/a.wav", n, n + 0.5, "low", 0.9, "yes") for n in range(30)]
    return str(table(Path("verdicts.tsv"), [*rows, *further_rows], "confidence", "verdict"))


def test_right_detections_in_a_checked_span_stay_in_the_sample(capsys):
    calibrate(thirty_right_verdicts(("x/a.wav", 0, 20, "[checked]", "", "")))
    assert "Of 30 verdicts" in capsys.readouterr().out


def test_a_read_only_detector_can_be_calibrated():
    Path("detector").chmod(0o555)
    calibrate(thirty_right_verdicts())
    assert Path("new").stat().st_mode & 0o200  # root could have written there without it
