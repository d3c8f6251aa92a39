"""`detector.json`, which holds everything about a detector but its networks and encoders."""

import re
from typing import Annotated, Any, Final, Literal, Self

from pydantic import Field, model_validator

from sedflow.core.grid import TimeGrid
from sedflow.core.settings import Settings
from sedflow.decoding.decoders import FrameRule, Rule
from sedflow.features.settings import Features
from sedflow.inference.familiarity import TrainingAudio
from sedflow.inference.windowing import Windowing

NEWEST_FORMAT: Final = 2
FILENAME = "detector.json"
PLAIN_NAME = re.compile(r"[\w-]+\.\w+")


class NetworkFile(Settings):
    file: Annotated[str, Field(pattern=r"^[\w-]+\.onnx$")]
    sha256: str
    windowing: Windowing


class DetectorMember(Settings):
    """Networks that read the same features. They are fused first, and then the members are."""

    features: Features
    networks: list[NetworkFile] = Field(min_length=1)
    # Those of cross-validation, unless they are the ones above. Only a later study needs them.
    fold_networks: list[NetworkFile] = Field(default_factory=list)

    @model_validator(mode="after")
    def _stays_in_the_folder(self) -> Self:
        for path in self.features.files:
            if not PLAIN_NAME.fullmatch(str(path)):
                raise ValueError(f"{path} is not the name of a file in the detector's folder")
        return self

    def trained_without(self, fold: int | None) -> list[NetworkFile]:
        """The networks that held a fold out or, if there are none, those that detect."""
        every = self.networks + self.fold_networks
        return [each for each in every if f"-fold{fold}-" in each.file] or self.networks

    @property
    def grid(self) -> TimeGrid:
        """The frames of the member's scores."""
        return self.features.grid.pooled(self.networks[0].windowing.pooling)


class Description(Settings):
    format_version: Literal[1, 2]
    classes: list[str] = Field(min_length=1)
    members: list[DetectorMember] = Field(min_length=1)
    decoder: Rule
    provenance: dict[str, Any]
    thresholds: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    training_audio: TrainingAudio | None = None  # as the first member's features show it

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        rule = self.decoder
        for features in self.all_features:
            if features.missing:
                raise ValueError(f"a `{features.missing[0]}` is missing")
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("`classes` names a class twice")
        if strays := sorted(self.thresholds.keys() - set(self.classes)):
            raise ValueError(f"`thresholds` names {strays[0]!r}, which is not one of its classes")
        if isinstance(rule, FrameRule):
            intercepts = rule.calibration.intercepts if rule.calibration else self.classes
            if not len(rule.classes) == len(intercepts) == len(self.classes):
                raise ValueError("its decoder doesn't have one rule for each class")
            if any(each.windowing.whole_segments for m in self.members for each in m.networks):
                raise ValueError("a network labels whole segments, but its decoder has no VAD")
        return self

    @property
    def all_features(self) -> list[Features]:
        """The curve of its VAD, if it has one, and each member's features."""
        curves = [] if isinstance(self.decoder, FrameRule) else [self.decoder.vad.curve]
        return [*curves, *(member.features for member in self.members)]

    @property
    def grid(self) -> TimeGrid:
        """The frames of the fused scores, which are those of the first member."""
        return self.members[0].grid
