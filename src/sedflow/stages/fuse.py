"""The fusion stage."""

from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.inference.fusion import fuse
from sedflow.io.store import Store, write_store


def fuse_stores(scores: list[Path], output: Path) -> None:
    """The fusion stage, over a system's members."""
    first, *others = stores = [Store(folder) for folder in scores]
    if any((other.grid, other.about) != (first.grid, first.about) for other in others):
        raise UserError(
            "Systems can be fused only if they score the same frames with the same outputs. "
            "Give those under `fuse_with` the same frame, hop and kind of model."
        )
    fused = ((name, fuse([store.blocks(name) for store in stores])) for name in first)
    write_store(output, fused, first.grid, **first.about)
