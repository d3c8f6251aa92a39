"""What training leaves of a network: a `.keras` file, what the export reads, and its probes."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import keras
from keras.src.utils.naming import reset_uids

from sedflow.training.probes import probe_windows, save_probes
from sedflow.training.task import Task


def save_network(task: Task, trained: keras.Model, path: Path) -> None:
    """`path` is that of the `.keras` file. The other files differ in their suffix."""
    with full_precision():
        reset_uids()  # so that the layers' names don't depend on what was built before
        network = task.network()
        network.set_weights(trained.get_weights())
        path.parent.mkdir(parents=True, exist_ok=True)
        task.save(network, path)
        if path.exists():
            _make_repeatable(path)
        save_probes(path, probe_windows(task.data, task.windowing), partial(task.scores, network))


def _make_repeatable(path: Path) -> None:
    """Remove dates and memory addresses, so that equal networks give equal `.keras` files."""
    with ZipFile(path) as saved:
        members = {name: saved.read(name) for name in saved.namelist()}
    members["metadata.json"] = json.dumps({"keras_version": keras.__version__}).encode()
    numbers: dict[bytes, int] = {}
    members["config.json"] = re.sub(
        rb'(?<="shared_object_id": )\d+',
        lambda address: b"%d" % numbers.setdefault(address[0], len(numbers) + 1),
        members["config.json"],
    )
    with ZipFile(path, "w") as saved:
        for name, content in members.items():
            saved.writestr(ZipInfo(name), content)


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
