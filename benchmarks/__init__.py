"""Benchmarks share the tests' peers and data builders, as `support.x`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
