import subprocess
import sys

import keras
import numpy as np
import pytest
from keras import layers
from support.toy import MODELS, toy_data

from sedflow.core.errors import UserError
from sedflow.datasets.splits import Split
from sedflow.io.runtime import open_session
from sedflow.io.store import write_store
from sedflow.models.always_on import AlwaysOn
from sedflow.models.gmm import Gmm
from sedflow.stages.export import export
from sedflow.stages.fit import fit
from sedflow.training.export import to_onnx
from sedflow.training.export.converters import CONVERTERS, NotCovered
from sedflow.training.graph import Graph
from sedflow.training.layers.inputs import Frames, Spectrogram
from sedflow.training.probes import probe_windows
from sedflow.training.saving import save_network

VARIANT = {"pre_activation": True, "last_bands": "flatten", "attention_over": "time"}


def randomise(network, random):
    for weight in network.weights:
        positive = weight.name in ("variance", "deviation")
        weight.assign(random.uniform(*((0.5, 2) if positive else (-0.6, 0.6)), weight.shape))


def saved(model, data, job):
    """A network with random weights, left in `job` as training leaves it."""
    task = model.task(data, seed=0)
    network = task.network()
    randomise(network, np.random.default_rng(0))
    for weight in network.get_layer("standardise").weights:
        weight.assign(data.scaling()[weight.name])
    save_network(task, network, job / "fold1" / "network-1.keras")
    (job / "fold1" / "windowing.json").write_text(task.windowing.model_dump_json())
    return task, network


@pytest.mark.parametrize(
    "model",
    [*MODELS.values(), MODELS["dense-crnn"].model_copy(update=VARIANT)],
    ids=lambda model: model.kind,
)
def test_the_onnx_and_keras_files_give_what_the_network_gives(model, data, tmp_path):
    task, network = saved(model, data, tmp_path / "job")
    export([tmp_path / "job"], False, tmp_path)
    session = open_session((tmp_path / "fold1" / "network-1.onnx").read_bytes())
    loaded = keras.saving.load_model(tmp_path / "job" / "fold1" / "network-1.keras")

    window = probe_windows(data, task.windowing)[0]
    window[3] -= 100  # under the floor of the networks that have one
    expected = task.scores(network, window)
    np.testing.assert_equal(task.scores(loaded, window), expected)
    assert [output.name for output in session.get_outputs()] == sorted(expected)
    found = session.run(None, {"features": window[None]})
    for head, scores in zip(sorted(expected), found, strict=True):
        assert expected[head].std() > 1e-4
        np.testing.assert_allclose(scores[0], expected[head], atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "wrong"),
    [
        ("ReLU", lambda b, layer, x: x),
        ("ReLU", lambda b, layer, x: b.Log(b.Neg(b.Relu(x)))),  # not a number
        # Right for a whole window only.
        ("ReLU", lambda b, layer, x: b.Mul(b.Relu(x), b.Cast(b.Greater(b.Size(x), 200), to=1))),
    ],
)
def test_a_wrong_converter_fails_the_export(kind, wrong, data, tmp_path, monkeypatch):
    saved(MODELS["compact"], data, tmp_path / "job")
    monkeypatch.setitem(CONVERTERS, kind, wrong)
    with pytest.raises(UserError, match="fold1/network-1 does not match the trained network"):
        export([tmp_path / "job"], False, tmp_path)
    assert not list(tmp_path.rglob("*.onnx"))


@pytest.mark.parametrize("model", [Gmm(components=4), AlwaysOn()], ids=lambda model: model.kind)
def test_a_fitted_model_is_checked_too_even_on_digital_silence(model, tmp_path):
    data = toy_data(tmp_path)
    features = {name: np.tile(frames, 8) for name, frames in data.store.items()}
    for frames in features.values():
        frames[10:40:9] = -160
    write_store(tmp_path / "store", [(k, [x]) for k, x in features.items()], data.store.grid)
    fit(model, tmp_path, [tmp_path / "store"], [Split(fold=1)], 0, tmp_path / "job")
    export([tmp_path / "job"], False, tmp_path)

    path = tmp_path / "job" / "fold1" / "network-1.npz"
    graph = Graph.load(path)
    graph.layers[-1].weights["bias"] *= -1
    graph.save(path)
    with pytest.raises(UserError, match="does not match"):
        export([tmp_path / "job"], False, tmp_path)


def random_network(random):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    def pair():
        return pick(1, 2, 3), pick(1, 2, 3, 4)

    def activation():
        return pick(None, None, "relu", "relu", "tanh", "sigmoid", "softmax", "gelu")

    features = keras.Input((pick(37, 40), 16))
    hidden = layers.Conv2D(4, 1, activation=activation())(Spectrogram()(features))
    convolved = layers.Conv2D(
        4,
        pair(),
        padding=pick("same", "valid"),
        activation=activation(),
        use_bias=pick(True, False),
        **pick({"strides": pair()}, {"dilation_rate": pair()}, {"groups": 2}),
    )(hidden)
    pooling = pick(layers.MaxPooling2D, layers.AveragePooling2D)
    hidden = pooling(pair(), pick(None, 1, pair()), pick("same", "valid"))(convolved)
    other = layers.ReLU(**pick({}, {}, {}, {"max_value": 0.1}, {"negative_slope": 0.3}))(hidden)
    join = pick(layers.Add(), layers.Concatenate(), layers.Concatenate(pick(-1, 1, 2)))
    hidden = Frames(average=pick(True, False))(join([hidden, other, other]))
    odd = pick({"go_backwards": True}, {"activation": "relu"}, {"use_bias": False})
    hidden = layers.LSTM(3, return_sequences=True, **pick({}, {}, {}, odd))(hidden)
    shared = layers.Dense(3, activation(), use_bias=pick(True, False))
    return keras.Model([features], {"frames": shared(shared(hidden))})


def test_any_small_network_is_converted_rightly_or_refused():
    converted = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        network = random_network(random)
        randomise(network, random)
        try:
            session = open_session(to_onnx(Graph.of(network)))
        except NotCovered as error:
            assert any(layer.name in str(error) for layer in network.layers)
            continue
        features = random.normal(size=(2, *network.inputs[0].shape[1:])).astype(np.float32)
        (found,) = session.run(None, {"features": features})
        np.testing.assert_allclose(found, network([features])["frames"], atol=1e-5, err_msg=seed)
        converted.append(seed)
    assert 5 < len(converted) < 35


class Dropout(keras.Layer):
    def call(self, values):
        return 2 * values


@pytest.mark.parametrize(
    "step",
    [
        lambda x: Dropout()(x),  # only its name is that of a known layer
        lambda x: x + x,
        lambda x: layers.Dropout(0.5)(x, training=True),
        lambda x: layers.Dense(2)(Spectrogram()(x)),
        lambda x: layers.Add()([x, Spectrogram()(x)]),
    ],
)
def test_what_only_looks_covered_is_refused(step):
    features = keras.Input((4, 4))
    with pytest.raises(NotCovered):
        to_onnx(Graph.of(keras.Model([features], {"frames": step(features)})))


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("stages.export", "keras tensorflow"), ("plan.targets", "keras tensorflow onnx sklearn")],
)
def test_only_training_starts_keras(module, unwanted):
    script = f"import sys, sedflow.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not set(unwanted.split()) & set(loaded)
