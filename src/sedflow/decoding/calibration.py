"""From an event's mean score to the chance that it is right (Platt scaling)."""

from typing import Self

import numpy as np
from pydantic import PositiveFloat

from sedflow.core.settings import Settings

LEAST_SLOPE = 0.25  # so that the order of the events survives rounding
PRIOR_DEVIATIONS = (1.0, 2.0, 1.0)  # of the slope, the shared intercept and each class's own


class Calibration(Settings):
    """A line in log-odds. The classes share its slope."""

    slope: PositiveFloat
    intercepts: list[float]

    def probabilities(self, scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return _sigmoid(self.slope * _log_odds(scores) + np.take(self.intercepts, classes))

    @classmethod
    def fit(cls, scores: np.ndarray, classes: np.ndarray, right: np.ndarray, count: int) -> Self:
        """With few events, a class stays near the others, and all stay near their scores."""
        from scipy.optimize import minimize  # detection needs no SciPy

        inputs, prior = _log_odds(scores), np.append(1.0, np.zeros(1 + count))
        precisions = np.repeat(PRIOR_DEVIATIONS, [1, 1, count]) ** -2.0

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds = weights[0] * inputs + weights[1] + weights[2 + classes]
            errors, pull = _sigmoid(odds) - right, precisions * (weights - prior)
            value = (np.logaddexp(0, odds) - right * odds).sum() + pull @ (weights - prior) / 2
            slopes = [errors @ inputs, errors.sum(), *np.bincount(classes, errors, count)]
            return value, slopes + pull

        bounds = [(LEAST_SLOPE, None), *[(None, None)] * (1 + count)]
        slope, shared, *own = minimize(loss, prior, jac=True, bounds=bounds).x.tolist()
        return cls(slope=round(slope, 4), intercepts=[round(shared + each, 4) for each in own])


def _log_odds(scores: np.ndarray) -> np.ndarray:
    scores = np.clip(scores, 1e-6, 1 - 1e-6)
    return np.log(scores / (1 - scores))


def _sigmoid(odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -odds))
