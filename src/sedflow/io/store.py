"""Frames of many recordings in one folder: written in blocks, read through a memory map."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sedflow.core.grid import TimeGrid
from sedflow.io.files import read_json, write_json


def write_store(
    folder: Path,
    recordings: Iterable[tuple[str, Iterable[np.ndarray]]],
    grid: TimeGrid,
    **about: Any,
) -> None:
    """Save each recording's blocks, whose first axis is time, as float32."""
    folder.mkdir(parents=True, exist_ok=True)
    spans: dict[str, tuple[int, int]] = {}
    shape: tuple[int, ...] = ()
    written = 0
    with (folder / "frames.f32").open("wb") as file:
        for name, blocks in recordings:
            start = written
            for block in blocks:
                file.write(np.ascontiguousarray(block, "<f4").data)
                written += len(block)
                shape = block.shape[1:]
            spans[name] = (start, written)
    index = {"shape": shape, "grid": asdict(grid), "about": about, "spans": spans}
    write_json(folder / "frames.json", index)


class Store(Mapping[str, np.ndarray]):
    """Recording name to its read-only frames, over one or more shards."""

    def __init__(self, *folders: Path) -> None:
        self._frames: dict[str, np.ndarray] = {}
        for folder in folders:
            index = read_json(folder / "frames.json")
            self.grid = TimeGrid(**index["grid"])
            self.about: dict[str, Any] = index["about"]
            if index["spans"]:
                flat = np.asarray(np.memmap(folder / "frames.f32", "<f4", "r"))
                frames = flat.reshape(len(flat) // math.prod(index["shape"]), *index["shape"])
                self._frames |= {name: frames[a:b] for name, (a, b) in index["spans"].items()}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._frames[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def blocks(self, name: str, frames: int = 8192) -> Iterator[np.ndarray]:
        whole = self[name]
        return (whole[start : start + frames] for start in range(0, len(whole), frames))
