"""The models that need no Keras: the DCASE 2016 mixtures, and the always-on floor."""

import warnings
from pathlib import Path

import numpy as np

from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.datasets.splits import Split
from sedflow.inference.windowing import Windowing
from sedflow.io.files import write_json
from sedflow.io.store import Store
from sedflow.training.data import Data
from sedflow.training.graph import Graph, Layer
from sedflow.training.settings import AlwaysOn, Gmm

MAX_MIXTURE_FRAMES = 200_000  # more than any class or its absence has in a TUT scene
IMPOSSIBLE = -1e4


def fit(
    model: Gmm | AlwaysOn,
    manifest: Path,
    stores: list[Path],
    splits: list[Split],
    seed: int,
    output: Path,
) -> None:
    dataset, store = Manifest.load(manifest), Store(*stores)
    for split in splits:
        data = Data(
            [each for each in split.allowed(dataset) if each.part == STRONG], dataset, store
        )
        data.require_events()
        scaling = data.scaling()
        last = _mixtures(model, data, scaling, seed) if isinstance(model, Gmm) else _constant(data)
        layers = [
            Layer("features", "InputLayer", [], {}, {}),
            Layer("scaled", "Standardise", ["features"], {}, scaling),
            last,
        ]
        Graph(layers, {"frames": last.name}).save(output / split.name / "network-1.npz")
        context = last.options.get("frames", 0)
        windowing = Windowing(window_frames=2048 + 2 * context, overlap_frames=2 * context)
        write_json(output / split.name / "windowing.json", windowing.model_dump())


def _mixtures(model: Gmm, data: Data, scaling: dict[str, np.ndarray], seed: int) -> Layer:
    """For each class, one mixture of its frames and one of the other frames of its recordings."""
    classes = data.manifest.classes
    rolls = {
        name: data.store.grid.roll(data.manifest.events[name], classes, len(data.store[name]))
        for name in data.names(STRONG)
    }
    kernel = np.zeros((2 * data.width, len(classes), 2, model.components))
    bias = np.full((len(classes), 2, model.components), IMPOSSIBLE)
    for column in range(len(classes)):
        present = {name: roll[:, column] for name, roll in rolls.items() if roll[:, column].any()}
        absent = {name: ~active for name, active in present.items()}
        if not any(inactive.any() for inactive in absent.values()):
            absent = {name: ~roll[:, column] for name, roll in rolls.items()}
        for side, masks in enumerate((present, absent)):
            count = sum(int(mask.sum()) for mask in masks.values())
            if count < 2:
                bias[column, side] *= 2 - side  # with neither, the class stays off
                continue
            step = 1 + count // MAX_MIXTURE_FRAMES
            frames = np.concatenate(
                [data.store[name][mask][::step] for name, mask in masks.items()]
            )
            weights, offsets = _log_densities(
                (frames - scaling["mean"]) / scaling["deviation"], model, seed
            )
            kernel[:, column, side, : len(offsets)] = weights
            bias[column, side, : len(offsets)] = offsets
    options = {"frames": max(1, data.store.grid.frames_in(model.smoothing_s))}
    return Layer("scores", "MixtureRatio", ["scaled"], options, {"kernel": kernel, "bias": bias})


def _log_densities(frames: np.ndarray, model: Gmm, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Fit a mixture. Each component's weighted log density is linear in a frame and its square."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(
        min(model.components, len(frames)),
        covariance_type="diag",
        reg_covar=1e-3,
        max_iter=model.iterations,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(frames)
    means, precisions = mixture.means_, mixture.precisions_
    offsets = (np.log(precisions / (2 * np.pi)) - means**2 * precisions).sum(axis=1) / 2
    return np.hstack([means * precisions, -precisions / 2]).T, np.log(mixture.weights_) + offsets


def _constant(data: Data) -> Layer:
    """Turn on as many of the commonest classes as give the best segment F1 in training."""
    classes = data.manifest.classes
    active, segments = np.zeros(len(classes)), 0
    for recording in data.recordings:
        count = int(np.ceil(recording.duration_s))
        widened = [
            event._replace(onset=np.floor(event.onset), offset=np.ceil(event.offset))
            for event in data.manifest.events[recording.name]
        ]
        active += TimeGrid(1.0).roll(widened, classes, count).sum(axis=0)
        segments += count
    order = np.argsort(-active, kind="stable")
    f1 = 2 * np.cumsum(active[order]) / (active.sum() + segments * np.arange(1, len(classes) + 1))
    bias = np.full(len(classes), -10.0)
    bias[order[: f1.argmax() + 1]] = 10.0
    weights = {"kernel": np.zeros((data.width, len(classes))), "bias": bias}
    return Layer("scores", "Dense", ["scaled"], {"activation": "sigmoid"}, weights)
