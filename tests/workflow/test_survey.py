"""From a few labels to counts: training, a round of review, calibration and an archive.

The audio is synthetic, and the test plays the reviewer from the true events.
"""

import contextlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from support.folders import table
from support.stamps import audiomoth
from support.study import Study

from sedflow import Detector
from sedflow.cli import main
from sedflow.core.errors import UserError

RATE, SECONDS = 8000, 30
SWEEPS_HZ = {"down": (2000, -2400), "up": (800, 2400)}
# Each recording, with the classes that call in it every two seconds from 0.5 s on.
RECORDINGS = {
    "marsh/20260501_235945.WAV": ["up", "down"],
    "marsh/20260502_030000.WAV": [],
    "marsh/20260503_050000.WAV": ["up"],
    "wood/SMU01_20260501_055950.wav": ["down"],
    "wood/SMU01_20260502_060000.wav": ["down", "up"],
}
SHORT = {"epochs": 4, "epoch_steps": 60, "window_frames": 128, "batch_frames": 1024}


def record(path, classes):
    random = np.random.default_rng(list(path.name.encode()))
    audio, times, events = random.normal(0, 0.01, RATE * SECONDS), np.arange(RATE // 2) / RATE, []
    for number, onset in enumerate(np.arange(0.5, SECONDS - 1, 2) if classes else []):
        start_hz, slope = SWEEPS_HZ[label := classes[number % len(classes)]]
        sweep = np.sin(2 * np.pi * (start_hz * times + slope * times**2 / 2))
        audio[round(onset * RATE) :][: len(times)] += sweep * random.uniform(0.04, 0.1)
        events.append((onset, onset + 0.5, label))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, RATE)
    return events


def judge(folder, truth):
    rows = pd.read_csv(f"{folder}/verdicts.tsv", sep="\t")
    rows["verdict"] = [
        "yes"
        if any(a < r.offset and r.onset < b and c == r.event_label for a, b, c in own)
        else "no"
        for r in rows.itertuples()
        for own in [truth[r.filename]]
    ]
    rows.to_csv(f"{folder}/verdicts.tsv", sep="\t", index=False)


def start(name, *words):
    assert main(["init", name, "--audio", "audio", "--folds", "2", *words]) == 0
    study = Study(Path(name).resolve())
    study.configure(
        datasets={"recordings": {"shards": 1}},
        systems={"default": {"model": SHORT}},
        experiments={"main": {"folds_per_job": 2}},
    )
    study.run()
    return study


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("survey")):
        truth = {name: record(Path("audio", name), calls) for name, calls in RECORDINGS.items()}
        audiomoth(Path("audio/marsh/20260501_235945.WAV"), "23:59:45 01/05/2026 (UTC+1)")
        first, *_, last = RECORDINGS
        rows = [(name, *event) for name in (first, last) for event in truth[name] if event[0] < 24]
        del rows[2]  # the labeller misses the call at 4.5 s
        table(Path("labels.tsv"), [*rows, (first, 0, 24, "[checked]"), (last, 0, 24, "[checked]")])
        start("one", "--labels", "labels.tsv")
        detector = "one/results/main/detectors/default"
        assert main(["review", detector, "audio", "-o", "round", "--known", "labels.tsv"]) == 0
        judge("round", truth)
        more = ["--labels", "labels.tsv", "--labels", "round/verdicts.tsv"]
        study = start("two", *more, "--start-from", detector)
        detector = "two/results/main/detectors/default"
        assert main(["review", detector, "audio", "-o", "check", "--for", "calibration"]) == 0
        judge("check", truth)
        assert main(["calibrate", detector, "check", "--precision", "0.7", "-o", "two/final"]) == 0
        season = {"detector": "final", "audio": "../audio", "timezone": "UTC+1", "shards": 2}
        study.configure(archives={"season": season})
        study.run("season")
        yield study


def read(study, name):
    return pd.read_csv(study.folder / "results" / name, sep="\t")


