import keras
import numpy as np
import pytest
from support.toy import BANDS, MODELS

from sedflow.inference.network import Network
from sedflow.training.export import to_onnx
from sedflow.training.graph import Graph

VARIANT = {"pre_activation": True, "last_bands": "flatten", "attention_over": "time"}


@pytest.mark.parametrize(
    "model",
    [*MODELS.values(), MODELS["dense-crnn"].model_copy(update=VARIANT)],
    ids=lambda model: model.kind,
)
def test_onnx_gives_what_keras_gives(model, data, tmp_path):
    task = model.task(data, seed=0)
    network = task.learner().networks[0]
    random = np.random.default_rng(0)
    for weight in network.weights:
        positive = weight.name in ("variance", "deviation")
        weight.assign(random.uniform(*((0.5, 2) if positive else (-0.6, 0.6)), weight.shape))
    window = random.normal(size=(task.windowing.window_frames, BANDS)).astype(np.float32)
    window[3] -= 100  # under the floor of the networks that have one
    inputs = [window if model.kind == "mlp" else window[None]]
    inputs += [np.ones((1, *other.shape[1:]), np.float32) for other in network.inputs[1:]]
    expected = network(inputs)

    Graph.of(network).save(tmp_path / "network.npz")
    exported = Network(to_onnx(Graph.load(tmp_path / "network.npz")), task.windowing)
    found = exported.session.run(None, {"features": window[None]})

    assert exported.heads == sorted(expected)
    for head, scores in zip(exported.heads, found, strict=True):
        wanted = keras.ops.convert_to_numpy(expected[head])
        assert wanted.std() > 1e-4
        np.testing.assert_allclose(scores.squeeze(), wanted.squeeze(), atol=1e-4)
