"""Everything that a killed training needs to go on as if it had never stopped."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sedflow.io.files import atomic


@dataclass
class Checkpoint:
    curve: list[dict[str, float]] = field(default_factory=list)  # a row for each finished epoch
    state: list[np.ndarray] = field(default_factory=list)  # weights, dropout seeds, optimiser
    best: list[np.ndarray] = field(default_factory=list)  # the weights of the best epoch

    @property
    def best_epoch(self) -> int:
        """The last epoch with the lowest held-out loss, as early epochs often tie."""
        losses = [row.get("stop_loss", 0.0) for row in self.curve]
        return len(losses) - losses[::-1].index(min(losses)) if losses else 0

    def save(self, path: Path) -> None:
        outline: Any = json.dumps([self.curve, len(self.state)])
        with atomic(path) as partial:
            np.savez(partial, outline, *self.state, *self.best)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        with np.load(path) as saved:
            outline, *arrays = saved.values()
        curve, count = json.loads(outline.item())
        return cls(curve, arrays[:count], arrays[count:])


def read_variables(variables: list[Any]) -> list[np.ndarray]:
    return [np.array(variable.numpy()) for variable in variables]


def write_variables(variables: list[Any], values: list[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
