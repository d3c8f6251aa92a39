"""A trained network as plain data, so that exporting it needs no Keras."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sedflow.io.files import atomic


class Layer(NamedTuple):
    name: str
    kind: str
    inputs: list[str]
    options: dict[str, Any]
    weights: dict[str, np.ndarray]


class Graph(NamedTuple):
    """The first layer is the features; any other input serves training only."""

    layers: list[Layer]
    outputs: dict[str, str]  # the layer that gives each head

    def save(self, path: Path) -> None:
        outline = [layer._replace(weights=list(layer.weights)) for layer in self.layers]  # type: ignore[arg-type]
        arrays: dict[str, Any] = {
            f"{layer.name}.{key}": value
            for layer in self.layers
            for key, value in layer.weights.items()
        }
        with atomic(path) as partial:
            np.savez(partial, outline=json.dumps([outline, self.outputs]), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Graph":
        with np.load(path) as saved:
            outline, outputs = json.loads(saved["outline"].item())
            layers = [
                Layer(name, kind, inputs, options, {key: saved[f"{name}.{key}"] for key in keys})
                for name, kind, inputs, options, keys in outline
            ]
        return cls(layers, outputs)

    @classmethod
    def chain(cls, *steps: tuple[str, dict[str, Any], dict[str, np.ndarray]]) -> "Graph":
        """Each step is a layer's (kind, options, weights), and reads the one before."""
        layers = [Layer("features", "InputLayer", [], {}, {})]
        for number, (kind, options, weights) in enumerate(steps):
            layers.append(Layer(f"layer{number}", kind, [layers[-1].name], options, weights))
        return cls(layers, {"frames": layers[-1].name})

    @classmethod
    def of(cls, network: Any) -> "Graph":
        """From a functional Keras model."""
        nodes = [
            node for _, nodes in sorted(network._nodes_by_depth.items())[::-1] for node in nodes
        ]
        first = _maker(network.inputs[0])
        layers = sorted(map(_describe, nodes), key=lambda each: each.name != first)
        return cls(layers, {head: _maker(tensor) for head, tensor in network.output.items()})


def _maker(tensor: Any) -> str:
    """The layer's name, and the number of the call if it is called more than once."""
    layer, call, _ = tensor._keras_history
    return f"{layer.name}#{call}" if call else layer.name


def _describe(node: Any) -> Layer:
    """A user's layer or a bare operation keeps its module's name, so no converter takes it."""
    layer, kind = node.operation, type(node.operation)
    name, inputs = _maker(node.outputs[0]), [_maker(each) for each in node.input_tensors]
    if not kind.__module__.startswith(("keras.src.layers.", "sedflow.")):
        return Layer(name, f"{kind.__module__}.{kind.__name__}", inputs, {}, {})
    arguments = {f"call {key}": value for key, value in node.arguments.kwargs.items()}
    arguments |= {"call arguments": len(node.arguments.args) > 1}
    ranks = {each.ndim for each in node.input_tensors}
    options = layer.get_config() | arguments | {"rank": ranks.pop() if len(ranks) == 1 else None}
    weights = {each.name: np.array(each.numpy()) for each in layer.weights}
    return Layer(name, kind.__name__, inputs, options, weights)
