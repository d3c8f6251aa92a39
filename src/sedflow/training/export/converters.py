"""Each kind of layer as ONNX operators.

Keras's own export takes seconds, needs TensorFlow, and leaves recurrent layers as slow loops.
These use ONNX's native operators, and keep spectrograms as (batch, channels, bands, frames).
A converter pops each option that it honours, and `to_onnx` refuses any that is left.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from sedflow.training.export.builder import Builder
from sedflow.training.graph import Layer
from sedflow.training.levels import LOWEST_DB, RANGE_DB, SILENCE_DB, STRETCH_FRAMES, UNIT_DB


class NotCovered(Exception):
    """No converter reproduces a layer with these options."""


def _require(layer: Layer, key: str, *allowed: Any) -> Any:
    """An option that is not given counts as the first allowed value."""
    if (value := layer.options.pop(key, allowed[0])) not in allowed:
        raise NotCovered(f"{key}={value}")
    return value


def _last_axis(layer: Layer) -> int:
    """Where Keras's last axis lies."""
    return 1 if _require(layer, "rank", 3, 2, 4) == 4 else 2


def activate(b: Builder, layer: Layer, x: str) -> str:
    name = _require(layer, "activation", "linear", "relu", "sigmoid", "tanh", "softmax")
    if name == "softmax":
        return b.Softmax(x, axis=_last_axis(layer))
    return x if name == "linear" else getattr(b, name.capitalize())(x)


def standardise(b: Builder, layer: Layer, x: str) -> str:
    if range_db := layer.options.pop("range_db", None):
        x = b.Max(x, b.Sub(b.ReduceMax(x, [1, 2]), range_db))
    return b.Div(b.Sub(x, layer.weights["mean"]), layer.weights["deviation"])


