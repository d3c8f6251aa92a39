import math
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from sedflow.core.errors import UserError
from sedflow.core.events import Event, Matching
from sedflow.scoring import counts, matching, segments
from sedflow.scoring.counts import score
from sedflow.scoring.library import EventBasedMetrics, SegmentBasedMetrics
from sedflow.scoring.measure import choose_measure


def event_lists(step_s, most_steps):
    """Times on a coarse grid, so that many fall right on a collar's or a segment's edge."""
    event = st.builds(
        lambda start, length, label: Event(start * step_s, (start + length) * step_s, label),
        st.integers(0, most_steps),
        st.integers(0, most_steps),
        st.sampled_from("abc"),
    )
    return st.lists(event, max_size=14)


def assert_same_counts(result, basis, metrics, substitutions):
    totals = result.totals(basis)
    for ours, key in zip(totals, ("Ntp", "Nref", "Nsys"), strict=False):
        assert list(ours[0]) == [metrics.class_wise[label][key] for label in result.classes]
    assert totals.substitutions[0] == metrics.overall[substitutions]
    if metrics.overall["Nref"]:
        expected = metrics.overall_error_rate()
        assert result.value(f"{basis}_er") == pytest.approx(expected["error_rate"])
        assert totals.deletions[0] / totals.references.sum() == pytest.approx(
            expected["deletion_rate"]
        )


def for_sed_eval(events):
    return [{"onset": a, "offset": b, "event_label": label} for a, b, label, _ in sorted(events)]


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(event_lists(0.1, 12), event_lists(0.1, 12))
def test_event_counts_equal_plain_sed_eval(reference, estimate):
    result = score({"r": reference}, {"r": estimate})
    metrics = EventBasedMetrics(list("abc"), t_collar=0.2, percentage_of_length=0.2)
    metrics.evaluate(for_sed_eval(reference), for_sed_eval(estimate))
    assert_same_counts(result, "event", metrics, "Nsubs")


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(event_lists(12.5, 40), event_lists(12.5, 40), st.floats(1, 1000))
def test_segment_counts_and_confusions_equal_plain_sed_eval(reference, estimate, duration_s):
    result = score({"r": reference}, {"r": estimate}, {"r": duration_s})
    metrics = SegmentBasedMetrics(list("abc"))
    metrics.evaluate(for_sed_eval(reference), for_sed_eval(estimate), duration_s)
    assert_same_counts(result, "segment", metrics, "S")
    matrix = np.zeros((4, 4))
    segments.add_confusions(matrix, {"a": 0, "b": 1, "c": 2}, reference, estimate, *result.segments)
    sums = [matrix.trace(), matrix[:-1].sum(), matrix[:, :-1].sum(), matrix[-1].sum()]
    assert sums == pytest.approx([metrics.overall[key] for key in ("Ntp", "Nref", "Nsys", "I")])


def test_a_class_that_is_never_detected_counts_zero():
    result = score({"r": [Event(0, 1, "a"), Event(2, 3, "none")]}, {"r": [Event(0, 1, "a")]})
    assert result.value("event_f1") == result.value("segment_f1_macro") == 0.5
    assert result.per_class("segment_er") == {"a": 0, "none": 1}


def test_a_class_that_the_reference_lacks_counts_in_the_pooled_scores():
    result = score({"r": [Event(0, 1, "a")]}, {"r": [Event(0, 1, "a"), Event(2, 3, "b")]})
    assert result.value("event_f1") == 1
    assert result.value("event_f1_micro") == result.value("segment_f1") == 2 / 3
    assert result.value("event_er") == result.value("segment_er") == 1
    assert math.isnan(result.value("event_er", "b"))


def test_recordings_without_events_count():
    reference = {"r": [Event(0, 1, "a")], "quiet": []}
    result = score(reference, {"r": [Event(0, 1, "a")], "quiet": [Event(0, 1, "a")]})
    assert result.totals("event").insertions == result.totals("segment").insertions == 1
    silent = score(reference, {})
    assert [silent.value(key) for key in ("event_f1", "segment_f1", "segment_er")] == [0, 0, 1]


def test_the_true_duration_is_used():
    tables = {"r": [Event(0, 1, "a")]}, {"r": [Event(0, 2, "a")]}
    assert score(*tables, {"r": 10}).value("segment_er") == 1
    assert score(*tables, {"r": 1}).value("segment_f1") == 1


