"""DESED's label tables for its real clips."""

from dataclasses import dataclass
from pathlib import Path

from sedflow.core.events import EventTable
from sedflow.datasets.corpora.layout import require
from sedflow.datasets.corpora.video import VideoClip
from sedflow.datasets.manifest import TAGGED, UNLABELLED
from sedflow.labels.read import read_filenames, read_labels, read_tags

VALIDATION, PUBLIC = "validation", "public"
# The folder that holds each part's clips, by DESED's convention.
YOUTUBE_PARTS = {
    VALIDATION: "audio/validation",
    TAGGED: "audio/train/weak",
    UNLABELLED: "audio/train/unlabel_in_domain",
}


@dataclass(frozen=True)
class Tables:
    events: dict[str, EventTable]  # by test set
    tags: dict[str, list[str]]
    unlabelled: list[str]

    @property
    def leaks(self) -> set[str]:
        """The training clips that come from the same video as a test clip."""
        tested = {VideoClip.named(name).video for table in self.events.values() for name in table}
        return {
            name for name in [*self.tags, *self.unlabelled] if VideoClip.named(name).video in tested
        }

    @property
    def wanted(self) -> dict[str, list[str]]:
        """The file names of each part, less the leaks."""
        leaks = self.leaks
        parts = {part: list(table) for part, table in self.events.items()}
        parts |= {TAGGED: list(self.tags), UNLABELLED: self.unlabelled}
        return {part: sorted(set(names) - leaks) for part, names in parts.items()}


def read_tables(folder: Path) -> Tables:
    return Tables(
        {
            part: read_labels(require(folder, f"{part}.tsv")).checked().events
            for part in (VALIDATION, PUBLIC)
        },
        read_tags(require(folder, "weak.tsv")).checked().tags,
        read_filenames(require(folder, "unlabel_in_domain.tsv")),
    )
