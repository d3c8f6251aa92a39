"""What an experiment or an archive asks to have reported, and the runs that fill the tables."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from sedflow.core.clock import read_pattern, read_zone
from sedflow.core.settings import Settings
from sedflow.datasets.manifest import STRONG
from sedflow.datasets.settings import Pattern
from sedflow.labels.write import Format
from sedflow.scoring.results import TableMetric, lower_is_better

CROSS_VALIDATION = "cross-validation"  # what users call scoring the strong part
MISSED = "possibly-missed.tsv"
Threshold = Annotated[float, Field(ge=0, le=1)]


class Survey(Settings):
    """How an archive's detections are chosen, written and counted. None of it reruns detection."""

    format: Format = "dcase"
    threshold: Threshold | dict[str, Threshold] | None = None
    site_pattern: Pattern | None = None  # finds the site in a path; by default it is the top folder
    time_pattern: str | None = None
    timezone: str | None = None

    @field_validator("time_pattern", "timezone")
    @classmethod
    def _can_be_read(cls, text: str | None, info: ValidationInfo) -> str | None:
        if text is not None:
            (read_zone if info.field_name == "timezone" else read_pattern)(text)
        return text


class Wanted(NamedTuple):
    system: str
    part: str | None  # None: every test set if there is any, or else cross-validation
    stop_on_test_fold: bool


class RowSettings(Settings):
    system: str
    test_set: str | None = None  # in place of the table's
    labels: tuple[str, ...] = ()  # one for each of the table's `columns`
    published: dict[TableMetric, NonNegativeFloat] = Field(default_factory=dict)  # F1 as a fraction
    source: str = "paper"  # of the published figures


class TableSettings(Settings):
    """Has a line for each of `rows` (scores), or for each class (classes, counts)."""

    kind: Literal["scores", "classes", "counts"] = "scores"
    title: str = ""
    test_set: str | None = None  # a test set's name, or "cross-validation"
    stop_on_test_fold: bool = False  # optimistic; the clean figure is made and shown as well
    metrics: tuple[TableMetric, ...] = Field(("event_f1", "segment_f1", "segment_er"), min_length=1)
    columns: tuple[str, ...] = ()
    rows: tuple[RowSettings, ...] = ()
    # A paper's count of events, by dataset and class.
    published_counts: dict[str, dict[str, NonNegativeInt]] = Field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _rows_fit(self) -> Self:
        if (self.kind == "counts") == bool(self.rows):
            raise ValueError("a table of counts has no `rows`, and any other needs at least one")
        for row in self.rows:
            if len(row.labels) != len(self.columns):
                raise ValueError(f"the row of {row.system} needs a label for each of `columns`")
            if unshown := sorted(set(row.published) - set(self.metrics)):
                raise ValueError(f"add {unshown[0]} to `metrics`: {row.system} has a figure for it")
            if any(value > 1 for key, value in row.published.items() if not lower_is_better(key)):
                raise ValueError(
                    f"give the F1 or PSDS of {row.system} as a fraction, such as 0.348"
                )
            if self.stop_on_test_fold and self.part(row) != STRONG:
                raise ValueError(f"`stop_on_test_fold` needs `test_set: {CROSS_VALIDATION}`")
        return self

    def part(self, row: RowSettings) -> str | None:
        test_set = row.test_set or self.test_set
        return STRONG if test_set == CROSS_VALIDATION else test_set

    def wanted(self) -> list[Wanted]:
        stops = (False, True) if self.stop_on_test_fold else (False,)
        return [Wanted(row.system, self.part(row), stop) for row in self.rows for stop in stops]


class Run(Settings):
    dataset: str
    system: str
    seed: int
    part: str
    stop_on_test_fold: bool = False


class Outcome(Settings):
    """Where the results of one run lie."""

    run: Run
    result: Path  # its scores, as JSON
    decoded: Path
    trained: list[Path]
