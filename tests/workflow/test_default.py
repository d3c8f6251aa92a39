"""The `default` system, trained briefly, on synthetic sets."""

import csv

import numpy as np
import pytest
import soundfile
import soxr
from support.study import Study

from sedflow import Detector
from sedflow.core.events import Event, Matching
from sedflow.io.files import read_json
from sedflow.labels.write import write_events
from sedflow.scoring.counts import score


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


def trained(make, tmp_path, model):
    """The folder of the results."""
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
            "systems": {"default": {"model": model}},
            "experiments": {
                "main": {"datasets": ["own"], "systems": ["default"], "folds_per_job": 2}
            },
        }
    )
    study.run()
    return tmp_path / "results" / "main"


def calls(random):
    """Rising and falling sweeps of a third of a second, over noise."""
    rate, seconds = 16_000, 8
    audio, events = random.normal(0, 0.01, rate * seconds), []
    times = np.arange(rate // 3) / rate
    for onset in np.cumsum(random.uniform(0.5, 1.2, 6)):
        label, start_hz, slope = [("up", 1000, 3000), ("down", 2000, -3000)][random.integers(2)]
        sweep = np.sin(2 * np.pi * (start_hz * times + slope * times**2 / 2))
        audio[round(onset * rate) :][: len(times)] += sweep * random.uniform(0.02, 0.1)
        events.append(Event(onset, onset + 1 / 3, label))
    return audio, rate, events


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    model = {"epochs": 4, "epoch_steps": 80, "window_frames": 128, "batch_frames": 1024}
    return Detector.load(
        trained(calls, tmp_path_factory.mktemp("calls"), model) / "detectors/default"
    )


def with_gaps(audio, rate):
    return audio * (np.arange(len(audio)) / rate % 1 < 0.96), rate


CHANGES = {
    "none": lambda audio, rate: (audio, rate),
    "gaps": with_gaps,
    "padding": lambda audio, rate: (np.pad(audio, (0, 3 * rate)), rate),
    "half the rate": lambda audio, rate: (soxr.resample(audio, rate, rate // 2), rate // 2),
    "40 dB quieter": lambda audio, rate: (audio / 100, rate),
    "opposite polarity": lambda audio, rate: (np.c_[audio, -audio], rate),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_finds_calls_to_within_40_ms_in_another_days_audio(detector, change):
    reference, found = {}, {}
    for seed in range(10):
        audio, rate, reference[seed] = calls(np.random.default_rng(100 + seed))
        audio, rate = CHANGES[change](audio, rate)
        found[seed] = detector.detect(audio, sample_rate_hz=rate)
    assert score(reference, found, None, Matching("collar", 0.04)).value("event_f1") > 0.85


def test_it_says_when_audio_is_far_outside_its_training(detector, caplog):
    audio, rate, _ = calls(np.random.default_rng(100))
    detector.unfamiliar.clear()
    detector.detect(audio / 2, sample_rate_hz=rate)
    assert not caplog.text
    detector.detect(audio / 1000, sample_rate_hz=rate)
    detector.detect(np.cumsum(audio) / 100, sample_rate_hz=rate)
    assert "dB quieter" in caplog.text
    assert "more in its low frequencies" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(("make", "hop_s"), [(chirps, 0.005), (hums, 0.04)])
def test_it_adapts_to_very_short_and_very_long_events(make, hop_s, tmp_path):
    results = trained(make, tmp_path, {"epochs": 5, "epoch_steps": 100})
    detector = read_json(results / "detectors" / "default" / "detector.json")
    assert detector["members"][0]["features"]["hop_s"] == hop_s
    with (results / "scores.tsv").open() as file:
        (scores,) = csv.DictReader(file, delimiter="\t")
    assert float(scores["event_f1"]) > 0.8
