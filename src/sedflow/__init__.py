"""Sound event detection as a cached, reproducible workflow.

>>> from sedflow import Detector
>>> events = Detector.load("results/main/detectors/default").detect("recording.wav")
"""

import importlib
from typing import Any

# Imported on first use, since every job and command imports this package.
_HOMES = {"Detector": "inference.detector", "Event": "core.events", "UserError": "core.errors"}
__all__ = ["Detector", "Event", "UserError"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sedflow' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sedflow.{_HOMES[name]}"), name)
