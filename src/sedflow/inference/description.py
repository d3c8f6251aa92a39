"""`detector.json`: everything about a detector but its networks."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sedflow.core.grid import TimeGrid
from sedflow.core.settings import Settings
from sedflow.decoding.decoders import FrameRule, Rule
from sedflow.features.settings import Features
from sedflow.inference.windowing import Windowing

FORMAT_VERSION = 1
FILENAME = "detector.json"


class NetworkFile(Settings):
    file: Annotated[str, Field(pattern=r"^[\w-]+\.onnx$")]
    sha256: str
    windowing: Windowing


class Member(Settings):
    """Networks that read the same features. They are fused, and then the members are."""

    features: Features
    networks: list[NetworkFile] = Field(min_length=1)


class Description(Settings):
    format_version: Literal[1] = 1
    classes: list[str] = Field(min_length=1)
    members: list[Member] = Field(min_length=1)
    decoder: Rule
    provenance: dict[str, Any]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        rule = self.decoder
        curves = [] if isinstance(rule, FrameRule) else [rule.vad.curve]
        if not all(each.sample_rate_hz for each in [*curves, *(m.features for m in self.members)]):
            raise ValueError("a `sample_rate_hz` is missing")
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("`classes` names a class twice")
        entries = [(m.features.grid, each.windowing) for m in self.members for each in m.networks]
        if any(grid.pooled(windowing.pooling) != self.grid for grid, windowing in entries):
            raise ValueError("its networks score different frames")
        if isinstance(rule, FrameRule):
            if len(rule.classes) != len(self.classes):
                raise ValueError("its decoder doesn't have one rule for each class")
            if any(windowing.whole_segments for _, windowing in entries):
                raise ValueError("a network labels whole segments, but its decoder has no VAD")
        return self

    @property
    def grid(self) -> TimeGrid:
        """Of the scores."""
        first = self.members[0]
        return first.features.grid.pooled(first.networks[0].windowing.pooling)
