"""In the toy data a class's bands are lit while it is active, so features tell the true labels."""

import tracemalloc

import numpy as np
import pytest
from support.toy import CLASSES, GRID, MODELS, toy_data

from sedflow.core.events import Event
from sedflow.core.known import COMPLETE, Known
from sedflow.datasets.manifest import STRONG, TAGGED, Manifest, Recording
from sedflow.io.store import Store, write_store
from sedflow.models.rnn import pack
from sedflow.training import augment
from sedflow.training.data import Data
from sedflow.training.scenes import Scenes
from sedflow.training.windows import Windows, stack


def lit(features, pooling=4):
    """How far each class's bands are lit in each pooled frame, from 0 to 1."""
    grouped = features.reshape(*features.shape[:-2], -1, pooling, 2, 4)
    return (grouped.mean(axis=(-3, -1)) + 40) / 20


@pytest.fixture
def examples(data):
    windows = Windows(data, STRONG, 64, 4)
    return [windows.cut(number, start) for number in (0, 1, 3) for start in (0, 20, 84)]


def test_labels_shift_with_their_features(examples):
    random = np.random.default_rng(0)
    plain, shifted = stack(examples), stack([augment.time_shift(each, random) for each in examples])
    assert (shifted["frames"] != plain["frames"]).any()
    for batch in (plain, shifted):
        np.testing.assert_allclose(lit(batch["features"]), batch["frames"], atol=0.15)


def test_labels_mix_with_their_features(examples):
    mixed = augment.mixup(stack(examples), 0.3, np.random.default_rng(0))
    assert np.isclose(mixed["frames"], 0.3).any()
    np.testing.assert_allclose(lit(mixed["features"]), mixed["frames"], atol=0.15)


def test_an_overlay_has_the_events_of_both(examples):
    both = augment.overlay(examples[0], examples[4], gain_db=0)
    assert both["frames"].sum() > examples[0]["frames"].sum()
    np.testing.assert_array_equal(lit(both["features"]) > 0.6, both["frames"] > 0)


@pytest.mark.parametrize("stretch", [0.8, 1.0, 1.25])
def test_labels_stretch_with_their_features(data, stretch):
    example = Windows(data, STRONG, 64, 1).cut(0, 7, stretch)
    np.testing.assert_array_equal(lit(example["features"], 1) > 0.5, example["frames"] > 0)
    edges = np.diff(example["frames"], axis=0, prepend=example["frames"][:1])
    assert example["onsets"][edges > 0].min() > 0.6 < example["offsets"][edges < 0].min()


def test_a_short_recording_repeats_without_weight(data):
    example = Windows(data, STRONG, 64, 4).cut(2, 0)
    assert example["weights"][:, 0].tolist() == [1] * 10 + [0] * 6
    np.testing.assert_array_equal(example["features"][40:], example["features"][:24])


def test_a_long_recordings_tag_counts_by_the_windows_share(data):
    data.manifest.tags["tagged/0.wav"] = ["low"]
    example = Windows(data, TAGGED, 60, 4).cut(0, 0)
    assert example["tags"].tolist() == [[0, 1]]
    np.testing.assert_allclose(example["tag_weights"], [[1, 60 / 150]])


@pytest.mark.parametrize("kind", MODELS)
def test_a_batch_depends_on_the_seed_and_the_step_alone(kind, data):
    first, second, other = (MODELS[kind].task(data, seed) for seed in (0, 0, 1))
    for step in range(9):
        first.batch(step)
    np.testing.assert_equal(first.batch(9), second.batch(9))
    assert (first.batch(9)["features"] != other.batch(9)["features"]).any()


@pytest.mark.parametrize("kind", ["dense-crnn", "compact"])
def test_training_reads_only_the_frames_that_it_needs(kind, tmp_path):
    data = toy_data(tmp_path, frames=(20_000,) * 20)
    task = MODELS[kind].task(data, 0)
    tracemalloc.start()
    data.scaling()
    for step in range(20):
        task.batch(step)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "frames.f32").stat().st_size / 20


def test_packing_keeps_every_event_and_wastes_little():
    lengths = np.random.default_rng(0).lognormal(3.3, 0.6, 500).clip(1, 100).astype(int)
    rows = pack([(range(length), number) for number, length in enumerate(lengths)], 100)
    assert sorted(number for row in rows for _, number in row) == list(range(500))
    assert max(sum(len(frames) for frames, _ in row) for row in rows) <= 100
    assert lengths.sum() / (100 * len(rows)) > 0.95


@pytest.mark.parametrize("has_background", [True, False])
def test_clips_are_set_into_scenes_with_true_labels(tmp_path, has_background):
    random, manifest, features = np.random.default_rng(0), Manifest([], CLASSES, {}), {}
    for label in [*CLASSES, *[None] * has_background]:
        clip = Recording(STRONG, f"{label}.wav", "", "", 0.8, 8000, 1)
        events = manifest.events[clip.name] = [Event(0.24, 0.56, label)] if label else []
        manifest.recordings.append(clip)
        manifest.known[clip.name] = (
            Known([], picked=events, is_clip=True) if label else COMPLETE.unscored([])
        )
        # Each was recorded at another level.
        loud = 60 * np.repeat(GRID.roll(events, CLASSES, 40), 4, axis=1)
        features[clip.name] = [random.normal(-90 + 30 * len(features), 1, (40, 8)) + loud]
    write_store(tmp_path, features.items(), GRID)
    scenes = Scenes(Windows(Data(manifest.recordings, manifest, Store(tmp_path)), STRONG, 256, 4))
    batch = stack([scenes.with_clip(0, random) for _ in range(40)])
    counts = (np.diff(batch["frames"], axis=1, prepend=0) > 0).sum(axis=(1, 2))
    assert counts.min() in (1, 2)
    assert counts.max() >= 6
    assert batch["weights"].all()
    assert (batch["certainty"] >= batch["frames"]).all()
    floors = np.percentile(batch["features"], 20, axis=1, keepdims=True)
    is_loud = lit(np.where(batch["features"] > floors + 25, -20, -40))
    assert np.abs(is_loud - batch["frames"]).max() < 0.8