@pytest.mark.parametrize(
    ("length_s", "onset", "offset", "f1"),
    [(5, 0, 5.9, 1), (5, 0, 6.1, 0), (0.5, 0, 0.69, 1), (0.5, 0, 0.71, 0), (5, 0.21, 5, 0)],
)
def test_collars(length_s, onset, offset, f1):
    result = score({"r": [Event(0, length_s, "a")]}, {"r": [Event(onset, offset, "a")]})
    assert result.value("event_f1") == f1


def test_a_chain_of_collars_longer_than_pythons_stack():
    """Each detection fits two references, and the first choices must all be undone."""
    onsets = [0.3 * n for n in range(3000)]
    reference = [Event(onset + 0.15, onset + 0.25, "a") for onset in onsets]
    estimate = [Event(onset + 0.3, onset + 0.4, "a") for onset in onsets[:-1]]
    estimate.append(Event(0.31, 0.32, "a"))
    assert score({"r": reference}, {"r": estimate}).value("event_f1") == 1


def test_300_classes_take_little_memory():
    rng = random.Random(0)
    table = {
        f"r{n}": [Event(0, 2, f"c{rng.randrange(300)}"), Event(3, 4, f"c{n}")] for n in range(300)
    }
    tracemalloc.start()
    f1 = score(table, table).value("event_f1")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f1 == 1 and peak < 5e6


def test_limits():
    pile = {"r": [Event(0, 1, "a")] * (matching.MAX_NEAR_ONSETS + 1)}
    with pytest.raises(UserError, match="1,001 detections start within"):
        score(pile, pile)
    with pytest.raises(UserError, match="2,001 different labels"):
        score({"r": [Event(n, n + 1, str(n)) for n in range(counts.MAX_CLASSES + 1)]}, {})


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(event_lists(0.1, 12), event_lists(0.1, 12), st.sampled_from([0.05, 0.3]), st.booleans())
def test_any_collar_and_onsets_alone_equal_plain_sed_eval(reference, estimate, collar_s, offsets):
    rule = Matching("collar" if offsets else "onset", collar_s)
    result = score({"r": reference}, {"r": estimate}, None, rule)
    metrics = EventBasedMetrics(list("abc"), True, offsets, collar_s, 0.2)
    metrics.evaluate(for_sed_eval(reference), for_sed_eval(estimate))
    assert_same_counts(result, "event", metrics, "Nsubs")
    if reference and estimate:
        for key, value in metrics.overall_f_measure().items():
            assert result.value(f"event_{key}".replace("f_measure", "f1_micro")) == pytest.approx(
                value
            )


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(event_lists(1, 12), event_lists(1, 12))
def test_overlaps_are_matched_one_to_one_as_scipy_matches_them(reference, estimate):
    def overlap(a, b):
        shared_s = min(a.offset, b.offset) - max(a.onset, b.onset)
        has_point = a.onset == a.offset or b.onset == b.offset
        return a.label == b.label and (shared_s > 0 or (shared_s == 0 and has_point))

    fits = np.reshape(
        [overlap(a, b) for a in reference for b in estimate], (len(reference), len(estimate))
    )
    result = score({"r": reference}, {"r": estimate}, None, Matching("overlap"))
    assert result.totals("event").hits.sum() == fits[linear_sum_assignment(fits, True)].sum()


def test_false_alarms_are_counted_by_the_hour_where_durations_are_known():
    found = {"a": [Event(0, 1, "owl"), Event(5, 6, "owl")], "b": [Event(1, 2, "owl")]}
    reference = {"a": [Event(0, 1, "owl")], "b": []}
    assert score(reference, found, {"a": 600, "b": 1200}).value("false_alarms_per_hour") == 4
    assert math.isnan(score(reference, found).value("false_alarms_per_hour"))


@pytest.mark.parametrize(
    ("given", "typical_s", "expected"),
    [
        ((None, None), 0.7, ("event_f1", Matching(), None)),
        ((None, None), 0.09, ("fine_event_f1", Matching(), Matching("collar", 0.02))),
        ((None, None), 4.0, ("segment_f1", Matching(), None)),
        (("overlap", None), 4.0, ("event_f1", Matching("overlap"), None)),
        ((None, 0.005), 0.09, ("event_f1", Matching("collar", 0.005), None)),
    ],
)
def test_the_measure_follows_the_user_or_else_the_labels(given, typical_s, expected):
    assert choose_measure(*given, typical_s)[:3] == expected
