import keras
import numpy as np
import pytest
import soundfile
from support.toy import MODELS, untrained

from sedflow.config.presets import presets
from sedflow.core.events import Event
from sedflow.decoding.decoders import ClassRule, FrameRule, Scores
from sedflow.features.extract import extract
from sedflow.models.baseline_crnn import BaselineCrnn
from sedflow.models.dense_crnn import DenseCrnn
from sedflow.training.checkpoint import read_variables
from sedflow.training.graph import Graph
from sedflow.training.trainer import Trainer

STAGE_2 = MODELS["dense-crnn"].model_copy(update={"learning_rate": 0.05, "teacher_decay": 0.6})
STAGE_1 = STAGE_2.previous_stage()


def start(model, data, earlier=None, **changes):
    task = model.model_copy(update=changes).task(data, seed=0)
    return task, Trainer().prepare(task, earlier)


def weights_of(network):
    layers = Graph.of(network).layers
    return {(layer.name, key): value for layer in layers for key, value in layer.weights.items()}


def test_the_baseline_has_the_official_number_of_parameters():
    network = untrained(BaselineCrnn(), 128, 10)
    assert sum(np.prod(each.shape) for each in network.trainable_weights) == 1_112_420


def test_each_dense_stage_reads_all_earlier_features_and_scores():
    network = untrained(DenseCrnn(cells=(128, 394, 394)), 128, 10)
    assert [network.get_layer(f"stage{n}_gru0").input.shape[-1] for n in range(3)] == [
        128,
        394,
        1192,
    ]
    assert network.output["frames"].shape == (None, 157, 10)


def test_the_teacher_is_the_moving_average_and_takes_no_gradient(data):
    task, learner = start(STAGE_1, data)
    student, teacher = learner.networks
    assert len(learner.trainable_variables) == len(student.trainable_variables)
    followed = [teacher.network.weights[index] for index in teacher.followed]
    average = read_variables(student.trainable_weights)
    for step, decay in enumerate([0, 0.5, 0.6, 0.6]):
        now = read_variables(student.trainable_weights)
        average = [decay * old + (1 - decay) * new for old, new in zip(average, now, strict=True)]
        learner.train_on_batch(task.batch(step))
        for found, expected in zip(read_variables(followed), average, strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-6)
    assert np.abs(average[0] - now[0]).max() > 0.01


def test_a_later_stage_leaves_earlier_weights_and_statistics_as_they_were(data):
    task, learner = start(STAGE_1, data)
    learner.train_on_batch(task.batch(0))
    earlier = weights_of(learner.networks[0])
    assert earlier["block0_a_norm", "mean"].any()

    task, learner = start(STAGE_2, data, Graph.of(learner.networks[0]))
    before = weights_of(learner.networks[0])
    for step in range(2):
        learner.train_on_batch(task.batch(step))
    after, teachers = weights_of(learner.networks[0]), weights_of(learner.networks[1].network)
    changed = {name for name, key in after if (after[name, key] != before[name, key]).any()}
    assert changed == {"stage1_gru0", "stage1_scores", "stage1_attention"}
    assert len(earlier.keys() & after.keys()) > 40
    for key in earlier.keys() & after.keys():
        np.testing.assert_array_equal(after[key], earlier[key])
        np.testing.assert_array_equal(teachers[key], earlier[key])


@pytest.mark.parametrize(
    ("key", "where", "counts"),
    [
        ("frames", np.s_[:2, :8], True),
        ("frames", np.s_[:2, 8:], False),  # padding
        ("frames", np.s_[2:], False),  # tagged and unlabelled windows
        ("tags", np.s_[2:4], True),
        ("tags", np.s_[4:], False),
        ("features", np.s_[4:], False),
    ],
)
def test_what_reaches_the_classification_loss(key, where, counts, data):
    task, learner = start(STAGE_1, data, consistency_weight=0)
    batch = task.batch(0)
    batch["weights"][:, :8], batch["weights"][:, 8:] = 1, 0
    before = float(learner(batch))
    batch[key][where] = 1 - batch[key][where]
    assert (float(learner(batch)) != before) == counts


def test_unlabelled_windows_reach_the_consistency_loss(data):
    task, learner = start(STAGE_1, data, consistency_on="unlabelled", consistency_weight=1e4)
    batch = task.batch(9)
    assert float(learner(batch)) > float(learner(batch | {"consistency": 0 * batch["consistency"]}))


def test_a_click_at_five_seconds_comes_out_at_five_seconds(tmp_path):
    """Through the paper's features, the encoder's poolings, the labels and the decoder."""
    audio = np.zeros(160_000)
    audio[80_000] = 1
    soundfile.write(tmp_path / "click.wav", audio, 16_000)
    settings = presets().settings("features", "desed-logmel")
    features = np.concatenate(list(extract(tmp_path / "click.wav", settings)))

    network = untrained(DenseCrnn(filters=(3, 3), cells=(2,)), 128, 1)
    for layer in network.layers:
        if layer.name.startswith("block"):  # leaves the shortcuts and the poolings
            layer.set_weights([np.zeros_like(each) for each in layer.get_weights()])
    encoder = keras.Model(network.inputs[0], network.get_layer("stage0_gru0").input)
    levels = np.array(encoder(features[None]))[0, :, :1]

    grid, loudest = settings.grid.pooled(4), levels == levels.max()
    np.testing.assert_array_equal(grid.roll([Event(5, 5, "click")], ["click"], 157), loudest)
    scores = Scores([loudest[:, None] * 1.0], grid, ["frames"], ["click"], 10.0)
    (event,) = FrameRule(classes=[ClassRule()]).candidates(scores, with_rejected=False).accepted
    assert event.onset < 5 < event.offset < event.onset + 0.064


@pytest.mark.parametrize(("cycles", "kept"), [(1, [75, 84, 92, 100]), (5, [40, 60, 80, 100])])
def test_with_restarts_the_fused_checkpoints_end_their_cycles(data, cycles, kept):
    model = STAGE_1.model_copy(update={"epochs": 100, "cosine_cycles": cycles})
    assert model.task(data, seed=0).kept_epochs() == kept
