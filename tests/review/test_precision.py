import numpy as np
import pytest
from scipy.stats import binom, binomtest

from sedflow.core.candidates import Candidates
from sedflow.core.events import Event
from sedflow.review.binomial import fewest_hits, interval
from sedflow.review.picking import for_calibration
from sedflow.review.precision import RISK, fewest_verdicts, lowest_threshold, verdicts_needed

CHANCES = {
    "calibrated": lambda confidence: confidence,
    "overconfident": lambda confidence: confidence**3,
    "steep": lambda confidence: 0.99 / (1 + np.exp(25 * (0.6 - confidence))),
    "always just short": lambda confidence: np.full_like(confidence, 0.89),
}


@pytest.mark.parametrize("count", [100, 400])
@pytest.mark.parametrize("detector", CHANCES)
def test_the_promised_precision_is_reached_as_often_as_stated(detector, count):
    """The sample is the one that `review` draws, and the promise is about the whole archive."""
    random, broken, promised, trials = np.random.default_rng(0), 0, 0, 600
    archive = random.beta(2, 0.7, 5000).round(4)
    found = Candidates([Event(0, 1, "owl", each) for each in archive.tolist()], [])
    sample = np.array([item.event.confidence for item in for_calibration({"a": found}, count)])
    chance = CHANCES[detector]
    for _ in range(trials):
        if finding := lowest_threshold(sample, random.random(count) < chance(sample), 0.9):
            promised += 1
            broken += chance(archive[archive >= finding.threshold]).mean() < 0.9
    assert broken <= RISK * trials
    if (detector, count) == ("steep", 400):  # never promising anything would pass the above
        assert promised > 0.8 * trials


def test_the_interval_is_scipys_exact_one():
    confidences, right = np.linspace(1, 0, 200), np.arange(200) < 150
    right[140] = False
    finding = lowest_threshold(confidences, right, 0.9)
    exact = binomtest(149, 150).proportion_ci(0.95)
    assert finding.verdicts == 150
    assert finding.threshold == confidences[finding.verdicts - 1]
    assert (finding.low, finding.high) == pytest.approx((exact.low, exact.high))


def test_it_says_how_many_more_verdicts_would_do():
    assert fewest_verdicts(0.9) == 42  # 0.9 ** 42 is the first power under 0.05 / 4
    confidences = np.linspace(1, 0.5, 42)
    assert lowest_threshold(confidences[:30], np.ones(30), 0.9) is None
    assert verdicts_needed(confidences[:30], np.ones(30), 0.9) in (12, 13)
    assert lowest_threshold(confidences, np.ones(42), 0.9).threshold == 0.5
    assert verdicts_needed(confidences, np.arange(42) % 2, 0.9) is None


@pytest.mark.parametrize("chance", [0.01, 0.5, 0.9, 0.999])
def test_the_fewest_hits_are_those_of_scipys_tail(chance):
    trials = np.arange(30_001)
    fewest = fewest_hits(30_000, chance, 0.0125)
    assert (binom.sf(fewest - 1, trials, chance) <= 0.0125).all()
    assert (binom.sf(fewest - 2, trials, chance) > 0.0125).all()


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (1, 1), (42, 42), (3, 10), (9_500, 10_000)])
def test_intervals_at_the_edges_and_of_large_samples(hits, trials):
    exact = binomtest(hits, trials).proportion_ci(0.95)
    assert interval(hits, trials, 0.05) == pytest.approx((exact.low, exact.high), abs=1e-9)
