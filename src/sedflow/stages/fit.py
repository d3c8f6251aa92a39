"""The stage that fits the models that need no Keras."""

from pathlib import Path

from sedflow.datasets.manifest import Manifest
from sedflow.datasets.splits import Split
from sedflow.io.files import write_json
from sedflow.io.store import Store
from sedflow.models import Model
from sedflow.training.data import Data
from sedflow.training.probes import probe_windows, save_probes
from sedflow.training.settings import Fit, Fitted


def fit(
    model: Model, manifest: Path, stores: list[Path], splits: list[Split], seed: int, output: Path
) -> None:
    assert isinstance(model, Fitted)
    dataset, store = Manifest.load(manifest), Store(*stores)
    for split in splits:
        data = Data.of_parts(split.allowed(dataset), model.learns_from, dataset, store)
        _save(model.fit(data, seed % 2**32), data, output / split.name / "network-1.npz")


def _save(fitted: Fit, data: Data, path: Path) -> None:
    fitted.graph.save(path)
    windows = probe_windows(data, fitted.windowing)
    save_probes(path, windows, lambda window: {"frames": fitted.scores(window)})
    write_json(path.with_name("windowing.json"), fitted.windowing.model_dump())
