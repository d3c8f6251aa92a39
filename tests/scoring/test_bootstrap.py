import math

import numpy as np
import pytest
import scipy.stats

from sedflow.core.events import Event
from sedflow.scoring.bootstrap import difference, estimate
from sedflow.scoring.counts import score


def result_of(found, dataset="d", label="a"):
    """A recording of one event for each entry, which says whether it was found."""
    reference = {f"{dataset}{n:03}": [Event(0, 1, label)] for n in range(len(found))}
    return score(reference, {name: reference[name] for name in np.array([*reference])[found]})


FOUND = np.arange(100) < 60


def test_the_interval_is_the_binomial_one():
    interval = estimate([result_of(FOUND)], "event_er")
    assert interval.value == 0.4
    expected = np.array(scipy.stats.binom.interval(0.95, 100, 0.4)) / 100
    assert interval[1:] == pytest.approx(expected, abs=0.015)
    assert interval == estimate([result_of(FOUND)], "event_er")


def test_pairing_shows_a_gain_that_the_intervals_hide():
    better, worse = result_of(np.arange(100) < 68), result_of(FOUND)
    assert estimate([better], "event_er").high > estimate([worse], "event_er").low
    gain = difference([better], [worse], "event_er")
    assert gain.value == pytest.approx(-0.08) and gain.high < 0
    assert difference([worse], [worse], "event_f1") == (0, 0, 0)


def test_datasets_narrow_the_interval_and_repeats_on_one_do_not():
    one, other = result_of(FOUND), result_of(FOUND, dataset="e")
    alone, both = estimate([one], "segment_er"), estimate([one, other], "segment_er")
    assert estimate([one, one], "segment_er") == alone
    assert (both.high - both.low) / (alone.high - alone.low) == pytest.approx(0.5**0.5, abs=0.1)


def test_a_class_is_averaged_over_the_datasets_that_have_it():
    results = [result_of(FOUND), result_of(~FOUND, dataset="e", label="b")]
    assert estimate(results, "event_er", "b").value == 0.6
    assert all(map(math.isnan, estimate(results, "event_er", "c")))


def test_one_recording_has_no_interval():
    value, low, high = estimate([result_of(FOUND[:1])], "event_f1")
    assert value == 1 and math.isnan(low) and math.isnan(high)
