"""Each kind of layer as ONNX operators.

Keras's own export takes seconds, needs TensorFlow, and leaves recurrent layers as slow loops.
These use ONNX's native operators, and keep spectrograms as (batch, channels, bands, frames).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from sedflow.training.graph import Layer


class Builder:
    """`builder.Relu(x)` adds that operator and returns its output's name."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __getattr__(self, operator: str) -> Callable[..., str]:
        def add(*inputs: Any, **attributes: Any) -> str:
            names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
            output = f"{operator}{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, names, [output], **attributes))
            return output

        return add

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def standardise(b: Builder, layer: Layer, x: str) -> str:
    if range_db := layer.options.get("range_db"):
        x = b.Max(x, b.Sub(b.ReduceMax(x, [1, 2]), range_db))
    return b.Div(b.Sub(x, layer.weights["mean"]), layer.weights["deviation"])


def spectrogram(b: Builder, layer: Layer, x: str) -> str:
    x = b.Unsqueeze(b.Transpose(x, perm=[0, 2, 1]), [1])
    planes = [
        b.AveragePool(x, kernel_shape=[1, n], pads=[0, n // 2, 0, n // 2]) if n > 1 else x
        for n in layer.options.get("scales", [1])
    ]
    return b.Concat(*planes, axis=1)


def contrast(b: Builder, layer: Layer, x: str) -> str:
    size = [1, layer.options["stretch_frames"]]
    floor = b.ReduceMin(b.AveragePool(x, kernel_shape=size, strides=size), [3])
    return b.Concat(x, b.Sub(x, floor), axis=1)


def frames(b: Builder, layer: Layer, x: str) -> str:
    if layer.options["average"]:
        return b.Transpose(b.ReduceMean(x, [2], keepdims=0), perm=[0, 2, 1])
    return b.Reshape(b.Transpose(x, perm=[0, 3, 2, 1]), [0, 0, -1])


def convolution(b: Builder, layer: Layer, x: str) -> str:
    kernel = layer.weights["kernel"].transpose(3, 2, 0, 1)
    bias = layer.weights.get("bias", np.zeros(len(kernel)))
    return b.Conv(x, kernel, bias, pads=[size // 2 for size in kernel.shape[2:]] * 2)


def pool(b: Builder, layer: Layer, x: str) -> str:
    operator = b.MaxPool if layer.kind == "MaxPooling2D" else b.AveragePool
    return operator(x, kernel_shape=layer.options["pool_size"], strides=layer.options["strides"])


def batch_norm(b: Builder, layer: Layer, x: str) -> str:
    weights = (layer.weights[key] for key in ("gamma", "beta", "mean", "variance"))
    return b.BatchNormalization(x, *weights, epsilon=1e-3)


def gated_norm(b: Builder, layer: Layer, x: str) -> str:
    x = batch_norm(b, layer, x)
    linear = b.Conv(x, layer.weights["kernel"].T[:, :, None, None], layer.weights["bias"])
    return b.Mul(linear, b.Sigmoid(x))


def mish(b: Builder, layer: Layer, x: str) -> str:
    # With s = sigmoid(-x), tanh(softplus(x)) = (1 - s²) / (1 + s²); the Mish operator is slow.
    small = b.Sigmoid(b.Neg(x))
    square = b.Mul(small, small)
    return b.Mul(x, b.Div(b.Sub(1.0, square), b.Add(1.0, square)))


def dense(b: Builder, layer: Layer, x: str) -> str:
    x = b.Add(b.MatMul(x, layer.weights["kernel"]), layer.weights["bias"])
    activation = layer.options["activation"]
    return x if activation == "linear" else getattr(b, activation.capitalize())(x)


def _recurrent(
    b: Builder, operator: str, x: str, kernel: Any, loop: Any, biases: Any, **attributes: Any
) -> str:
    """The weights' first axis is the direction."""
    x = b.Transpose(x, perm=[1, 0, 2])
    kernel, loop = kernel.transpose(0, 2, 1), loop.transpose(0, 2, 1)
    x = getattr(b, operator)(
        x, kernel, loop, np.hstack(biases), hidden_size=loop.shape[2], **attributes
    )
    return b.Reshape(b.Transpose(x, perm=[2, 0, 1, 3]), [0, 0, -1])


def bi_gru(b: Builder, layer: Layer, x: str) -> str:
    kernel, loop, *biases = (layer.weights[key] for key in ("kernel", "loop", "bias", "loop_bias"))
    return _recurrent(
        b, "GRU", x, kernel, loop, biases, direction="bidirectional", linear_before_reset=1
    )


def packed_rnn(b: Builder, layer: Layer, x: str) -> str:
    kernel, loop, bias = (layer.weights[key][None] for key in ("kernel", "loop", "bias"))
    return _recurrent(b, "RNN", x, kernel, loop, [bias, 0 * bias], activations=["Relu"])


def lstm(b: Builder, layer: Layer, x: str) -> str:
    def in_onnx_order(key: str) -> np.ndarray:
        into, forget, cell, out = np.split(layer.weights[key], 4, axis=-1)
        return np.concatenate([into, out, forget, cell], axis=-1)[None]

    kernel, loop, bias = map(in_onnx_order, ("kernel", "recurrent_kernel", "bias"))
    return _recurrent(b, "LSTM", x, kernel, loop, [bias, 0 * bias])


def attention_pool(b: Builder, layer: Layer, scores: str, logits: str) -> str:
    weights = b.Max(b.Softmax(logits, axis=2 if layer.options["over"] == "classes" else 1), 1e-7)
    return b.Div(b.ReduceSum(b.Mul(scores, weights), [1]), b.ReduceSum(weights, [1]))


def mixture_ratio(b: Builder, layer: Layer, x: str) -> str:
    """The sigmoid of each class's log-likelihood ratio, averaged over the frames ahead."""
    kernel, bias = layer.weights["kernel"], layer.weights["bias"]
    powers = b.Concat(x, b.Mul(x, x), axis=2)
    terms = b.Add(b.MatMul(powers, kernel.reshape(len(kernel), -1)), bias.ravel())
    likelihoods = b.ReduceLogSumExp(b.Reshape(terms, [0, 0, *bias.shape]), [4], keepdims=0)
    ratios = b.Transpose(b.MatMul(likelihoods, [1.0, -1.0]), perm=[0, 2, 1])
    ahead = layer.options["frames"]
    ratios = b.AveragePool(ratios, kernel_shape=[ahead], pads=[0, ahead - 1])
    return b.Sigmoid(b.Transpose(ratios, perm=[0, 2, 1]))


CONVERTERS: dict[str, Callable[..., str]] = {
    "Add": lambda b, layer, first, second: b.Add(first, second),
    "AttentionPool": attention_pool,
    "AveragePooling2D": pool,
    "BatchNorm": batch_norm,
    "BiGru": bi_gru,
    "Concatenate": lambda b, layer, *parts: b.Concat(*parts, axis=2),
    "Contrast": contrast,
    "Conv2D": convolution,
    "Dense": dense,
    "Dropout": lambda b, layer, x: x,
    "Frames": frames,
    "GatedNorm": gated_norm,
    "LSTM": lstm,
    "MaxPooling2D": pool,
    "Mish": mish,
    "MixtureRatio": mixture_ratio,
    "PackedRnn": packed_rnn,
    "Spectrogram": spectrogram,
    "ReLU": lambda b, layer, x: b.Relu(x),
    "Standardise": standardise,
}
