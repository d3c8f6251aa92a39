"""The settings of a user's folder and of generated soundscapes."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    StringConstraints,
    model_validator,
)

from sedflow.core.settings import Settings
from sedflow.labels.answers import Answers

TEST = "test"  # the name of the one test set that these datasets can have
MAX_RECORDINGS = 500_000
MAX_CLASSES = 1_000
MAX_FOLDS = 100


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
Folds = Annotated[int, Field(ge=2, le=MAX_FOLDS)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Unlisted = Literal["ignore", "event-free", "unlabelled"]
Item = TypeVar("Item")


def several(value: Item | tuple[Item, ...] | None) -> tuple[Item, ...]:
    """For a setting that may be one value or a list."""
    return value if isinstance(value, tuple) else () if value is None else (value,)


class DatasetBase(Settings):
    shards: int = Field(8, ge=1, le=1024)  # jobs that the features are computed in


class Folder(DatasetBase):
    """A user's recordings. Paths are absolute, or relative to the working directory."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    kind: Literal["folder"] = "folder"
    audio: Path
    labels: Path | tuple[Path, ...] | None = None
    partial: Path | tuple[Path, ...] | None = None  # tables that mark only some of the events
    clips: Path | None = None  # a folder for each class, and one called `background`
    tags: Path | None = None
    tagged_audio: Path | None = None  # if the tagged recordings are not in `audio`
    unlabelled: Path | None = None
    test_audio: Path | None = None
    test_labels: Path | None = None
    label_column: Name | tuple[Name, ...] = ()  # these five are the fields of `Answers`
    class_name: Name | None = Field(None, alias="class")
    ignore_column: Name | tuple[Name, ...] = ()
    min_confidence: float | None = None
    complete: bool = False
    only_class: Name | tuple[Name, ...] = ()  # the classes to keep, by their new names
    rename: dict[Name, Name] = Field(default_factory=dict)  # several may get one name
    start_from: Path | None = None  # a detector, whose folds are kept
    folds: Folds = 4  # fewer if there are too few groups; unused if the labels give folds
    group_column: str = "group"
    group_pattern: Pattern | None = None  # finds the group in a filename, where no column does
    max_overlap_s: NonNegativeFloat = 0.0  # cuts that share no more sound than this may be split
    unlisted: Unlisted = "ignore"  # what a recording is that no label names
    skip_bad_audio: bool = False  # go on without recordings that are missing or unreadable
    seed: NonNegativeInt = 0

    @property
    def answers(self) -> Answers:
        chosen, ignored = several(self.label_column), several(self.ignore_column)
        given = chosen, self.class_name, ignored, self.min_confidence, self.complete
        return Answers(*given, use="training")

    @property
    def audio_folders(self) -> list[Path]:
        folders = (self.audio, self.tagged_audio, self.unlabelled, self.test_audio, self.clips)
        return [path for path in folders if path]

    @property
    def tables(self) -> list[Path]:
        given = (self.labels, self.partial, self.tags, self.test_labels)
        return [path for each in given for path in several(each)]

    @model_validator(mode="after")
    def _can_be_trained_and_scored(self) -> Self:
        if (self.test_audio is None) != (self.test_labels is None):
            raise ValueError("a test set needs both its audio and its labels")
        if self.tagged_audio and not self.tags:
            raise ValueError("tagged audio needs its table of tags")
        has_times = self.labels or self.partial or self.clips
        if not (has_times or self.tags):
            raise ValueError("there is nothing to learn from: give labels, tags or clips")
        if not (has_times or self.test_labels):
            raise ValueError(
                "tags have no times, so they can't score a detector: give labels for some "
                "training recordings, or a test set with its labels"
            )
        return self


class Soundscapes(DatasetBase):
    """Mixed from `clips`, a folder for each class, or else from synthesised sounds."""

    kind: Literal["soundscapes"] = "soundscapes"
    strong: NonNegativeInt = 120  # recordings in each part
    tagged: NonNegativeInt = 0
    unlabelled: NonNegativeInt = 0
    test: NonNegativeInt = 40
    length_s: float = Field(10.0, ge=1, le=600)
    sample_rate_hz: int = Field(16_000, ge=8_000, le=192_000)
    snr_db: tuple[float, float] = (-5.0, 15.0)  # of an event over the background
    events_per_minute: float = Field(24.0, gt=0, le=600)
    folds: Folds = 4
    seed: NonNegativeInt = 0
    clips: Path | None = None
    background_classes: tuple[str, ...] = ()  # folders in `clips`; without any, coloured noise
    source_pattern: Pattern | None = None  # finds the source recording in a clip's filename
    active_range_db: PositiveFloat = 25.0  # a clip is silent this far below its peak
    max_gap_s: PositiveFloat = 0.25  # a longer silence in a clip separates two events
    rooms: Path | None = None  # a SOFA file of binaural responses; without one, sounds are panned

    @model_validator(mode="after")
    def _can_be_generated(self) -> Self:
        if self.strong < self.folds:
            raise ValueError(f"{self.folds} folds need at least {self.folds} strong recordings")
        if self.strong + self.tagged + self.unlabelled + self.test > MAX_RECORDINGS:
            raise ValueError(f"a dataset holds at most {MAX_RECORDINGS:,} recordings")
        if self.snr_db[0] > self.snr_db[1]:
            raise ValueError("snr_db is [lowest, highest]")
        if self.clips is None and (self.background_classes or self.source_pattern):
            raise ValueError("background_classes and source_pattern need a folder of clips")
        return self
