from itertools import groupby
from unittest.mock import patch

import numpy as np
import pytest
from scipy.ndimage import median_filter

from sedflow.core.grid import TimeGrid
from sedflow.decoding import decoders as rules
from sedflow.decoding.activity import thresholds
from sedflow.decoding.decoders import ClassRule, FrameRule, Scores, SegmentRule
from sedflow.decoding.matching import f1, match
from sedflow.decoding.runs import hysteresis, majority, runs
from sedflow.decoding.settings import SegmentDecoder, ThresholdDecoder
from sedflow.decoding.vad import Vad

GRID = TimeGrid(0.1)
VAD = Vad(curve={"kind": "energy", "sample_rate_hz": 16000}, start_above=2, stop_below=1)
SEEDS = range(25)


def scores_of(cuts=(), **heads):
    """Each head is a row of scores for each class. The classes are a, b and c."""
    stacked = np.array(list(heads.values()), np.float32).transpose(2, 0, 1)
    blocks = [block for block in np.split(stacked, cuts) if len(block)]
    return Scores(blocks, GRID, list(heads), list("abc")[: stacked.shape[2]], len(stacked) / 10)


def rounded(events):
    return [(round(a, 5), round(b, 5), label, round(c, 5)) for a, b, label, c in events]


def decoded(frames, others=None, **settings):
    rule = FrameRule(classes=[ClassRule(**settings)] * len(frames))
    return rounded(
        rule.candidates(scores_of(frames=frames, **others or {}), with_rejected=False).accepted
    )


def stretches(active):
    """The plain way."""
    found, start = [], 0
    for value, group in groupby(active):
        stop = start + len(list(group))
        found += [[start, stop]] * bool(value)
        start = stop
    return found


def test_an_event_is_a_run_above_the_threshold_and_its_confidence_the_mean():
    assert decoded([[0.9, 0.7, 0.5, 0.1, 0.6], [0, 0.8, 0.8, 0, 0]]) == [
        (0, 0.2, "a", 0.8),
        (0.1, 0.3, "b", 0.8),
        (0.4, 0.5, "a", 0.6),
    ]


def test_the_median_fills_a_hole_and_drops_a_blip():
    assert decoded([[0, 1, 0, 0, 1, 1, 0, 1, 1, 0]], median_frames=3) == [(0.4, 0.9, "a", 0.8)]


def test_a_low_tag_silences_its_class():
    tags = {"tags": [[0.4, 0.4], [0.6, 0.6]]}
    assert decoded([[1, 1], [1, 0]], tags, tag_threshold=0.5) == [(0, 0.1, "b", 1)]


def test_short_events_go_before_gaps_are_closed():
    frames = [[0.6, 0.6, 0, 0.8, 0.8, 0, 1, 0, 0.7, 0.7]]
    assert decoded(frames, min_event_s=0.2, max_gap_s=0.1) == [
        (0, 0.5, "a", 0.8),
        (0.8, 1, "a", 0.7),
    ]


def test_an_onset_peak_parts_touching_events_but_not_near_an_edge():
    onsets = np.zeros((1, 20))
    onsets[0, [2, 9, 10, 11]] = 0.9, 0.6, 0.8, 0.6
    found = decoded([[0] + [1] * 18 + [0]], {"onsets": onsets}, onset_threshold=0.5)
    assert found == [(0.1, 1, "a", 1), (1, 1.9, "a", 1)]


def test_an_exclusive_rule_gives_each_box_to_the_class_with_the_highest_mean():
    scores = scores_of(frames=[[0.4, 0.4, 0, 0.1], [0.5, 0.2, 0, 0.7]])
    rule = FrameRule(classes=[ClassRule(max_gap_s=0.1)] * 2, exclusive=True)
    assert rounded(rule.candidates(scores, with_rejected=False).accepted) == [
        (0, 0.2, "a", 0.4),
        (0.3, 0.4, "b", 0.7),
    ]
    assert rounded(rule.candidates(scores).at(0.5).accepted) == [(0.3, 0.4, "b", 0.7)]


@pytest.mark.parametrize(("threshold", "onsets"), [(0.2, [0, 0.2, 0.4]), (0.7, [0.4]), (1, [])])
def test_a_threshold_moves_both_ways_from_the_fitted_one(threshold, onsets):
    found = FrameRule(classes=[ClassRule()]).candidates(scores_of(frames=[[0.3, 0, 0.6, 0, 0.9]]))
    assert [event.onset for event in found.at(threshold).accepted] == pytest.approx(onsets)


@pytest.mark.parametrize("seed", range(10))
def test_a_threshold_only_filters_and_no_two_candidates_of_a_class_overlap(seed):
    random = np.random.default_rng(seed)
    frames = np.convolve(random.random(400) ** 3, [0.5, 1, 0.5], "same").clip(max=1)
    settings = {"min_confidence": 0.7, "max_gap_s": random.choice([0, 0.3]), "median_frames": 3}
    rule = FrameRule(classes=[ClassRule(**settings)])
    found = rule.candidates(scores_of(frames=[frames]))
    assert (
        found.accepted == rule.candidates(scores_of(frames=[frames]), with_rejected=False).accepted
    )
    assert found.rejected
    low = found.at(0.1).accepted
    assert [e for e in low if round(e.confidence, 4) >= 0.8] == found.at(0.8).accepted
    assert all(a.offset <= b.onset for a, b in zip(found.all, found.all[1:], strict=False))


