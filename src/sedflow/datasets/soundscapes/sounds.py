"""What a soundscape is mixed from."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator


class Sounds(Protocol):
    """Each method draws mono float32 samples, at any level."""

    @property
    def classes(self) -> Sequence[str]: ...

    def event(self, label: str, random: Generator) -> np.ndarray:
        """Audible from its first sample to its last."""

    def distractors(self, length_s: float, random: Generator) -> list[np.ndarray]:
        """Sounds of no class."""

    def backgrounds(self, samples: int, random: Generator) -> list[np.ndarray]:
        """Two takes of one scene, heard from different directions."""


class Pool(NamedTuple):
    """Sounds that no other pool has, so that any split by fold or group keeps them apart."""

    sounds: Sounds
    fold: int = 0
    group: str = ""


def rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(samples))))


def fade(samples: np.ndarray, length: int) -> np.ndarray:
    """Ramp both ends over `length` samples."""
    edge = np.arange(1, len(samples) + 1, dtype=np.float32)
    return samples * np.minimum(1, np.minimum(edge, edge[::-1]) / max(1, length))
