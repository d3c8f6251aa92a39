"""`python -m benchmarks.against_birdnet BIRDNET DETECTOR...` times an hour of 48 kHz noise.

Each detector runs as a whole `sedflow detect` process, on one core and on two. BirdNET gets
one core, and only its network is timed: no start-up, reading or writing.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.accuracy.__main__ import show
from benchmarks.harness import SEDFLOW, time_call, time_command, write_noise
from sedflow.features.runtimes import parse_model

SECONDS, RATE, BIRDNET_WINDOW_S = 3600, 48_000, 3


def birdnet_seconds(path: Path) -> float:
    model = parse_model(path.read_bytes())
    model.choose_output(next(iter(model.outputs)))
    window = np.random.default_rng(0).normal(0, 0.1, (1, BIRDNET_WINDOW_S * RATE)).astype("f4")
    model.run(window)
    windows = range(SECONDS // BIRDNET_WINDOW_S)
    return time_call(lambda: [model.run(window) for _ in windows], repeats=1).seconds


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.against_birdnet", description=__doc__)
    parser.add_argument("birdnet", type=Path, help="the TFLite file of BirdNET 2.4")
    parser.add_argument("detectors", type=Path, nargs="+")
    given = parser.parse_args()
    show("Detector", "One core, s", "Times as fast as BirdNET", "Two cores, s", "MB")
    show("---", *["--:"] * 4)
    peer_s = birdnet_seconds(given.birdnet)
    show("BirdNET's network", f"{peer_s:.1f}", 1, "", "")
    with tempfile.TemporaryDirectory() as folder:
        audio = write_noise(Path(folder, "noise.wav"), SECONDS, RATE)
        for detector in given.detectors:
            command = [SEDFLOW, "detect", detector, audio, "-o", Path(folder, "events.tsv")]
            one, two = (time_command([*command, "--cores", cores], 2) for cores in "12")
            figures = (one.seconds, peer_s / one.seconds, two.seconds)
            show(detector, *(f"{each:.1f}" for each in figures), f"{two.peak_mb:.0f}")


if __name__ == "__main__":
    main()
