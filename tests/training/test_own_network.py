import textwrap
from dataclasses import replace

import keras
import numpy as np
import pytest

from sedflow.core.errors import UserError
from sedflow.datasets.manifest import STRONG
from sedflow.inference.network import Network, exported_networks
from sedflow.models.own_network import OwnNetwork
from sedflow.stages.export import export
from sedflow.training.trainer import Trainer

HEAD = "import keras\nimport numpy as np\nfrom keras import layers, ops\n\ndef build(x, classes):\n"
SCORES = 'return layers.Dense(classes, "sigmoid")(x)'
SMALL = {"window_frames": 64, "batch_frames": 128, "epochs": 1, "epoch_steps": 2}
EVERYTHING = """
    class Positions(keras.Layer):
        def build(self, shape):
            self.table = self.add_weight(shape[1:])
            self.constant = np.random.normal(size=shape[1:]).astype("float32")

        def call(self, x):
            return x + self.table + ops.cast(self.constant, x.dtype)

    x = layers.Reshape((x.shape[1] // 3, 3 * x.shape[2]))(x)
    x = layers.Conv1D(4, 3, padding="same", dilation_rate=2, activation="gelu")(x)
    x = ops.log1p(ops.abs(layers.Conv1D(4, 1, groups=2, activation="celu")(x)))
    x = layers.Dropout(0.1)(layers.BatchNormalization()(x))
    x = Positions()(layers.Lambda(lambda values: values * 2)(x))
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 2)(x, x))
    x = layers.Bidirectional(layers.GRU(3, return_sequences=True))(x)
    return layers.TimeDistributed(layers.Dense(classes, "sigmoid"))(x)
"""


@pytest.fixture
def own(tmp_path, data):
    """The task of a network whose `build` has these lines, the first of which is line 6."""

    def task(*lines, loss=None, data=data, **settings):
        path = tmp_path / "net.py"
        body = textwrap.indent(textwrap.dedent("\n".join(lines)), "    ")
        path.write_text(f"{HEAD}{body}\n\ndef loss(labels, scores):\n    return {loss}\n")
        settings = SMALL | settings | {"build": f"{path}:build", "loss": loss and f"{path}:loss"}
        return OwnNetwork(**settings).task(data, seed=0)

    return task


@pytest.fixture
def bfloat16():
    keras.config.set_dtype_policy("mixed_bfloat16")
    yield
    keras.config.set_dtype_policy("float32")


