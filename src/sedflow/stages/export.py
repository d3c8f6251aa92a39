"""The export stage: trained networks as float32 ONNX files, each checked against its network."""

import shutil
from pathlib import Path

from sedflow.inference.network import KERAS_SUFFIXES
from sedflow.training.continuing import with_weights
from sedflow.training.export import to_onnx
from sedflow.training.graph import Graph
from sedflow.training.probes import check_export


def export(trained: list[Path], keeps_weights: bool, output: Path) -> None:
    """With `keeps_weights`, a later study can start from the networks."""
    for job in trained:
        for network in job.glob("*/network-*.probes"):
            graph, converted = network.with_suffix(".npz"), network.with_suffix(".onnx")
            onnx = to_onnx(Graph.load(graph)) if graph.exists() else converted.read_bytes()
            onnx = with_weights(onnx, Graph.load(graph)) if keeps_weights else onnx
            check_export(onnx, network)
            folder = output / network.parent.name
            folder.mkdir(exist_ok=True)
            (folder / converted.name).write_bytes(onnx)
            shutil.copyfile(network.with_name("windowing.json"), folder / "windowing.json")
            for saved in filter(Path.exists, map(network.with_suffix, KERAS_SUFFIXES)):
                shutil.copyfile(saved, folder / saved.name)
