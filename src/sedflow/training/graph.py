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

        def maker(tensor: Any) -> str:
            return tensor._keras_history.operation.name

        def describe(layer: Any) -> Layer:
            inputs = layer.input if isinstance(layer.input, list) else [layer.input]
            weights = {each.name: np.array(each.numpy()) for each in layer.weights}
            names = [maker(each) for each in inputs]
            return Layer(layer.name, type(layer).__name__, names, layer.get_config(), weights)

        layers = sorted(
            map(describe, network.layers), key=lambda each: each.name != maker(network.inputs[0])
        )
        return cls(layers, {head: maker(tensor) for head, tensor in network.output.items()})
