"""The stage that indexes a dataset of any kind."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sedflow.engine.runner import call_with_types


def make_manifest(indexer: str, source: dict[str, Any], output: Path) -> None:
    """`indexer` is the dotted name of the function for this kind, and `source` its arguments."""
    call_with_types(resolve_name(indexer), {**source, "output": output})
