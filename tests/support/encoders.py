"""Tiny pretrained encoders, whose embeddings can be worked out by hand."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sedflow.features.encoder import EncoderFeatures

RATE = 8000
STATED = {"sample_rate": str(RATE)}


def write_onnx(path, steps, shape, outputs, metadata=STATED, **constants):
    """Each step is (operator, inputs, output[, attributes]), and the input is called `audio`."""
    nodes = [helper.make_node(op, ins, [out], **dict(*rest)) for op, ins, out, *rest in steps]
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info("audio", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, s) for name, s in outputs.items()],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def write_echo(path, samples, frames=1, shape=None, name="embedding", **options):
    """Its embedding is the window itself, cut into frames."""
    cut = [1, frames, samples // frames]
    steps = [("Reshape", ["audio", "cut"], name)]
    return write_onnx(path, steps, shape or ["batch", samples], {name: cut}, cut=cut, **options)


def write_tone_encoder(path, window_s=0.5, pitches_hz=(400, 1000, 2500), **options):
    """It pools a window into the log power at each pitch."""
    phases = 2 * np.pi * np.outer(np.arange(round(window_s * RATE)) / RATE, pitches_hz)
    steps = [
        ("MatMul", ["audio", "cosines"], "real"),
        ("MatMul", ["audio", "sines"], "imaginary"),
        ("Mul", ["real", "real"], "real2"),
        ("Mul", ["imaginary", "imaginary"], "imaginary2"),
        ("Sum", ["real2", "imaginary2", "floor"], "power"),
        ("Log", ["power"], "embedding"),
    ]
    constants = {
        "cosines": np.cos(phases),
        "sines": np.sin(phases),
        "floor": options.pop("floor", 1),
    }
    options |= {name: np.float32(value) for name, value in constants.items()}
    return write_onnx(path, steps, [1, len(phases)], {"embedding": [1, len(pitches_hz)]}, **options)


def completed(path, **settings):
    return EncoderFeatures(file=str(path), **settings).completed(44_100)
