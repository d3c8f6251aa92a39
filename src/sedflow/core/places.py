"""Where a study keeps its results, relative to its folder."""

from pathlib import Path

RESULTS = Path("results")


CACHE = RESULTS / "cache"
