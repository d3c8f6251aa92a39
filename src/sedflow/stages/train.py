"""The training stage."""

import shutil
from pathlib import Path
from statistics import mean

from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.datasets.splits import Split
from sedflow.inference.loading import read_description
from sedflow.io.files import read_json
from sedflow.io.store import Store
from sedflow.models import Model
from sedflow.training.backend import start_keras
from sedflow.training.data import Data
from sedflow.training.graph import Graph
from sedflow.training.settings import Trained


def train(
    model: Model,
    manifest: Path,
    stores: list[Path],
    splits: list[Split],
    seed: int,
    previous: Path | None,
    start_from: tuple[Path, int] | None,
    epochs_from: list[Path],
    gpu: bool,
    threads: int,
    progress: Path,
    output: Path,
) -> None:
    """`previous` is the stage to build on; the folds in `epochs_from` set a refit's length.

    `start_from` is a detector, and the number of the member whose weights are taken.
    """
    assert isinstance(model, Trained)
    start_keras(threads, gpu, model.mixed_precision)
    from sedflow.training.trainer import Trainer

    dataset, store, trainer = Manifest.load(manifest), Store(*stores), Trainer(gpu)
    for split in splits:
        folder = progress / split.name
        if not (folder / "summary.json").exists():
            training, stopping = split.divide(dataset, seed)
            data = Data.of_parts(training, model.learns_from, dataset, store)
            held_out = Data(stopping, dataset, store)
            task = model.task(data, (seed * 1000 + (split.fold or 0)) % 2**32)
            if epochs_from:
                summaries = (path for job in epochs_from for path in job.glob("*/summary.json"))
                task.epochs = round(mean(read_json(path)["best_epoch"] for path in summaries))
                task.is_refit = True
            earlier = _last_network(previous / split.name) if previous else None
            task.start = _start(*start_from, split) if start_from else None
            own_fold = [each for each in dataset.scored(STRONG) if each.fold == split.fold]
            task.watched = Data(own_fold, dataset, store) if own_fold else None
            trainer.train(task, held_out if held_out.event_frames else None, earlier, folder)
        shutil.copytree(
            folder, output / split.name, ignore=shutil.ignore_patterns("checkpoint.npz", ".*")
        )


def _start(detector: Path, member: int, split: Split) -> tuple[Path, list[str]]:
    """The network that held out the same fold. Without one, the scored audio is new to them all."""
    description = read_description(detector)
    own = description.members[member].trained_without(split.fold)[0]
    return detector / own.file, description.classes


def _last_network(folder: Path) -> Graph:
    return Graph.load(folder / f"network-{len(list(folder.glob('network-*.npz')))}.npz")
