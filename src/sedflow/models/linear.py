"""A logistic regression for each class: the head for a pretrained encoder's embeddings."""

import warnings
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from sedflow.core.known import MARKED_SHARE
from sedflow.datasets.manifest import STRONG, TAGGED, Manifest
from sedflow.features.settings import Features
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.graph import Graph
from sedflow.training.settings import Cost, Fit, Fitted

MAX_VALUES = 20_000_000  # in a class's sample of present frames, and in that of absent ones
CERTAIN_LOGIT = 10.0
UNKNOWN, ABSENT, PRESENT = -1, 0, 1


class LinearHead(Fitted):
    learns_from = (STRONG, TAGGED)

    kind: Literal["linear"] = "linear"
    penalty: PositiveFloat = 30.0  # on the squared weights, against the loss summed over seconds
    balance: float = Field(0.5, ge=0, le=1)  # at 1, presence weighs as much as absence in all
    margin_s: NonNegativeFloat | None = None  # frames this near to an event count as part of it

    def adapted(self, features: Features, manifest: Manifest) -> Self:
        """By default, a frame has an event that reaches the middle two thirds of what it hears."""
        margin_s = features.frame_s / 3 if self.margin_s is None else self.margin_s
        return self.model_copy(update={"margin_s": margin_s})

    def cost(self, features: Features, manifest: Manifest) -> Cost:
        return Cost(memory_mb=2000, minutes=len(manifest.classes) / 6)

    def fit(self, data: Data, seed: int) -> Fit:
        scaling, random = data.scaling(), np.random.default_rng(seed)
        fits = [self._regress(data, label, scaling, random) for label in data.manifest.classes]
        kernel, bias = (np.array(each).T for each in zip(*fits, strict=True))

        def scores(features: np.ndarray) -> np.ndarray:
            logits = (features - scaling["mean"]) / scaling["deviation"] @ kernel + bias
            return 0.5 + 0.5 * np.tanh(logits / 2)

        dense = ("Dense", {"activation": "sigmoid"}, {"kernel": kernel, "bias": bias})
        graph = Graph.chain(("Standardise", {}, scaling), dense)
        return Fit(graph, Windowing(window_frames=512), scores)

    def _regress(
        self, data: Data, label: str, scaling: dict[str, np.ndarray], random: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        """Return one class's weights and bias."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        targets = frame_targets(data, label, self.margin_s or 0)
        absent, present = (np.flatnonzero(targets == side) for side in (ABSENT, PRESENT))
        if not (len(present) and len(absent)):
            return np.zeros(data.width), CERTAIN_LOGIT if len(present) else -CERTAIN_LOGIT
        most, weights = MAX_VALUES // data.width, np.zeros(len(targets), np.float32)
        emphasis = (len(absent) / len(present)) ** self.balance
        for frames, weight in ((absent, 1), (present, emphasis)):
            sample = random.choice(frames, min(most, len(frames)), replace=False)
            weights[sample] = weight * data.store.grid.hop_s * len(frames) / len(sample)
        used = weights > 0
        features = _gather(data, used)
        features -= scaling["mean"]
        features /= scaling["deviation"]
        regression = LogisticRegression(C=1 / self.penalty, max_iter=300)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.fit(features, targets[used], weights[used])
        return regression.coef_[0], regression.intercept_[0]


def frame_targets(data: Data, label: str, margin_s: float) -> np.ndarray:
    """Say of each frame, with the recordings end to end, whether the class is present.

    A tag doesn't say when its sound occurs, so it counts only for a class without timed events.
    """
    events, grid = data.manifest.events, data.store.grid
    timed = any(event.label == label for name in data.names(STRONG) for event in events[name])
    # With no checked audio, frames without a mark are all that can stand for absence.
    least_certainty = 1 if data.manifest.scored(STRONG) else MARKED_SHARE / 2
    parts = []
    for recording in data.recordings:
        own = np.full(len(data.store[recording.name]), ABSENT, np.int8)
        if recording.part == TAGGED and label in data.manifest.tags[recording.name]:
            own[:] = UNKNOWN if timed else PRESENT
        if recording.name in data.manifest.known:
            certainty = data.certainty(recording.name)[:, data.manifest.classes.index(label)]
            own[certainty < least_certainty] = UNKNOWN
        for event in events.get(recording.name, []):
            if event.label == label:
                own[grid.span(event.onset - margin_s, event.offset + margin_s)] = PRESENT
        parts.append(own)
    return np.concatenate(parts)


def _gather(data: Data, used: np.ndarray) -> np.ndarray:
    """Copy the marked frames, of the recordings end to end, out of the store."""
    arrays = [data.store[recording.name] for recording in data.recordings]
    marks = np.split(used, np.cumsum([len(each) for each in arrays])[:-1])
    return np.concatenate([each[own] for each, own in zip(arrays, marks, strict=True)])
