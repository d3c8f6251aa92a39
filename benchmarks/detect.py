"""`sedflow detect` as a whole process, on noise, with a DCASE 2020 baseline of random weights."""

import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from support.detectors import write_detector
from support.toy import untrained

from benchmarks.harness import ROOT, SEDFLOW, Row, Usage, time_command, write_noise
from sedflow.config.presets import presets
from sedflow.training.backend import start_keras
from sedflow.training.export import to_onnx
from sedflow.training.graph import Graph
from sedflow.training.mixed import MixedTask

CLASSES = 10
PEER = "librosa and PyTorch"


def write_baseline(folder: Path) -> Path:
    start_keras(threads=1, gpu=False, mixed_precision=False)
    system = presets().settings("systems", "dcase2020-crnn")
    frames, pooling = system.model.window_frames, system.model.pooling
    overlap = 2 * pooling * (frames // pooling // MixedTask.overlap_divisor)
    network = untrained(system.model, system.features.width, CLASSES)
    random = np.random.default_rng(0)
    for weight in network.trainable_weights:  # or every score is 0.5, and there are no events
        weight.assign_add(random.normal(0, 0.05, weight.shape))
    rule = {"median_frames": system.decoder.median_frames}
    return write_detector(
        folder,
        [to_onnx(Graph.of(network))],
        {"window_frames": frames, "overlap_frames": overlap, "pooling": pooling},
        system.features.model_dump(),
        classes=[f"class {number}" for number in range(CLASSES)],
        decoder={"kind": "frames", "classes": [rule] * CLASSES},
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        audio, table = Path(name, "noise.wav"), Path(name, "events.tsv")
        with ProcessPoolExecutor(1) as apart:  # TensorFlow would stay in this process for good
            detector = apart.submit(write_baseline, Path(name, "detector")).result()

        def ours(repeats: int = 1) -> Usage:
            return time_command([SEDFLOW, "detect", detector, audio, "-o", table], repeats)

        def peer(repeats: int) -> Usage:
            command = [sys.executable, "-m", "benchmarks.plain_detect", audio, table]
            return time_command(command, repeats, ROOT)

        for size, seconds, repeats in (("one 10 s file", 10, 3), ("one hour", 3600, 1)):
            write_noise(audio, seconds, 44_100, channels=2)
            yield Row.of(f"detect, {size}", PEER, ours(repeats), peer(repeats), target=3)

        write_noise(audio, 600, 16_000)
        short = ours()
        write_noise(audio, 36_000, 16_000)
        linear = short._replace(seconds=60 * short.seconds)
        yield Row.of("detect, 10 hours", "60 runs on 10 minutes", ours(), linear, 1, limit_mb=500)
