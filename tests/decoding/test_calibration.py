import numpy as np
import pytest

from sedflow.core.events import Matching
from sedflow.decoding.calibration import Calibration
from sedflow.decoding.matching import are_right


def test_it_recovers_each_classes_true_chance():
    random = np.random.default_rng(0)
    scores, classes = random.uniform(0.05, 0.99, 20_000), random.integers(2, size=20_000)
    chances = 1 / (1 + ((1 - scores) / scores) ** 2 * np.exp(np.where(classes, 2, -1)))
    fitted = Calibration.fit(scores, classes, random.random(20_000) < chances, 2)
    assert fitted.probabilities(scores, classes) == pytest.approx(chances, abs=0.03)


def test_without_events_a_confidence_stays_the_score():
    fitted = Calibration.fit(np.zeros(0), np.zeros(0, int), np.zeros(0), 2)
    assert fitted.probabilities(np.array([0.2, 0.9]), np.arange(2)) == pytest.approx([0.2, 0.9])


def test_only_the_first_detection_of_an_event_is_right():
    true, detected = np.array([[1.0, 3.0]]), np.array([[2.5, 3.0], [5.0, 6.0], [1.0, 2.0]])
    assert are_right(true, detected, Matching("overlap")).tolist() == [True, False, False]
