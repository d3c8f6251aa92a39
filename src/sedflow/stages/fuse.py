"""The fusion stage."""

from pathlib import Path

from sedflow.inference.fusion import ScoreStream, all_heads, fuse
from sedflow.io.store import Store, write_store


def fuse_stores(scores: list[Path], output: Path) -> None:
    """Fuse the scores of a system's members onto the frames of the first."""
    stores = [Store(folder) for folder in scores]
    first, heads = stores[0], all_heads(each.about["heads"] for each in stores)

    def streams(name: str) -> list[ScoreStream]:
        return [ScoreStream(each.blocks(name), each.grid, each.about["heads"]) for each in stores]

    fused = ((name, fuse(streams(name)).blocks) for name in first)
    write_store(output, fused, first.grid, **first.about | {"heads": heads})
