"""Where the files of a job live, relative to the study's folder."""

import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sedflow.core.digests import DIGEST_LENGTH
from sedflow.core.places import CACHE

SPECS = CACHE / "specs"
MAX_LABEL_BYTES = 120


class Slot(NamedTuple):
    stage: str
    name: str  # a label for people, and then the digest, which alone identifies the job

    @property
    def digest(self) -> str:
        return self.name[-DIGEST_LENGTH:]

    @property
    def output(self) -> Path:
        """It is complete if it exists, as it is built under another name and then renamed."""
        return Path(CACHE, self.stage, self.name)

    @property
    def partial(self) -> Path:
        return Path(CACHE, self.stage, f".partial-{self.name}")

    @property
    def progress(self) -> Path:
        return Path(CACHE, "progress", self.stage, self.name)

    @property
    def spec(self) -> Path:
        return Path(SPECS, self.stage, f"{self.name}.json")

    @property
    def log(self) -> Path:
        return Path(CACHE, "logs", self.stage, f"{self.name}.log")

    @property
    def lock(self) -> Path:
        return Path(CACHE, "locks", self.stage, self.name)


def slot_for(stage: str, digest: str, title: str) -> Slot:
    """A job keeps the name that it was first given, so that renaming a system reruns nothing."""
    words = re.findall(r"\w+", re.sub(r"\b(seed|shard|stage) (?=\d)", r"\1", title))
    label = "-".join(words[words[0] == stage :]).encode()[:MAX_LABEL_BYTES].decode(errors="ignore")
    return Slot(stage, _names(Path.cwd(), stage).setdefault(digest, f"{label}-{digest}"))


@cache
def _names(study: Path, stage: str) -> dict[str, str]:
    """Of a stage's jobs, by digest. One that has run comes before one that was only planned."""
    folders = [each for each in (study / SPECS / stage, study / CACHE / stage) if each.is_dir()]
    names = [name.removesuffix(".json") for each in folders for name in os.listdir(each)]  # noqa: PTH208
    return {name[-DIGEST_LENGTH:]: name for name in names if not name.startswith(".")}


@cache
def slot_named(name: str) -> Slot:
    """Of a job that has been planned."""
    slots = (Slot(stage.name, name) for stage in SPECS.iterdir())
    return next(slot for slot in slots if slot.spec.exists())


def outdated_mark(target: str) -> Path:
    """A file that is renewed whenever a target is out of date, for Snakemake to compare times."""
    return CACHE / "plans" / f"{target}.outdated"


def planned_slots() -> list[Slot]:
    """Of every job that was ever planned here and not cleaned away."""
    return [Slot(spec.parent.name, spec.stem) for spec in sorted(SPECS.glob("*/[!.]*.json"))]