def test_a_segment_gets_the_class_with_the_highest_mean_not_the_most_frames():
    scores = scores_of([2], frames=[[0.6, 0.6, 0, 0.5, 0.9], [0.4, 0.4, 1, 0.5, 0.1]])
    segments, rule = np.array([[0, 0.3], [0.4, 0.5]]), SegmentRule(vad=VAD)
    assert rounded(rule.candidates(scores, segments, with_rejected=False).accepted) == [
        (0, 0.3, "b", 0.6),
        (0.4, 0.5, "a", 0.9),
    ]
    assert rounded(rule.candidates(scores, segments).at(0.7).accepted) == [(0.4, 0.5, "a", 0.9)]
    assert rule.candidates(scores, np.zeros((0, 2)), with_rejected=False).accepted == []


def test_a_segment_starts_above_one_threshold_and_ends_below_the_other():
    curve = np.array([0, 1.5, 3, 1.5, 0, 1.5, 1.5, 0, 3])[:, None]
    # Frame i is the 20 ms around 20 (i + 1) ms.
    np.testing.assert_allclose(VAD.segments(curve, 0.2), [[0.05, 0.09], [0.17, 0.2]])


def test_a_long_segment_is_cut_evenly():
    vad = VAD.model_copy(update={"max_segment_s": 0.1})
    np.testing.assert_allclose(vad.segments(np.full((6, 1), 3), 0.14), [[0, 0.07], [0.07, 0.14]])
    assert vad.segments(np.zeros((6, 1)), 0.14).shape == (0, 2)


def test_the_vads_thresholds_pool_all_training_frames():
    curves = [np.array([[1.0]]), np.array([[1.0], [5], [5]])]  # mean 3, variance 4
    assert thresholds(SegmentDecoder(energy_spread="log-deviation"), curves) == [(5, 1)]
    assert thresholds(SegmentDecoder(vad="sohn"), curves) == [(0.7, 0.7)]
    energies = [np.log((each / 10) ** 2) for each in curves]  # RMS of mean 0.3, variance 0.04
    found = thresholds(SegmentDecoder(energy_spread="rms-variance"), energies)
    np.testing.assert_allclose(found, np.log([[0.34**2, 0.26**2]]))


def test_the_quick_match_keeps_the_collars_and_counts_each_event_once():
    true = np.array([[0, 1], [2, 7], [10, 11]])
    assert match(true, np.array([[0.1, 1.1], [0, 1], [2, 7.9], [10.3, 11]])) == 2
    assert match(true, np.array([[2, 8.1]])) == match(true, true[:0]) == match(true[:0], true) == 0
    assert f1(np.array([2, 0]), np.array([3, 0]), np.array([5, 0])).tolist() == [0.5, 0]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_frame_decoder_is_scipys_median_filter_then_a_threshold(seed):
    random = np.random.default_rng(seed)
    size, threshold = 2 * random.integers(8) + 1, random.uniform(0.3, 0.7)
    row = random.random(random.integers(size, 200)).astype(np.float32)
    active = median_filter(row, size) > threshold
    np.testing.assert_array_equal(majority(row > threshold, size), active)
    assert runs(active).tolist() == stretches(active)
    expected = [(a / 10, b / 10, "a", row[a:b].mean(dtype=float)) for a, b in stretches(active)]
    assert decoded([row], threshold=threshold, median_frames=int(size)) == rounded(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_hysteresis_is_the_plain_state_machine(seed):
    random = np.random.default_rng(seed)
    curve, (low, high) = random.random(random.integers(1, 100)), np.sort(random.random(2))
    states = [False]
    for value in curve:
        states.append(value >= low if states[-1] else value > high)
    assert hysteresis(curve, high, low).tolist() == stretches(states[1:])


@pytest.mark.parametrize("seed", SEEDS)
def test_events_dont_depend_on_the_size_of_the_blocks(seed):
    random = np.random.default_rng(seed)
    heads = {
        "frames": random.random((3, 60)).repeat(10, axis=1) * random.uniform(0.6, 1, (3, 600)),
        "onsets": random.random((3, 600)),
        "tags": random.random((3, 6)).repeat(100, axis=1),
    }
    rule = FrameRule(
        classes=[
            ClassRule(median_frames=int(random.integers(1, 12)), threshold=0.3, **settings)
            for settings in (
                {"onset_threshold": 0.5, "min_confidence": 0.4},
                {"tag_threshold": 0.3, "min_event_s": 0.3, "max_gap_s": 0.2},
                {"onset_threshold": 0.9},
            )
        ]
    )
    segments = np.sort(random.uniform(0, 60, 80)).reshape(-1, 2)
    whole, cut = scores_of(**heads), scores_of(np.sort(random.integers(600, size=30)), **heads)
    for decoder in (rule, rule.model_copy(update={"exclusive": True}), SegmentRule(vad=VAD)):
        expected = rounded(decoder.candidates(whole, segments, with_rejected=False).accepted)
        with patch.object(rules, "BLOCK_FRAMES", int(random.integers(50, 90))):
            assert (
                rounded(decoder.candidates(cut, segments, with_rejected=False).accepted) == expected
            )
        assert len(expected) > 10
        assert all(0 <= onset < offset <= 60 for onset, offset, *_ in expected)


@pytest.mark.parametrize("given", [lambda frames: frames, lambda frames: {"a": frames}])
def test_a_median_too_long_for_a_detector_is_refused_before_training(given):
    assert ThresholdDecoder(median_frames=given(4000)).median_frames == given(4000)
    with pytest.raises(ValueError, match="4000"):
        ThresholdDecoder(median_frames=given(4001))
