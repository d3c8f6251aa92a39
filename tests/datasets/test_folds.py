from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from sedflow.core.events import Event
from sedflow.datasets.folds import hold_out, make_folds
from sedflow.datasets.groups import connect, group_in
from sedflow.datasets.manifest import Recording

rows = st.lists(st.tuples(st.sampled_from(["", "", "x", "y", "z"]), st.text("abcd", max_size=5)))


def dataset(rows):
    """From each recording's group, and a letter for each of its events."""
    recordings = [
        Recording("strong", f"{n}.wav", "", "", 10.0, 8000, 1, group=group)
        for n, (group, _) in enumerate(rows)
    ]
    labels = zip(recordings, rows, strict=True)
    return recordings, {r.name: [Event(0, 1, c) for c in letters] for r, (_, letters) in labels}


def classes(recordings, events):
    return Counter(event.label for each in recordings for event in events[each.name])


def test_folds_are_balanced_by_class():
    recordings, events = dataset([("", "aaaa")] * 40 + [("", "ab")] * 8 + [("", "c")] * 4)
    folded = make_folds(recordings, events, 4, seed=0)
    for fold in (1, 2, 3, 4):
        assert classes([r for r in folded if r.fold == fold], events) == {"a": 42, "b": 2, "c": 1}


def test_a_class_in_two_recordings_is_in_two_folds_whatever_the_seed():
    recordings, events = dataset([("", "aab"), ("", "b" * 9)] + [("", "aaa")] * 20)
    for seed in range(30):
        first, second, *_ = make_folds(recordings, events, 4, seed)
        assert first.fold != second.fold


def test_the_seed_decides_the_folds_and_the_order_does_not():
    recordings, events = dataset([("", "a" * n) for n in range(1, 20)])
    folded = make_folds(recordings, events, 4, seed=1)
    assert make_folds(recordings[::-1], events, 4, seed=1) == folded[::-1]
    assert make_folds(recordings, events, 4, seed=2) != folded


@settings(derandomize=True, deadline=None, max_examples=60)
@given(rows, st.integers(2, 6))
def test_folds_keep_groups_whole_and_none_is_empty(rows, folds):
    folded = make_folds(*dataset(rows), folds, seed=0)
    groups = {each.group or each.name for each in folded}
    assert len({(each.group or each.name, each.fold) for each in folded}) == len(groups)
    assert {each.fold for each in folded} == set(range(1, min(folds, len(groups)) + 1))


def test_hold_out_takes_its_share_of_each_class():
    recordings, events = dataset([("", "a")] * 50 + [("", "b")] * 10)
    assert classes(hold_out(recordings, events, 0.2, seed=0), events) == {"a": 10, "b": 2}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(rows, st.sampled_from([0.2, 0.5, 0.9]))
def test_hold_out_takes_whole_groups_and_leaves_every_class(rows, share):
    recordings, events = dataset(rows)
    held = hold_out(recordings, events, share, seed=0)
    rest = [each for each in recordings if each not in held]
    assert classes(rest, events).keys() == classes(recordings, events).keys()
    assert {each.group for each in held} & {each.group for each in rest} <= {""}
    assert rest or not recordings


def test_ties_join_in_chains():
    ties = {"d": ["2", "3"], "c": ["1"], "b": ["1", "2", ""], "e": ["3"], "a": [""]}
    assert connect(ties) == {"a": "a", "b": "b", "c": "b", "d": "b", "e": "b"}


def test_a_pattern_finds_a_group():
    assert group_in("dog/1-30226-A.ogg", r"\d-(\d+)-") == "30226"
    assert group_in("north/a.wav", r"^[^/]+") == "north"
    assert group_in("a.wav", r"\d") == group_in("a.wav", None) == ""
