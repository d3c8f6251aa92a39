"""The job that computes one shard of features."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sedflow.errors import UserError
from sedflow.features.extract import extract
from sedflow.features.settings import Features
from sedflow.store import write_store

MAX_PROBLEMS_SHOWN = 20


def compute_features(recordings: dict[str, Path], settings: Features, output: Path) -> None:
    """Write a store keyed by the recordings' names, or name the bad files in one error."""
    problems = []

    def blocks(path: Path) -> Iterator[np.ndarray]:
        try:
            yield from extract(path, settings)
        except UserError as error:
            problems.append(str(error))

    write_store(output, ((name, blocks(path)) for name, path in recordings.items()), settings.grid)
    if problems:
        more = len(problems) - MAX_PROBLEMS_SHOWN
        rest = [f"... and {more} more files."] if more > 0 else []
        raise UserError("\n".join(problems[:MAX_PROBLEMS_SHOWN] + rest))
