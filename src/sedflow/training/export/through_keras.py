"""The export of any Keras network that takes windows of one length."""

import tempfile
from bisect import bisect_left
from contextlib import suppress
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
from tf2onnx.handler import tf_op

from sedflow.inference.windowing import Windowing
from sedflow.io.runtime import open_session
from sedflow.training.export import to_onnx
from sedflow.training.export.builder import OPSET, Builder
from sedflow.training.export.converters import NotCovered
from sedflow.training.graph import Graph
from sedflow.training.probes import TOLERANCE


def any_network_to_onnx(network: keras.Model, windowing: Windowing) -> bytes:
    """As in training, a short window repeats up to the full length. Its scores are cut back."""
    try:
        converted = to_onnx(Graph.of(network))
    except NotCovered:
        converted = _keras_export(network)
    inner = onnx.compose.add_prefix(onnx.load_from_string(converted), "network/")

    b = Builder()
    frames = b.Shape("features", start=1, end=2)
    whole = b.Gather("features", b.Mod(np.arange(windowing.window_frames), frames), axis=1)
    b.nodes += [onnx.helper.make_node("Identity", [whole], [inner.graph.input[0].name])]
    b.nodes += inner.graph.node
    b.constants += inner.graph.initializer
    b.opsets = list(inner.opset_import)
    scored = b.Div(b.Add(frames, windowing.pooling - 1), windowing.pooling)
    return b.model({"frames": b.Slice(inner.graph.output[0].name, [0], scored, [1])})


def first_unexportable(network: keras.Model, window: np.ndarray) -> str:
    """The name and type of the first layer whose export fails, or gives other values."""
    depths = sorted(network._nodes_by_depth, reverse=True)[1:]  # the deepest is the input
    steps = [node for depth in depths for node in network._nodes_by_depth[depth]]

    def fails_by(last: int) -> bool:
        outputs = [tensor for node in steps[: last + 1] for tensor in node.outputs]
        with suppress(Exception):
            start = keras.Model(network.inputs[0], outputs)
            session = open_session(_keras_export(start))
            found = session.run(None, {session.get_inputs()[0].name: window[None]})
            pairs = zip(found, keras.tree.flatten(start(window[None])), strict=True)
            return not all(np.allclose(*pair, TOLERANCE, TOLERANCE) for pair in pairs)
        return True

    layer = steps[bisect_left(range(len(steps) - 1), True, key=fails_by)].operation
    return f"`{layer.name}` ({type(layer).__name__})"


@tf_op(["Erfc", "Expm1", "Log1p"])
class _MissingOperators:
    """Rules that tf2onnx lacks. GELU needs the first."""

    @classmethod
    def version_9(cls, graph: Any, node: Any, **_: Any) -> None:
        def of(operator: str, *inputs: str) -> str:
            return graph.make_node(operator, inputs).output[0]

        x, one = node.input[0], graph.make_const(f"{node.name}/one", np.ones((), "f4")).output[0]
        if node.type == "Erfc":
            node.type, inputs = "Sub", [one, of("Erf", x)]
        elif node.type == "Expm1":
            node.type, inputs = "Sub", [of("Exp", x), one]
        else:
            node.type, inputs = "Log", [of("Add", one, x)]
        graph.replace_inputs(node, inputs)


def _keras_export(network: keras.Model) -> bytes:
    signature = [keras.InputSpec("float32", network.inputs[0].shape, name="features")]
    # Inlines the compiled function that Keras puts round a grouped convolution.
    tf.config.run_functions_eagerly(True)
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "network.onnx")
            network.export(path, "onnx", False, signature, opset_version=OPSET)
            return path.read_bytes()
    finally:
        tf.config.run_functions_eagerly(False)
