"""The stage that fits the models that need no Keras."""

from pathlib import Path

from sedflow.datasets.manifest import Manifest
from sedflow.datasets.splits import Split
from sedflow.io.files import write_json
from sedflow.io.store import Store
from sedflow.models import Model
from sedflow.training.data import Data
from sedflow.training.settings import Fitted


def fit(
    model: Model, manifest: Path, stores: list[Path], splits: list[Split], seed: int, output: Path
) -> None:
    assert isinstance(model, Fitted)
    dataset, store = Manifest.load(manifest), Store(*stores)
    for split in splits:
        data = Data.of_parts(split.allowed(dataset), model.learns_from, dataset, store)
        fitted, folder = model.fit(data, seed), output / split.name
        fitted.graph.save(folder / "network-1.npz")
        write_json(folder / "windowing.json", fitted.windowing.model_dump())
