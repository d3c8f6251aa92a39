"""The job that computes one shard of features."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sedflow.core.errors import UserError
from sedflow.core.phrases import first_lines
from sedflow.features.extract import extract
from sedflow.features.settings import Features
from sedflow.io.audio import Excerpt
from sedflow.io.store import write_store


def compute_features(
    recordings: dict[str, Path | Excerpt], settings: Features, output: Path
) -> None:
    """Write a store keyed by the recordings' names, or name the bad files in one error."""
    extractor, problems = settings.extractor(), []

    def blocks(audio: Path | Excerpt) -> Iterator[np.ndarray]:
        try:
            yield from extract(audio, settings, extractor)
        except UserError as error:
            problems.append(str(error))

    write_store(
        output, ((name, blocks(audio)) for name, audio in recordings.items()), settings.grid
    )
    if problems:
        raise UserError(first_lines(problems))
