import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid

seeded = settings(derandomize=True, deadline=None, max_examples=100)
grids = st.builds(
    lambda hop_s, shift: TimeGrid(hop_s, shift * hop_s),
    st.floats(0.001, 0.5),
    st.sampled_from([-0.5, 0, 0.5, 1.5]),
)


def test_a_span_holds_the_frames_whose_centres_it_covers():
    grid = TimeGrid(0.1, 0.05)  # centres at 0.1, 0.2, ...
    assert grid.span(0.17, 0.43) == slice(1, 4)
    assert grid.span(0.21, 0.23) == slice(1, 2)  # no centre: the frame under it
    assert grid.span(0.0, 0.01) == slice(0, 1)


def test_the_outer_edges_are_the_recordings_own():
    times = TimeGrid(0.1, 0.05).seconds(np.arange(4), frames=3, duration_s=0.42)
    np.testing.assert_allclose(times, [0, 0.15, 0.25, 0.42])


def test_a_roll_has_a_column_for_each_class():
    events = [Event(0.1, 0.3, "b"), Event(0.3, 9, "a")]
    assert TimeGrid(0.1).roll(events, ["a", "b"], 4).T.tolist() == [[0, 0, 0, 1], [0, 1, 1, 0]]


@seeded
@given(grids, st.integers(1, 10**7), st.integers(1, 1000))
def test_frames_survive_the_trip_through_seconds(grid, start, length):
    times = grid.seconds(np.array([start, start + length]), 10**8, 1e9)
    assert grid.span(*times) == slice(start, start + length)


@seeded
@given(grids, st.floats(1, 36_000), st.floats(0.5, 60))
def test_seconds_come_back_within_half_a_frame(grid, onset, length):
    span = grid.span(onset, onset + length)
    times = grid.seconds(np.array([span.start, span.stop]), 10**9, 1e9)
    assert times == pytest.approx([onset, onset + length], abs=grid.hop_s / 2 + 1e-6)


@seeded
@given(grids, st.integers(1, 50), st.floats(0.001, 30))
def test_times_are_ordered_and_inside_the_recording(grid, frames, duration_s):
    times = grid.seconds(np.arange(frames + 1), frames, duration_s)
    assert (times[0], times[-1]) == (0, duration_s)
    assert (np.diff(times) >= 0).all()
