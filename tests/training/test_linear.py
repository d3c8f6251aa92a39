import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from sedflow import Event
from sedflow.core.grid import TimeGrid
from sedflow.datasets.manifest import STRONG, TAGGED, Manifest, Recording
from sedflow.io.store import Store, write_store
from sedflow.models import linear
from sedflow.models.linear import LinearHead, frame_targets
from sedflow.training.data import Data


def data_of(folder, frames, events, tags, classes=("a", "b", "c")):
    """A frame lasts half a second."""
    parts = [(STRONG, events), (TAGGED, tags)]
    recordings = [
        Recording(part, name, "", "", len(frames[name]) / 2, 16000, 1, 1)
        for part, labels in parts
        for name in labels
    ]
    events, tags = ({f"{part}/{n}": each for n, each in own.items()} for part, own in parts)
    write_store(folder, ((r.name, [frames[r.filename]]) for r in recordings), TimeGrid(0.5))
    return Data(recordings, Manifest(recordings, list(classes), events, tags), Store(folder))


def test_a_tag_teaches_absence_and_teaches_presence_only_for_a_class_without_times(tmp_path):
    frames = {"timed": np.zeros((6, 1)), "both": np.zeros((2, 1)), "none": np.zeros((1, 1))}
    events, tags = {"timed": [Event(1.1, 1.4, "a")]}, {"both": ["a", "b"], "none": []}
    data = data_of(tmp_path, frames, events, tags)
    assert frame_targets(data, "a", 0).tolist() == [0, 0, 1, 0, 0, 0, -1, -1, 0]
    assert frame_targets(data, "a", 0.5).tolist() == [0, 1, 1, 1, 0, 0, -1, -1, 0]
    assert frame_targets(data, "b", 0.5).tolist() == [0, 0, 0, 0, 0, 0, 1, 1, 0]


@pytest.mark.parametrize(("most_values", "tolerance"), [(10**6, 0.005), (2000, 0.05)])
def test_it_minimises_the_weighted_loss_even_on_a_sample(
    tmp_path, monkeypatch, most_values, tolerance
):
    monkeypatch.setattr(linear, "MAX_VALUES", most_values)
    present = np.arange(4000) < 400
    frames = np.random.default_rng(0).normal(5, 3, (4000, 2)) + np.outer(present, [4, 0])
    events = {"x": [Event(0, 200, "a"), Event(0, 2000, "b")]}
    data = data_of(tmp_path, {"x": frames}, events, {})
    scores = LinearHead(penalty=100, balance=0.5, margin_s=0).fit(data, 0).scores(frames)

    scaled = (frames - frames.mean(axis=0)) / frames.std(axis=0)

    def loss(weights):
        logits = scaled @ weights[:2] + weights[2]
        seconds = 0.5 * (3 * log_expit(logits[present]).sum() + log_expit(-logits[~present]).sum())
        return 100 / 2 * weights[:2] @ weights[:2] - seconds

    best = minimize(loss, np.zeros(3)).x
    np.testing.assert_allclose(scores[:, 0], expit(scaled @ best[:2] + best[2]), atol=tolerance)
    assert scores[:, 1].min() > 0.999  # it is never absent
    assert scores[:, 2].max() < 0.001  # it is never present
