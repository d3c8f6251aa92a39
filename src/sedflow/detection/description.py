"""`detector.json`: everything about a detector but its networks."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sedflow.detection.rules import Rule
from sedflow.detection.windowing import Windowing
from sedflow.features.settings import Features
from sedflow.settings import Settings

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
