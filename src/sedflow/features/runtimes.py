"""Runs an encoder's ONNX or TFLite file from memory, so that it can read no other file."""

from queue import Empty, SimpleQueue
from typing import Any, Protocol

import numpy as np

from sedflow.core.errors import UserError


class EncoderModel(Protocol):
    """A model with one input. `run` may be called from several threads at once."""

    input_shapes: list[list[int | None]]  # None stands for a length that is free
    outputs: dict[str, list[int | None]]
    tensors: list[str]  # the outputs, and every tensor that the model computes on the way
    metadata: dict[str, str]

    def choose_output(self, name: str) -> None: ...

    def run(self, values: np.ndarray) -> np.ndarray: ...


def is_tflite(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def parse_model(content: bytes) -> EncoderModel:
    return TfliteModel(content) if is_tflite(content) else OnnxModel(content)


class OnnxModel:
    def __init__(self, content: bytes) -> None:
        import onnx

        self._model = onnx.load_from_string(content)
        graph = self._model.graph
        weights = {each.name for each in graph.initializer}
        inputs = [each for each in graph.input if each.name not in weights]
        self._inputs = [each.name for each in inputs]
        self.input_shapes = [self._shape(each) for each in inputs]
        self.outputs = {each.name: self._shape(each) for each in graph.output}
        self.tensors = [name for node in graph.node for name in node.output]
        self.metadata = {each.key: each.value for each in self._model.metadata_props}

    @staticmethod
    def _shape(value: Any) -> list[int | None]:
        return [d.dim_value if d.dim_value > 0 else None for d in value.type.tensor_type.shape.dim]

    def choose_output(self, name: str) -> None:
        from sedflow.io.runtime import open_session

        del self._model.graph.output[:]
        self._model.graph.output.add().name = name
        self._session = open_session(self._model.SerializeToString())
        del self._model

    def run(self, values: np.ndarray) -> np.ndarray:
        return self._session.run(None, {self._inputs[0]: values})[0]


class TfliteModel:
    def __init__(self, content: bytes) -> None:
        try:
            from ai_edge_litert import schema_py_generated as schema
        except ImportError:
            raise UserError(
                "A TFLite encoder needs LiteRT. Install it with `pip install ai-edge-litert`."
            ) from None

        self._content = bytearray(content)
        model = schema.Model.GetRootAs(self._content)
        codes = map(model.OperatorCodes, range(model.OperatorCodesLength()))
        if model.ExternalBufferGroupsLength() or any(each.CustomCode() for each in codes):
            raise ValueError("it needs other files, or operators that are not built into LiteRT")
        self._graph = graph = model.Subgraphs(0)
        tensors = list(map(graph.Tensors, range(graph.TensorsLength())))
        self.tensors = [each.Name().decode() for each in tensors]
        self.input_shapes = [self._shape(tensors[index]) for index in graph.InputsAsNumpy()]
        self.outputs = {self.tensors[i]: self._shape(tensors[i]) for i in graph.OutputsAsNumpy()}
        self.metadata: dict[str, str] = {}
        self._idle: SimpleQueue[Any] = SimpleQueue()  # an interpreter serves one thread at a time

    @staticmethod
    def _shape(tensor: Any) -> list[int | None]:
        lengths = [tensor.ShapeSignature(axis) for axis in range(tensor.ShapeSignatureLength())]
        lengths = lengths or [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
        return [each if each > 0 else None for each in lengths]

    def choose_output(self, name: str) -> None:
        """LiteRT reuses the memory of inner tensors, so the tensor is made the model's output."""
        self._output = self.tensors.index(name)
        if name not in self.outputs:
            self._graph.OutputsAsNumpy()[0] = self._output
        self._model = bytes(self._content)
        del self._content, self._graph

    def run(self, values: np.ndarray) -> np.ndarray:
        try:
            interpreter, index = self._idle.get_nowait()
        except Empty:
            interpreter, index = self._start(values.shape)
        interpreter.set_tensor(index, values)
        interpreter.invoke()
        result = interpreter.get_tensor(self._output)
        self._idle.put((interpreter, index))
        return result

    def _start(self, shape: tuple[int, ...]) -> tuple[Any, int]:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self._model, num_threads=1)
        index = interpreter.get_input_details()[0]["index"]
        interpreter.resize_tensor_input(index, shape)
        interpreter.allocate_tensors()
        return interpreter, index
