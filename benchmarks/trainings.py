"""One training on random features, as a process of its own, since Keras starts only once.

`python -m benchmarks.trainings WHO KIND THREADS FOLDER` leaves the usual epoch's seconds in FOLDER.
The first epoch, which compiles, is not counted.
"""

import os
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.io.store import Store, write_store
from sedflow.models.baseline_crnn import BaselineCrnn
from sedflow.models.dense_crnn import DenseCrnn
from sedflow.models.mean_teacher import MeanTeacher
from sedflow.models.mlp import Mlp
from sedflow.models.rnn import Rnn
from sedflow.training.backend import start_keras
from sedflow.training.data import Data

GRID, FRAMES, CLASSES = TimeGrid(0.02), 628, [f"class {number}" for number in range(10)]
STEPS = 2  # in a mean teacher's epoch
MODELS = {
    "mlp": Mlp(epochs=4),
    "rnn": Rnn(epochs=4),
    "baseline": BaselineCrnn(epochs=3, epoch_steps=STEPS),
    "yao": DenseCrnn(epochs=3, epoch_steps=STEPS, checkpoints=1),
    "yao-frozen": DenseCrnn(cells=(128, 394), later_stage_epochs=3, epoch_steps=STEPS),
}


def random_data(folder: Path, width: int, parts: tuple[str, ...]) -> Data:
    """Clips of 628 frames. Each has six events, of lengths spread around a second."""
    random, manifest = np.random.default_rng(0), Manifest([], CLASSES, {})
    for number in range(120):
        part = parts[number % len(parts)]
        recording = Recording(part, f"{number}", "", "", FRAMES * GRID.hop_s, 16_000, 1, 1)
        manifest.recordings.append(recording)
        manifest.events[recording.name] = [
            Event(2.0 * n, 2 * n + min(2, random.lognormal(-0.2, 0.7)), str(random.choice(CLASSES)))
            for n in range(6)
        ]
    features = ((name, [random.normal(size=(FRAMES, width))]) for name in manifest.events)
    write_store(folder, features, GRID)
    return Data(manifest.recordings, manifest, Store(folder))


def ours(kind: str, threads: int, folder: Path) -> list[float]:
    start_keras(threads, gpu=False, mixed_precision=True)
    from sedflow.training.trainer import Trainer

    model = MODELS[kind]
    width = 128 if isinstance(model, MeanTeacher) else 108
    data = random_data(folder, width, model.learns_from)
    Trainer().train(model.task(data, 0), None, None, folder)
    return list(np.genfromtxt(folder / "curve.tsv", names=True)["seconds"])


def plain_keras(kind: str, threads: int, folder: Path) -> list[float]:
    """The same network, frames and steps, from arrays in memory. The RNN's events are padded."""
    os.environ.update(TF_NUM_INTRAOP_THREADS=str(threads), TF_NUM_INTEROP_THREADS=str(threads))
    import keras

    events = random_data(folder, 108, (STRONG,)).event_frames
    frames, labels = [each for each, _ in events], np.array([label for _, label in events])
    if kind == "mlp":
        inputs, labels = np.concatenate(frames), labels.repeat([len(each) for each in frames])
        layers, batch = [keras.layers.Dense(512, "tanh") for _ in range(3)], 256
    else:
        inputs = keras.utils.pad_sequences(frames, dtype="float32")
        layers = [keras.layers.SimpleRNN(54, "relu", return_sequences=n < 2) for n in range(3)]
        batch = round(16 * 100 / np.mean([len(each) for each in frames]))
    network = keras.Sequential([*layers, keras.layers.Dense(len(CLASSES), "softmax")])
    network.compile("adam", "sparse_categorical_crossentropy")
    ends = [time.perf_counter()]
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    network.fit(inputs, labels, batch, epochs=4, verbose=0, callbacks=[clock])
    return list(np.diff(ends))


def plain_torch(kind: str, threads: int, bfloat16: bool) -> list[float]:
    import torch

    from benchmarks import torch_networks

    torch.set_num_threads(threads)
    step = torch_networks.mean_teacher_step(getattr(torch_networks, kind)(), bfloat16)
    ends = [time.perf_counter()]
    for _ in range(3):
        step()
        ends.append(time.perf_counter())
    return list(np.diff(ends) * STEPS)


def main(who: str, kind: str, threads: int, folder: Path) -> None:
    if who == "sedflow":
        seconds = ours(kind, threads, folder)
    elif who == "keras":
        seconds = plain_keras(kind, threads, folder)
    else:
        seconds = plain_torch(kind, threads, bfloat16=who == "torch-bfloat16")
    (folder / "seconds").write_text(str(median(seconds[1:])))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
