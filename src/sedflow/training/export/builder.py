"""Builds an ONNX model operator by operator."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 18, 8


class Builder:
    """`builder.Relu(x)` adds that operator and returns its output's name."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.opsets = [helper.make_opsetid("", OPSET)]

    def __getattr__(self, operator: str) -> Callable[..., str]:
        def add(*inputs: Any, **attributes: Any) -> str:
            names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            output = f"{operator}{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, names, [output], **attributes))
            return output

        return add

    def constant(self, value: Any, float_type: type = np.float32) -> str:
        array = np.asarray(value)
        array = array.astype(float_type if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def model(self, outputs: Mapping[str, str]) -> bytes:
        """From "features" (batch, frames, width) to named outputs (batch, frames or 1, classes)."""
        ends = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        features, *heads = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 3)
            for name in ("features", *sorted(outputs))
        )
        graph = helper.make_graph(self.nodes + ends, "sedflow", [features], heads, self.constants)
        model = helper.make_model(graph, opset_imports=self.opsets, ir_version=IR_VERSION)
        return model.SerializeToString()
