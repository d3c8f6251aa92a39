"""Where the files of a job live, relative to the study's folder."""

from pathlib import Path
from typing import NamedTuple

from sedflow.core.places import CACHE

LINKED_PACKAGE = CACHE / "python" / "sedflow"


class Slot(NamedTuple):
    stage: str
    digest: str

    @property
    def output(self) -> Path:
        """Complete if it exists: it is built under another name and then renamed."""
        return Path(CACHE, self.stage, self.digest)

    @property
    def partial(self) -> Path:
        return Path(CACHE, self.stage, f".partial-{self.digest}")

    @property
    def progress(self) -> Path:
        return Path(CACHE, "progress", self.stage, self.digest)

    @property
    def spec(self) -> Path:
        return Path(CACHE, "specs", self.stage, f"{self.digest}.json")

    @property
    def log(self) -> Path:
        return Path(CACHE, "logs", self.stage, f"{self.digest}.log")

    @property
    def lock(self) -> Path:
        return Path(CACHE, "locks", self.stage, self.digest)


def planned_slots() -> list[Slot]:
    """Of every job that was ever planned here and not cleaned away."""
    specs = sorted((CACHE / "specs").glob("*/[!.]*.json"))
    return [Slot(spec.parent.name, spec.stem) for spec in specs]
