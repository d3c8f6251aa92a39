"""The `default` system, trained briefly, on synthetic sets at both ends of what users bring."""

import csv

import numpy as np
import pytest
import soundfile
from support.study import Study

from sedflow.core.events import Event
from sedflow.io.files import read_json
from sedflow.labels.write import write_events


def chirps(random):
    """50 ms sweeps around 10 kHz, up or down, in a very quiet recording."""
    rate, seconds = 44_100, 20
    audio, events = random.normal(0, 1e-4, rate * seconds), []
    times = np.arange(round(0.05 * rate)) / rate
    for onset in np.cumsum(random.uniform(0.15, 0.9, 20)):
        label, slope = [("up", 3e4), ("down", -3e4)][random.integers(2)]
        start_hz = random.uniform(9500, 10500) - slope * 0.025
        sweep = np.sin(2 * np.pi * (start_hz * times + slope * times**2 / 2))
        audio[round(onset * rate) :][: len(times)] += sweep * random.uniform(0.5e-4, 3e-4)
        events.append(Event(onset, onset + 0.05, label))
    return audio, rate, events


def hums(random):
    """Two machines that each run for one to three minutes, often together."""
    rate, seconds = 8000, 300
    audio, events = random.normal(0, 0.01, rate * seconds), []
    for label, pitch_hz in (("pump", 100), ("fan", 170)):
        onset, length = random.uniform(5, 110), random.uniform(60, 180)
        phase = 2 * np.pi * pitch_hz * random.uniform(0.95, 1.05) * np.arange(length * rate) / rate
        hum = sum(np.sin(harmonic * phase) / harmonic for harmonic in (1, 2, 3))
        audio[round(onset * rate) :][: len(hum)] += hum * random.uniform(0.004, 0.015)
        events.append(Event(onset, onset + length, label))
    return audio, rate, events


@pytest.mark.slow
@pytest.mark.parametrize(("make", "hop_s"), [(chirps, 0.005), (hums, 0.02)])
def test_it_adapts_to_very_short_and_very_long_events(make, hop_s, tmp_path):
    random = np.random.default_rng(0)
    for part, count in (("train", 16), ("test", 10)):
        (tmp_path / part).mkdir()
        table = {}
        for name in (f"{number}.wav" for number in range(count)):
            audio, rate, table[name] = make(random)
            soundfile.write(tmp_path / part / name, audio, rate, "PCM_24")
        write_events(table, tmp_path / f"{part}.tsv", "dcase")
    files = {
        "audio": "train",
        "labels": "train.tsv",
        "test_audio": "test",
        "test_labels": "test.tsv",
    }
    study = Study(tmp_path)
    study.write_config(
        {
            "datasets": {"own": {"kind": "folder", "folds": 2, "shards": 1, **files}},
            "systems": {"default": {"model": {"epochs": 5, "epoch_steps": 100}}},
            "experiments": {"main": {"datasets": ["own"], "systems": ["default"]}},
        }
    )
    study.run()

    results = tmp_path / "results" / "main"
    detector = read_json(results / "detectors" / "default" / "detector.json")
    assert detector["members"][0]["features"]["hop_s"] == hop_s
    with (results / "scores.tsv").open() as file:
        (scores,) = csv.DictReader(file, delimiter="\t")
    assert float(scores["event_f1"]) > 0.8