def test_every_usual_layer_trains_in_bfloat16_and_detects(own, data, tmp_path, bfloat16):
    task, trainer = own(EVERYTHING), Trainer()
    trainer.train(task, None, None, tmp_path / "job" / "fold1")
    export([tmp_path / "job"], False, tmp_path)
    ((path, windowing),) = exported_networks(tmp_path, "fold1")
    assert (windowing.window_frames, windowing.pooling) == (63, 3)

    exported, features = Network(path.read_bytes(), windowing), data.store["strong/0.wav"]
    for frames in (1, 17, 63, 64, 149):
        scores = np.concatenate(list(exported.scores([features[:frames]])))
        assert scores.shape == (-(-frames // 3), 1, 2)
    trained = trainer.learner.networks[0]
    assert {layer.compute_dtype for layer in trained.layers} == {"bfloat16", "float32"}
    expected = trained([features[None, :63]])["frames"][0]
    np.testing.assert_allclose(exported.run(features[:63])[:, 0], expected, atol=0.02)


@pytest.mark.parametrize("padding", ["valid", "same"])
@pytest.mark.parametrize("k", [1, 2, 3, 5, 7, 16, 30, 60, 100, 128])
def test_any_whole_pooling_is_found(own, k, padding):
    task = own(f"x = layers.MaxPooling1D({k}, padding='{padding}')(x)", SCORES, window_frames=512)
    assert (task.frames, task.pooling) == (512 // k * k, k)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["x = 1 / 0"], r"ZeroDivisionError in .*net.py:6: division by zero"),
        (["import not_installed"], r"ModuleNotFoundError in .*net.py:6"),
        (["pass"], r"must return a tensor of \(batch, frames / k, 2\).* gives NoneType"),
        (["return layers.Dense(5, 'sigmoid')(x)"], r"it gives \(None, 64, 5\)"),
        (["x = layers.Flatten()(x)", SCORES], r"it gives \(None, 2\)"),
        (["x = layers.Conv1D(2, 3)(x)", SCORES], r'64 frames into 62.*padding="same"'),
        (["return layers.Dense(classes)(x)"], "from 0 to 1.*sigmoid"),
        (["return layers.Dense(classes, 'relu', kernel_initializer='zeros')(x)"], "from 0 to 1"),
        (
            [
                "import tensorflow as tf",
                "x = layers.Dense(3)(x)",
                "x = layers.Lambda(lambda x: tf.math.digamma(x * x + 1), name='odd')(x)",
                "x = layers.Dense(3)(x)",
                SCORES,
            ],
            r"layer `odd` \(Lambda\) .* can't be exported",
        ),
        (["x = layers.Dropout(0.5, name='on')(x, training=True)", SCORES], "layer `on`"),
    ],
)
def test_a_mistake_is_named_before_any_training(own, lines, message, tmp_path):
    with pytest.raises(UserError, match=message):
        Trainer().train(own(*lines), None, None, tmp_path / "fold1")
    assert not (tmp_path / "fold1").exists()


def test_an_exception_in_the_loss_is_named_before_any_training(own, tmp_path):
    with pytest.raises(UserError, match=r"(?s)NameError in .*net.py.*misspelt"):
        Trainer().train(own(SCORES, loss="misspelt"), None, None, tmp_path / "fold1")
    assert not (tmp_path / "fold1").exists()


@pytest.mark.parametrize(
    ("loss", "counted"),
    [
        ("ops.square(labels - scores)", 1),
        ("keras.losses.mean_squared_error(labels, scores)", 1),
        ("ops.mean(ops.square(labels - scores))", 0.5),
    ],
)
def test_the_users_loss_is_used_and_learns_nothing_from_padding(own, data, loss, counted):
    data.manifest.tags.clear()
    task = own(SCORES, loss=loss, data=replace(data, recordings=data.manifest.part(STRONG)))
    learner, batch = Trainer().prepare(task), task.batch(0)
    batch["weights"][:, :32], batch["weights"][:, 32:] = 1, 0
    scores = learner.networks[0]([batch["features"]])["frames"]
    expected = counted * np.mean(np.square(batch["frames"] - scores)[:, :32])
    assert float(learner(batch)) == pytest.approx(expected, rel=1e-4)


def test_a_network_that_keras_cannot_serialise_still_leaves_its_weights(own, tmp_path):
    task = own("import math", "x = layers.Lambda(lambda x: x * math.pi)(x)", SCORES)
    network, restored = task.network(), task.network()
    network.set_weights([each + 1 for each in network.get_weights()])
    task.save(network, tmp_path / "network-1.keras")
    restored.load_weights(tmp_path / "network-1.weights.h5")
    np.testing.assert_equal(restored.get_weights(), network.get_weights())
    assert not (tmp_path / "network-1.keras").exists()


def test_tags_teach_a_network_that_gives_only_frames(own):
    task = own(SCORES)
    learner, batch = Trainer().prepare(task), task.batch(0)
    assert float(learner(batch)) != float(learner(batch | {"tags": 1 - batch["tags"]}))


def test_the_identity_follows_the_content_of_every_local_module_but_no_path(tmp_path):
    files = {
        "net.py": "import numpy\ndef build(x, classes):\n    from parts import blocks\n",
        "parts/__init__.py": "",
        "parts/blocks.py": "from . import sizes\nimport common\n",
        "parts/sizes.py": "from .blocks import *\n",
        "common.py": "",
        "weights.npy": "",
    }

    def identity(folder, changed=None):
        for name, text in (files | {"unused.py": ""}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text + "edited = 1\n" * (name == changed))
        return OwnNetwork(build=f"{folder}/net.py:build", reads=[folder / "weights.npy"]).identity

    first = identity(tmp_path / "first")
    assert identity(tmp_path / "moved", "unused.py") == first
    assert len({first, *(identity(tmp_path / "first", name) for name in files)}) == 1 + len(files)
