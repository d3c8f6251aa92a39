"""What training leaves of a network: a `.keras` file, what the export reads, and its probes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import keras

from sedflow.training.probes import probe_windows, save_probes
from sedflow.training.task import Task


def save_network(task: Task, trained: keras.Model, path: Path) -> None:
    """`path` is that of the `.keras` file. The other files differ in their suffix."""
    with full_precision():
        network = task.network()
        network.set_weights(trained.get_weights())
        path.parent.mkdir(parents=True, exist_ok=True)
        task.save(network, path)
        save_probes(path, probe_windows(task.data, task.windowing), partial(task.scores, network))


@contextmanager
def full_precision() -> Iterator[None]:
    """Networks built and run here use float32 on the CPU. A GPU would round their products."""
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")
    try:
        with keras.device("cpu:0"):
            yield
    finally:
        keras.config.set_dtype_policy(policy)
