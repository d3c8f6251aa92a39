"""The export stage: trained networks as float32 ONNX files."""

import shutil
from pathlib import Path

from sedflow.training.export import to_onnx
from sedflow.training.graph import Graph


def export(trained: list[Path], output: Path) -> None:
    for job in trained:
        for saved in job.glob("*/network-*.npz"):
            folder = output / saved.parent.name
            folder.mkdir(exist_ok=True)
            (folder / f"{saved.stem}.onnx").write_bytes(to_onnx(Graph.load(saved)))
            shutil.copyfile(saved.with_name("windowing.json"), folder / "windowing.json")
