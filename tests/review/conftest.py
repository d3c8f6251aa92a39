from pathlib import Path

import pytest
from support.detectors import write_detector, write_tones

# Synthetic tones. The detector accepts the loud ones, and nearly misses the faint one.
SCENE = [(1, 1.5, "low"), (3, 3.5, "high"), (5, 5.5, "low", 0.05), (7, 7.5, "low", 0.25)]


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_detector(Path("detector"))
    for name in ("x/a.wav", "y/=b.wav"):
        write_tones(Path("audio", name), SCENE, 9)
