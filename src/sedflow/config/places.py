"""Where each key of a configuration belongs, for a key that is found somewhere else."""

from collections.abc import Iterator
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from sedflow.config.schema import SECTIONS, Resources


def places_of(key: str) -> list[str]:
    """Phrases such as "under `systems.NAME.model` of kind mlp or rnn"."""
    kinds_by_path: dict[str, list[str]] = {}
    sections = {f"{name}.NAME": each for name, each in SECTIONS.items()} | {"resources": Resources}
    for start, annotation in sections.items():
        for path, holder in _holders(start, annotation):
            if key in holder.model_fields:
                kind = holder.model_fields.get("kind")
                kinds_by_path.setdefault(path, []).extend([kind.default] if kind else [])
    return ["at the top level"] * (key in ("version", "resources", *SECTIONS)) + [
        f"under `{path}`" + (f" of kind {' or '.join(kinds)}" if 0 < len(kinds) < 4 else "")
        for path, kinds in kinds_by_path.items()
    ]


def _holders(path: str, annotation: Any) -> Iterator[tuple[str, type[BaseModel]]]:
    """Every group of settings at or below a path."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield path, annotation
        for name, field in annotation.model_fields.items():
            yield from _holders(f"{path}.{name}", field.annotation)
    for inner in get_args(annotation):
        yield from _holders(path + ".NAME" * (get_origin(annotation) is dict), inner)
