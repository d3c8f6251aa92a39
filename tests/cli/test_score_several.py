"""`sedflow score` with durations, frame scores and several estimates."""

import json
from pathlib import Path

import numpy as np
import pytest
from sed_scores_eval import intersection_based, io
from sed_scores_eval.base_modules.scores import create_score_dataframe
from support.detectors import write_detector, write_tones
from support.folders import dogs, table

from sedflow.cli import main


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table(Path("true.tsv"), dogs(Path("audio"), 12))

    def run(*words):
        capsys.readouterr()
        assert main(["score", *words]) == 0
        text = capsys.readouterr().out
        return json.loads(text) if "--json" in words else text

    return run


def test_false_alarms_are_per_hour_of_the_audio_that_was_checked(score):
    table(Path("found.tsv"), [("0.wav", 0.1, 0.5, "dog"), ("1.wav", 0.7, 0.9, "dog")])
    assert score("true.tsv", "found.tsv", "--json")["false_alarms_per_hour"] is None
    scores = score("true.tsv", "found.tsv", "--json", "--audio", "audio")
    assert scores["per_class"]["dog"]["false_alarms_per_hour"] == pytest.approx(300)
    rows = [
        ("0.wav", 0, 1, "[checked]"),
        ("0.wav", 0.1, 0.5, "dog"),
        ("1.wav", 0.5, 1, "[checked]"),
    ]
    table(Path("part.tsv"), rows)
    scores = score("part.tsv", "found.tsv", "--json", "--audio", "audio")
    assert scores["false_alarms_per_hour"] == pytest.approx(2400)


def test_estimates_are_ranked_with_paired_differences(score):
    table(Path("half.tsv"), dogs(Path("audio"), 6))
    best, worse = score("true.tsv", "half.tsv", "true.tsv", "--json")["estimates"]
    assert (best["estimate"], best["intervals"]["event_f1"]) == ("true.tsv", [1, 1])
    behind = worse["minus_best"]["event_f1"]
    assert behind["low"] < behind["value"] == pytest.approx(-1 / 3)
    assert behind["high"] < 0
    assert "-0.333 [" in score("true.tsv", "half.tsv", "true.tsv")


def test_psds_of_frame_scores_is_that_of_sed_scores_eval(score):
    random, frames = np.random.default_rng(0), {}
    for name in map(str, range(12)):
        values = random.random((10, 1)) + 0.6 * np.isin(np.arange(10), [1, 2, 3, 4])[:, None]
        frames[name] = create_score_dataframe(values / 1.6, np.arange(11) / 10, ["dog"])
    io.write_sed_scores(frames, "scores")
    truth, durations = {name: [(0.1, 0.5, "dog")] for name in frames}, dict.fromkeys(frames, 1.0)
    settings = {"dtc_threshold": 0.7, "gtc_threshold": 0.7, "alpha_st": 1, "max_efpr": 100}
    expected = intersection_based.psds(frames, truth, durations, **settings)[0]
    assert 0 < expected == pytest.approx(score("true.tsv", "scores", "--json")["psds1"])


def test_it_reads_the_frame_scores_that_detect_saves(score):
    write_tones(Path("tones/x/a.wav"), [(1, 2, "low")], 3)
    table(Path("tones.tsv"), [("x/a.wav", 1, 2, "low")])
    assert main(["detect", str(write_detector(Path("detector"))), "tones", "--save-scores"]) == 0
    scores = score("tones.tsv", "scores", "--json")
    assert (scores["event_f1"], scores["psds1"], scores["false_alarms_per_hour"]) == (1, 1, 0)
