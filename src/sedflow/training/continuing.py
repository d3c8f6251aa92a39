"""Training that goes on from a detector's weights, which travel in its ONNX files' metadata."""

import base64
import io
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from sedflow.core.errors import UserError
from sedflow.training.graph import Graph, Layer

WEIGHTS_KEY = "sedflow.weights"
HEADS = {"output_scores": "scores"}  # one layer has either name, with tags or without
BY_CLASS = ("scores", "onsets", "offsets", "output_attention")


def with_weights(exported: bytes, graph: Graph) -> bytes:
    """The export merges layers, so its own weights can't be turned back."""
    model, arrays = onnx.load_model_from_string(exported), io.BytesIO()
    weights: dict[str, Any] = {
        f"{place}.{name}": array
        for place, layer in _by_place(graph).items()
        for name, array in layer.weights.items()
    }
    np.savez(arrays, **weights)
    model.metadata_props.add(key=WEIGHTS_KEY, value=base64.b64encode(arrays.getvalue()).decode())
    return model.SerializeToString()


def take_weights(network: Any, path: Path, earlier: list[str], classes: list[str]) -> None:
    """A class that is not among the `earlier` ones keeps the network's own first weights."""
    metadata = onnx.load_model_from_string(path.read_bytes()).metadata_props
    text = next((each.value for each in metadata if each.key == WEIGHTS_KEY), None)
    if text is None:
        raise UserError(f"{path} holds no weights to train on. Remove `start_from`.")
    saved = np.load(io.BytesIO(base64.b64decode(text)))
    shared = [label for label in classes if label in earlier]
    new, old = ([each.index(label) for label in shared] for each in (classes, earlier))
    for place, layer in _by_place(Graph.of(network)).items():
        for variable in network.get_layer(layer.name).weights:
            if (key := f"{place}.{variable.name}") in saved:
                value, is_by_class = layer.weights[variable.name], place.split()[0] in BY_CLASS
                if is_by_class:
                    value[..., new] = saved[key][..., old]
                variable.assign(value if is_by_class else saved[key])


def _by_place(graph: Graph) -> dict[str, Layer]:
    """Keras numbers its layers through a whole process, so they are numbered afresh."""
    places, counts = {}, Counter[str]()
    for layer in (each for each in graph.layers if each.weights):
        name = HEADS.get(layer.name) or re.sub(r"_\d+$", "", layer.name)
        counts[name] += 1
        places[f"{name} {counts[name]}"] = layer
    return places
