"""Detectors made without training, whose answers can be worked out by hand."""

import hashlib
import json

import numpy as np
import soundfile

from sedflow.features.filters import slaney_corners
from sedflow.training.export import to_onnx
from sedflow.training.graph import Graph

PITCHES_HZ = {"high": 2500, "low": 400}
HOP_S = 0.02
FEATURES = {"kind": "mel", "sample_rate_hz": 16000, "bands": 20, "hop_s": HOP_S}
FRAME_RULE = {"kind": "frames", "classes": [{"median_frames": 3}] * 2}
SEGMENT_RULE = {
    "kind": "segments",
    "vad": {
        "curve": {"kind": "energy", "sample_rate_hz": 16000},
        "start_above": -5,
        "stop_below": -6,
    },
}


def network(*layers):
    """Each layer is (kind, options, weights), and reads the one before."""
    return to_onnx(Graph.chain(*layers))


def tone_network(level_db=30.0):
    """A class's score is the sigmoid of how far the band of its pitch is above `level_db`."""
    centres_hz = slaney_corners(FEATURES["bands"], 0, 8000)[1:-1]
    bands = [np.abs(centres_hz - pitch).argmin() for pitch in PITCHES_HZ.values()]
    weights = {"kernel": np.eye(len(centres_hz))[:, bands] / 4, "bias": np.full(2, -level_db / 4)}
    return network(("Dense", {"activation": "sigmoid"}, weights))


def write_detector(folder, networks=None, windowing=None, features=FEATURES, **changes):
    folder.mkdir(parents=True)
    entries = []
    for number, onnx in enumerate(networks or [tone_network()]):
        (folder / f"network{number}.onnx").write_bytes(onnx)
        entries.append(
            {
                "file": f"network{number}.onnx",
                "sha256": hashlib.sha256(onnx).hexdigest(),
                "windowing": windowing or {"window_frames": 100, "overlap_frames": 10},
            }
        )
    description = {
        "format_version": 1,
        "classes": list(PITCHES_HZ),
        "members": [{"features": features, "networks": entries}],
        "decoder": FRAME_RULE,
        "provenance": {},
    }
    (folder / "detector.json").write_text(json.dumps(description | changes))
    return folder


def write_tones(path, events, seconds, rate=16000, channels=1, subtype=None):
    """Synthetic tones over faint noise. An event is (onset, offset, label[, amplitude])."""
    time = np.arange(round(seconds * rate)) / rate
    audio = np.random.default_rng(0).normal(0, 0.001, len(time))
    for onset, offset, label, *amplitude in events:
        during = (time >= onset) & (time < offset)
        wave = np.sin(2 * np.pi * PITCHES_HZ[label] * time[during])
        audio[during] += (amplitude or [0.4])[0] * wave
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.tile(audio[:, None], channels), rate, subtype)
    return path


def assert_events(found, expected, within_s=HOP_S):
    assert [event[2] for event in found] == [event[2] for event in expected]
    times = ([event[:2] for event in events] for events in (found, expected))
    np.testing.assert_allclose(*times, rtol=0, atol=within_s + 1e-9)
