"""Settings of the public corpora."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from sedflow.core.settings import Settings
from sedflow.datasets.settings import DatasetBase, Folds

Md5 = Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{32}$", to_lower=True)]
Url = Annotated[str, StringConstraints(pattern="^https?://[^/]")]

YOUTUBE_URL = "https://www.youtube.com/watch?v={id}"
TUT_SCENES = {2016: ("home", "residential_area"), 2017: ("street",)}


class Corpus(DatasetBase):
    """Where the files come from, if not from their publisher."""

    mirror: Url | None = None  # serves each file as <mirror>/<name>
    archives: Path | None = None  # files found in this folder are not downloaded
    unpacked: Path | None = None  # a copy to read in place, with no download and no checksums
    checksums: dict[str, Md5] = Field(default_factory=dict)  # by name, for files that differ

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.unpacked and (self.mirror or self.archives or self.checksums):
            raise ValueError("`unpacked` leaves no use for `mirror`, `archives` or `checksums`")
        return self


class Tut(Corpus):
    """One scene of TUT Sound Events."""

    kind: Literal["tut"] = "tut"
    year: Literal[2016, 2017]
    scene: Literal["home", "residential_area", "street"]

    @model_validator(mode="after")
    def _scene_of_year(self) -> Self:
        if self.scene not in TUT_SCENES[self.year]:
            raise ValueError(f"the scenes of {self.year} are: {', '.join(TUT_SCENES[self.year])}")
        return self


class YouTube(Settings):
    """How DESED's real clips are fetched."""

    video_url: str = Field(YOUTUBE_URL, pattern=r"^https?://.*\{id\}")
    pause_s: float = Field(12, ge=0)  # YouTube blocks a guest at about 300 videos an hour
    cookies: Path | None = None  # a cookies.txt, for when YouTube wants a sign-in
    attempt: int = Field(1, ge=1)  # raise it to ask again for the clips that are missing
    skip_failures: bool = False  # go on however many clips fail though their videos may exist


class Rendered(Settings):
    """Synthetic soundscapes that the user has rendered."""

    audio: Path
    labels: Path


class Desed(Corpus):
    """DESED as in DCASE 2020 task 4."""

    kind: Literal["desed"] = "desed"
    clips: Path | None = None  # a copy of the YouTube clips; `unpacked` serves as one too
    youtube: YouTube = YouTube()
    synthetic: Rendered | None = None  # in place of the synthetic set of 2019
    folds: Folds = 5  # of the synthetic clips
    min_coverage: float = Field(0.7, ge=0, le=1)  # the least share of each part's clips