def test_the_counts_are_those_of_the_calls_that_were_made(survey):
    counts = read(survey, "season/counts.tsv")
    hours = counts.pivot(index=["site", "date", "hour", "seconds_recorded"], columns="class")
    assert dict(zip(hours.index, hours.events[["down", "up"]].values.tolist(), strict=True)) == {
        ("marsh", "2026-05-01", 23, 15): [4, 4],
        ("marsh", "2026-05-02", 0, 15): [3, 4],
        ("marsh", "2026-05-02", 3, 30): [0, 0],
        ("marsh", "2026-05-03", 5, 30): [0, 15],
        ("wood", "2026-05-01", 5, 10): [5, 0],
        ("wood", "2026-05-01", 6, 20): [10, 0],
        ("wood", "2026-05-02", 6, 30): [8, 7],
    }
    assert counts.seconds_of_sound.sum() == pytest.approx(30, rel=0.15)
    assert read(survey, "season/recordings.tsv").start[0] == "2026-05-01T23:59:45+01:00"


def test_the_archives_page_has_charts_and_examples(survey, browser):
    browser.get((survey.folder / "results/season/report.html").as_uri())
    assert browser.get_log("browser") == []
    assert len(browser.find_elements("class name", "activity")) == 4
    assert len(browser.find_elements("tag name", "audio")) == 6


def test_the_new_detector_stands_beside_the_previous_one_on_the_same_audio(survey):
    scores = read(survey, "main/scores.tsv").set_index("system")
    earlier = read(Study(survey.folder.with_name("one")), "main/scores.tsv").set_index("system")
    assert scores.event_f1["previous"] == pytest.approx(earlier.event_f1["default"])
    assert scores.recordings["previous"] == scores.recordings["default"]
    assert scores.event_f1["default"] > 0.85


def test_a_continued_training_is_good_from_its_first_epoch(survey):
    curves = survey.folder.glob("results/cache/train/*/fold*/curve.tsv")
    assert min(pd.read_csv(each, sep="\t").held_out_f1[0] for each in curves) > 0.6


def test_the_missed_label_is_listed(survey):
    missed = read(survey, "main/possibly-missed.tsv")
    assert missed.onset.round(0).tolist() in ([4], [5])
    assert "Possible missed labels" in (survey.folder / "results/main/report.html").read_text()


def test_the_detector_says_how_it_scored_and_a_table_gives_each_threshold(survey):
    folder = survey.folder / "results/main/detectors/default"
    (scores,) = json.loads((folder / "scores.json").read_text())["scores"]
    assert (scores["scored_on"], scores["minutes"], scores["events"]) == (
        "cross-validated",
        0.8,
        23,
    )
    assert Detector.load(folder).description.decoder.calibration
    for _, rows in read(survey, "main/thresholds.tsv").groupby(["system", "class"]):
        assert rows.recall.is_monotonic_decreasing
        assert rows.recall.max() > 0.8


def test_a_detector_is_not_scored_on_audio_that_it_has_seen(tmp_path):
    study = Study.of_tones(tmp_path)
    study.make()
    swapped = {
        "audio": "test",
        "labels": "test.tsv",
        "test_audio": "train",
        "test_labels": "train.tsv",
    }
    (tmp_path / "results/main/detectors/gmm").rename(tmp_path / "old")
    rows = {"detectors": {"old": "old"}, "estimates": {"oracle": "test.tsv"}, "seeds": [0, 1]}
    study.configure(experiments={"main": rows})
    study.make()
    scores = read(study, "main/seeds.tsv").set_index(["system", "seed"]).segment_f1
    assert scores.index.tolist() == [("gmm", 0), ("gmm", 1), ("old", 0), ("oracle", 0)]
    assert (scores["old", 0], scores["oracle", 0]) == (scores["gmm", 0], 1)
    study.configure(
        datasets={"tones": swapped}, experiments={"main": {"estimates": {"oracle": "train.tsv"}}}
    )
    with pytest.raises((UserError, SystemExit), match="was trained on"):
        study.make()


def test_partial_labels_alone_give_a_detector_and_no_score(tmp_path):
    study = Study.of_tones(tmp_path)
    only = {"labels": None, "test_audio": None, "test_labels": None, "partial": "train.tsv"}
    study.configure(datasets={"tones": only})
    study.make()
    assert read(study, "main/scores.tsv").empty
    assert "[checked]" in (tmp_path / "results/main/summary.txt").read_text()
    found = Detector.load(tmp_path / "results/main/detectors/gmm").detect(
        tmp_path / "test/test0.wav"
    )
    assert {event.label for event in found} == {"low", "high"}
