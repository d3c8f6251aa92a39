"""A trained network as a float32 ONNX model."""

import re
from typing import Any

from sedflow.training.export.builder import Builder
from sedflow.training.export.converters import CONVERTERS, NotCovered
from sedflow.training.graph import Graph, Layer

# Options that matter only in training, or that the shapes of the weights already tell.
IRRELEVANT = re.compile(
    "name|dtype|trainable|autocast|rank|units|filters|kernel_size|use_bias|unroll|unit_forget_bias"
    "|seed|rate|noise_shape|momentum|deviation|.*(dropout|initializer|regularizer|constraint)"
)
NEUTRAL = {"data_format": "channels_last", "negative_slope": 0, "threshold": 0}


def to_onnx(graph: Graph) -> bytes:
    """Raises `NotCovered` for a layer or an option that no converter reproduces."""
    builder = Builder()
    values = {graph.layers[0].name: "features"}
    for layer in graph.layers:
        if layer.kind != "InputLayer":
            inputs = [values[name] for name in layer.inputs if name in values]
            try:
                values[layer.name] = _convert(builder, layer, inputs)
            except NotCovered as error:
                raise NotCovered(f"layer {layer.name} ({layer.kind}): {error}") from None
    return builder.model({head: values[name] for head, name in graph.outputs.items()})


def _convert(builder: Builder, layer: Layer, inputs: list[str]) -> str:
    """A converter takes out the options that it honours. The others must have no effect."""
    if layer.kind not in CONVERTERS:
        raise NotCovered("no converter")
    options = dict(layer.options)
    output = CONVERTERS[layer.kind](builder, layer._replace(options=options), *inputs)
    if left := {key: value for key, value in options.items() if _has_effect(key, value)}:
        raise NotCovered(str(left))
    return output


def _has_effect(key: str, value: Any) -> bool:
    is_off = value is None or value is False or value == NEUTRAL.get(key)
    return not (is_off or IRRELEVANT.fullmatch(key))