def spectrogram(b: Builder, layer: Layer, x: str) -> str:
    x = b.Unsqueeze(b.Transpose(x, perm=[0, 2, 1]), [1])
    planes = [
        b.AveragePool(x, kernel_shape=[1, n], pads=[0, n // 2, 0, n // 2]) if n > 1 else x
        for n in layer.options.pop("scales", [1])
    ]
    return b.Concat(*planes, axis=1)


def relative_levels(b: Builder, layer: Layer, x: str) -> str:
    def mean(values: str, weights: str) -> str:
        return b.Div(b.ReduceSum(b.Mul(values, weights), [2]), b.ReduceSum(weights, [2]))

    stretches = {"kernel_shape": [STRETCH_FRAMES], "strides": [STRETCH_FRAMES]}
    x = b.Transpose(x, perm=[0, 2, 1])
    loudest = b.ReduceMax(x, [1])
    peak = b.ReduceMax(loudest, [2])
    x = b.Max(x, b.Sub(peak, RANGE_DB))
    levels = b.AveragePool(x, **stretches)
    deepest = b.MaxPool(b.Sub(peak, loudest), **stretches)
    heard = b.Add(b.Sigmoid(b.Sub(SILENCE_DB, deepest)), 1e-6)
    usual = mean(levels, heard)
    background = mean(levels, b.Mul(heard, b.Sigmoid(b.Sub(usual, levels))))
    trained = layer.weights["mean"][:, None]
    spectrum = b.Add(b.ReduceMean(usual, [1]), trained - trained.mean())
    planes = [
        b.Unsqueeze(b.Mul(b.Max(b.Sub(x, reference), lowest_db), 1 / UNIT_DB), [1])
        for reference, lowest_db in zip((spectrum, background), LOWEST_DB, strict=True)
    ]
    return b.Concat(*planes, axis=1)


def frames(b: Builder, layer: Layer, x: str) -> str:
    if layer.options.pop("average"):
        return b.Transpose(b.ReduceMean(x, [2], keepdims=0), perm=[0, 2, 1])
    return b.Reshape(b.Transpose(x, perm=[0, 3, 2, 1]), [0, 0, -1])


def _sliding(layer: Layer, extent: Any) -> dict[str, Any]:
    """The strides and padding of a kernel that spans `extent` bands and frames."""
    strides = layer.options.pop("strides")
    if _require(layer, "padding", "valid", "same") == "valid":
        return {"strides": strides}
    if max(strides) == 1:
        return {"pads": [(size - 1) // 2 for size in extent] + [size // 2 for size in extent]}
    if any(size < stride for size, stride in zip(extent, strides, strict=True)):
        raise NotCovered("`same` padding with strides longer than the kernel")
    return {"strides": strides, "auto_pad": "SAME_UPPER"}


def convolution(b: Builder, layer: Layer, x: str) -> str:
    """Over a spectrogram, or over the frames of (batch, frames, values)."""
    kernel = np.moveaxis(layer.weights["kernel"], (-1, -2), (0, 1))

    def channels_first(x: str) -> str:
        return b.Transpose(x, perm=[0, 2, 1]) if layer.kind == "Conv1D" else x

    bias = layer.weights.get("bias", np.zeros(len(kernel)))
    dilations, groups = layer.options.pop("dilation_rate"), layer.options.pop("groups")
    extent = ((np.array(kernel.shape[2:]) - 1) * dilations + 1).tolist()
    sliding = _sliding(layer, extent)
    x = b.Conv(channels_first(x), kernel, bias, dilations=dilations, group=groups, **sliding)
    return activate(b, layer, channels_first(x))


def pool(b: Builder, layer: Layer, x: str) -> str:
    operator = b.MaxPool if layer.kind == "MaxPooling2D" else b.AveragePool
    size = layer.options.pop("pool_size")
    return operator(x, kernel_shape=size, **_sliding(layer, size))


def concatenate(b: Builder, layer: Layer, *parts: str) -> str:
    _require(layer, "axis", -1)
    return b.Concat(*parts, axis=_last_axis(layer))


def add(b: Builder, layer: Layer, *parts: str) -> str:
    _last_axis(layer)  # refuses parts of different ranks
    return reduce(b.Add, parts)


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
    _require(layer, "rank", 3, 2)
    kernel = layer.weights["kernel"]
    bias = layer.weights.get("bias", np.zeros(kernel.shape[1]))
    return activate(b, layer, b.Add(b.MatMul(x, kernel), bias))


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
    for key in ("return_sequences", "use_bias"):
        _require(layer, key, True)
    _require(layer, "activation", "tanh")
    _require(layer, "recurrent_activation", "sigmoid")

    def in_onnx_order(key: str) -> np.ndarray:
        into, forget, cell, out = np.split(layer.weights[key], 4, axis=-1)
        return np.concatenate([into, out, forget, cell], axis=-1)[None]

    kernel, loop, bias = map(in_onnx_order, ("kernel", "recurrent_kernel", "bias"))
    return _recurrent(b, "LSTM", x, kernel, loop, [bias, 0 * bias])


def attention_pool(b: Builder, layer: Layer, scores: str, logits: str) -> str:
    weights = b.Max(
        b.Softmax(logits, axis=2 if layer.options.pop("over") == "classes" else 1), 1e-7
    )
    return b.Div(b.ReduceSum(b.Mul(scores, weights), [1]), b.ReduceSum(weights, [1]))


def mixture_ratio(b: Builder, layer: Layer, x: str) -> str:
    """The sigmoid of each class's log-likelihood ratio, averaged over the frames ahead."""
    kernel, bias = layer.weights["kernel"], layer.weights["bias"]
    # In float32, the large terms of a narrow component, such as digital silence's, would cancel.
    x = b.Cast(x, to=TensorProto.DOUBLE)
    terms = b.MatMul(
        b.Concat(x, b.Mul(x, x), axis=2), b.constant(kernel.reshape(len(kernel), -1), np.float64)
    )
    terms = b.Cast(b.Add(terms, b.constant(bias.ravel(), np.float64)), to=TensorProto.FLOAT)
    likelihoods = b.ReduceLogSumExp(b.Reshape(terms, [0, 0, *bias.shape]), [4], keepdims=0)
    ratios = b.Transpose(b.MatMul(likelihoods, [1.0, -1.0]), perm=[0, 2, 1])
    ahead = layer.options.pop("frames")
    ratios = b.AveragePool(ratios, kernel_shape=[ahead], pads=[0, ahead - 1])
    return b.Sigmoid(b.Transpose(ratios, perm=[0, 2, 1]))


CONVERTERS: dict[str, Callable[..., str]] = {
    "Activation": activate,
    "Add": add,
    "AttentionPool": attention_pool,
    "AveragePooling2D": pool,
    "BatchNorm": batch_norm,
    "BiGru": bi_gru,
    "Concatenate": concatenate,
    "Conv1D": convolution,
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
    "RelativeLevels": relative_levels,
    "ReLU": lambda b, layer, x: b.Relu(x),
    "Standardise": standardise,
}
