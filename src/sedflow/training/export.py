"""A network as a float32 ONNX model."""

from onnx import TensorProto, helper

from sedflow.training.graph import Graph
from sedflow.training.onnx_layers import CONVERTERS, Builder

OPSET, IR_VERSION = 18, 8


def to_onnx(graph: Graph) -> bytes:
    """From "features" (batch, frames, width) to an output (batch, frames or 1, classes) a head."""
    builder = Builder()
    values = {graph.layers[0].name: "features"}
    for layer in graph.layers:
        if layer.kind != "InputLayer":
            inputs = [values[name] for name in layer.inputs if name in values]
            values[layer.name] = CONVERTERS[layer.kind](builder, layer, *inputs)
    for head, name in graph.outputs.items():
        builder.nodes.append(helper.make_node("Identity", [values[name]], [head]))

    features, *heads = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 3)
        for name in ("features", *sorted(graph.outputs))
    )
    body = helper.make_graph(builder.nodes, "sedflow", [features], heads, builder.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(body, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()
