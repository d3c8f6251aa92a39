"""What each section of a configuration may hold."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from sedflow.core.events import MAX_COLLAR_S, MIN_COLLAR_S, Match
from sedflow.core.settings import Settings
from sedflow.datasets.corpora.settings import Desed, Tut
from sedflow.datasets.settings import Folder, Soundscapes
from sedflow.decoding.settings import Decoder, SegmentDecoder
from sedflow.features.settings import Features
from sedflow.models import Model
from sedflow.reporting.settings import Survey, TableSettings

FORMAT_VERSION = 1
AUTO = "auto"

Dataset = Annotated[Folder | Soundscapes | Tut | Desed, Field(discriminator="kind")]


class System(Settings):
    features: Features | None  # None is written "auto": chosen from the training data
    model: Model
    decoder: Decoder
    per_channel: bool = False  # a network for each channel, fused
    fuse_with: tuple[str, ...] = ()  # systems whose networks join this one's
    final: Literal["folds", "refit", "single"] = "folds"  # the networks of the detector

    @model_validator(mode="after")
    def _decoder_suits_model(self) -> Self:
        if self.model.labels_segments and not isinstance(self.decoder, SegmentDecoder):
            raise ValueError(
                f"the {self.model.kind} model labels whole segments: "
                "use `decoder: {kind: segments}`"
            )
        return self


class Experiment(Settings):
    datasets: tuple[str, ...] = Field(min_length=1)
    systems: tuple[str, ...] = ()  # each gets a detector and is scored
    detectors: dict[str, Path] = Field(default_factory=dict)  # finished ones, as further rows
    estimates: dict[str, Path] = Field(default_factory=dict)  # other systems' tables, likewise
    seeds: tuple[NonNegativeInt, ...] = Field((0,), min_length=1)
    tables: dict[str, TableSettings] = Field(default_factory=dict)
    match: Match | None = None  # without these two, the measure follows the training labels
    collar_s: float | None = Field(None, ge=MIN_COLLAR_S, le=MAX_COLLAR_S)
    psds: bool = False
    folds_per_job: PositiveInt = 1
    reproduces: str | None = None  # a paper; any change to the presets is then noted in the tables

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        names = [*set(self.systems), *self.detectors, *self.estimates]
        if len(set(names)) < len(names):
            raise ValueError("`systems`, `detectors` and `estimates` share a name")
        if not names and not self.tables:
            raise ValueError("name the `systems` to run")
        if self.match == "overlap" and self.collar_s:
            raise ValueError("`match: overlap` has no collar. Remove `collar_s`")
        for key in ("datasets", "systems", "seeds"):
            if len(set(getattr(self, key))) < len(getattr(self, key)):
                raise ValueError(f"`{key}` lists an entry twice")
        return self


class Archive(Survey):
    detector: Path
    audio: Path
    shards: int = Field(8, ge=1, le=1024)


class Resources(Settings):
    """None of these is part of a job's digest."""

    training_threads: PositiveInt | None = None  # None: each training's share of the cores
    gpu: bool = False
    memory_factor: PositiveFloat = 1.0  # times the estimate for each job
    time_factor: PositiveFloat = 1.0


# The sections whose entries have names.
SECTIONS: dict[str, Any] = {
    "features": Features,
    "datasets": Dataset,
    "systems": System,
    "experiments": Experiment,
    "archives": Archive,
}


@dataclass(frozen=True)
class Study:
    features: dict[str, Features]
    datasets: dict[str, Dataset]
    systems: dict[str, System]
    experiments: dict[str, Experiment]
    archives: dict[str, Archive]
    resources: Resources
    default_target: str | None  # None: the user must name one

    def fused(self, name: str) -> list[str]:
        """The system, and all whose networks join it."""
        names = [name]
        for each in names:
            names += [other for other in self.systems[each].fuse_with if other not in names]
        return names

    def systems_of(self, experiment: Experiment) -> list[str]:
        rows = [row.system for table in experiment.tables.values() for row in table.rows]
        named = [*experiment.systems, *rows]
        return list(dict.fromkeys(each for name in named for each in self.fused(name)))
