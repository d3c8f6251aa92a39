"""The DCASE 2016 baseline: a Gaussian mixture for each class, and one for its absence."""

import warnings
from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.features.settings import Features
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.graph import Graph
from sedflow.training.settings import Cost, Fit, Fitted

MAX_MIXTURE_FRAMES = 200_000  # more than any class or its absence has in a TUT scene
MAX_SMOOTHING_FRAMES = 100_000
IMPOSSIBLE = -1e4  # the log density of a component that is not there


class Gmm(Fitted):
    kind: Literal["gmm"] = "gmm"
    components: PositiveInt = 16
    iterations: PositiveInt = 40
    smoothing_s: PositiveFloat = 1.0

    def adapted(self, features: Features, manifest: Manifest) -> Self:
        if features.grid.frames_in(self.smoothing_s) > MAX_SMOOTHING_FRAMES:
            longest_s = MAX_SMOOTHING_FRAMES * features.grid.hop_s
            raise ValueError(f"`smoothing_s` can be at most {longest_s:g} with these features")
        return self

    def cost(self, features: Features, manifest: Manifest) -> Cost:
        return Cost(minutes=len(manifest.classes) / 6)

    def fit(self, data: Data, seed: int) -> Fit:
        from scipy.special import expit

        scaling, classes = data.scaling(), data.manifest.classes
        ahead = max(1, data.store.grid.frames_in(self.smoothing_s))

        def scaled(features: np.ndarray) -> np.ndarray:
            return (features - scaling["mean"]) / scaling["deviation"]

        kernel = np.zeros((2 * data.width, len(classes), 2, self.components))
        bias = np.full((len(classes), 2, self.components), IMPOSSIBLE)
        bias[:, 0] *= 2  # a class with neither mixture stays off
        unfitted = bias[..., 0] + np.log(self.components)  # the density of a side with no mixture
        mixtures = {}
        for column, side, frames in _frames_by_side(data):
            mixtures[column, side] = mixture = self._mixture(scaled(frames), seed)
            weights, offsets = _log_densities(mixture)
            bias[column, side] = IMPOSSIBLE
            kernel[:, column, side, : len(offsets)] = weights
            bias[column, side, : len(offsets)] = offsets

        def scores(features: np.ndarray) -> np.ndarray:
            """By scikit-learn, for the export to be checked against."""
            densities = np.tile(unfitted, (len(features), 1, 1))
            for (column, side), mixture in mixtures.items():
                floor = IMPOSSIBLE if mixture.n_components < self.components else -np.inf
                densities[:, column, side] = mixture.score_samples(scaled(features)).clip(floor)
            ratios = densities[..., 0] - densities[..., 1]
            return expit([ratios[start : start + ahead].mean(0) for start in range(len(ratios))])

        graph = Graph.chain(
            ("Standardise", {}, scaling),
            ("MixtureRatio", {"frames": ahead}, {"kernel": kernel, "bias": bias}),
        )
        windowing = Windowing(window_frames=2048 + 2 * ahead, overlap_frames=2 * ahead)
        return Fit(graph, windowing, scores)

    def _mixture(self, frames: np.ndarray, seed: int) -> Any:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        mixture = GaussianMixture(
            min(self.components, len(frames)),
            covariance_type="diag",
            reg_covar=1e-3,
            max_iter=self.iterations,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return mixture.fit(frames)


def _frames_by_side(data: Data) -> Iterator[tuple[int, int, np.ndarray]]:
    """For each class, its own frames (side 0) and those known to lack it (side 1)."""
    classes = data.manifest.classes
    rolls = {
        name: data.store.grid.roll(data.manifest.events[name], classes, len(data.store[name]))
        for name in data.names(STRONG)
    }
    known = {name: data.certainty(name) == 1 for name in rolls}
    for column in range(len(classes)):
        present = {name: roll[:, column] for name, roll in rolls.items() if roll[:, column].any()}
        everywhere = {name: ~rolls[name][:, column] & known[name][:, column] for name in rolls}
        absent = {name: everywhere[name] for name in present}
        if not any(inactive.any() for inactive in absent.values()):
            absent = everywhere
        for side, masks in enumerate((present, absent)):
            count = sum(int(mask.sum()) for mask in masks.values())
            if count >= 2:
                step = 1 + count // MAX_MIXTURE_FRAMES
                taken = [data.store[name][mask][::step] for name, mask in masks.items()]
                yield column, side, np.concatenate(taken)


def _log_densities(mixture: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each component's weighted log density, as a linear function of a frame and its square."""
    means, precisions = mixture.means_, mixture.precisions_
    offsets = (np.log(precisions / (2 * np.pi)) - means**2 * precisions).sum(axis=1) / 2
    return np.hstack([means * precisions, -precisions / 2]).T, np.log(mixture.weights_) + offsets
