"""What each column of a table means, or else the question that its user must answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sedflow.core.errors import UserError
from sedflow.labels.answers import Answers, option
from sedflow.labels.classes import take_labels
from sedflow.labels.columns import Column, Columns
from sedflow.labels.headings import GENERIC_LABELS, HEADINGS, states_seconds
from sedflow.labels.recordings import require_distinct_recordings, take_filename
from sedflow.labels.table import TextRow, TextTable, cell
from sedflow.labels.values import Verdict, is_number, verdict
from sedflow.labels.verdicts import VerdictColumn, verdict_columns

TIMES = ("onset", "offset", "duration")


@dataclass
class TableLayout:
    columns: Columns
    class_columns: dict[Column, str]  # each says yes or no to its class
    class_name: str | None  # of the rows without a label
    verdicts: list[VerdictColumn]
    is_partial: bool  # whether it lists only some of the events

    def __post_init__(self) -> None:
        self.places = {role: column.index for role, column in self.columns.taken.items()}

    @property
    def needs_class(self) -> bool:
        """Whether any row takes the class that the user gave."""
        if self.class_columns:
            return list(self.class_columns.values()) == [self.class_name]
        label = self.columns.taken.get("label")
        return label is None or "" in self.columns.event_cells(label)

    def text(self, row: TextRow, role: str) -> str:
        return cell(row, self.places[role]) if role in self.places else ""

    def labels(self, row: TextRow) -> list[tuple[str, Verdict]]:
        """Each label of the row, and whether the row is a true instance of it."""
        if not (self.verdicts or self.class_columns):
            return [(self.text(row, "label") or self.class_name or "", "yes")]
        said = {
            meanings.get(cell(row, column.index), otherwise)
            for column, meanings, otherwise in self.verdicts
        } - {"yes"}
        of_row: Verdict = min(said, default="yes")  # a "no" outweighs an "unsure"
        if not self.class_columns:
            return [(self.text(row, "label") or self.class_name or "", of_row)]
        marks = ((name, verdict(cell(row, c.index))) for c, name in self.class_columns.items())
        return [(name, of_row if mark == "yes" else mark) for name, mark in marks if mark]

    def lacks_verdict(self, row: TextRow) -> bool:
        return not any(cell(row, each.column.index) for each in self.verdicts)

    def choices(self) -> list[str]:
        """What was taken for the labels and the recordings, where a reader might wonder."""
        taken, choices = self.columns.taken, []
        if self.class_columns:
            choices.append(
                f"the classes are the columns {', '.join(map(repr, self.class_columns))}"
            )
        elif "label" not in taken:
            choices += [f"every row is of the class {self.class_name!r}"] * bool(self.class_name)
        elif self._is_worth_telling(taken["label"], "event_label"):
            choices.append(f"the labels are taken from {taken['label']}")
        if "label" in taken and self.class_name and self.needs_class:
            choices.append(f"rows without a label are of the class {self.class_name!r}")
        if "filename" in taken and self._is_worth_telling(taken["filename"], "filename"):
            parts = (repr(taken[role]) for role in ("folder", "filename") if role in taken)
            choices.append(f"the recordings are named by {' and '.join(parts)}")
        if "onset" in taken and taken["onset"].name in ("offset", *HEADINGS["time"]):
            choices.append(f"events start at {taken['onset']}")
        return choices

    def _is_worth_telling(self, column: Column, standard: str) -> bool:
        is_standard = column.heading.removesuffix("s") == standard
        return self.columns.tables[0].has_header and not is_standard


def find_layout(
    tables: Sequence[TextTable],
    answers: Answers,
    group_column: str,
    *,
    timed: bool = True,
    detections: bool = False,
    in_folder: bool = False,
) -> TableLayout:
    """The tables share one header, and have rows."""
    columns = Columns(tables, answers.ignored_columns)
    chosen = columns.called(answers.label_columns)[:1]
    columns.discard(chosen)
    if timed:
        _take_times(columns)
    for role in ("fold", "selection", "file_offset", "end_file", "confidence"):
        columns.take(role, next(iter(columns.headed_as(role)), None))
    take_filename(columns, in_folder)
    columns.take("group", _group(columns, group_column))
    columns.spare += chosen
    class_columns = take_labels(columns, answers, detections)
    verdicts, is_review = verdict_columns(columns, answers, detections)
    columns.discard([each.column for each in verdicts] + columns.headed_as("label"))
    require_distinct_recordings(columns, in_folder)
    # Among tags, a row without a label is a recording without any class.
    class_name = answers.class_name if timed or "label" not in columns.taken else None
    return TableLayout(
        columns, class_columns, class_name, verdicts, is_review or answers.use == "partial"
    )


def require_one_label_column(layouts: Sequence[TableLayout], answers: Answers) -> None:
    """Files with different headers must not take different things for their labels.

    A heading that says no more than "label" goes with any other, in a file that lacks the other.
    """
    labels = [(each.columns, c) for each in layouts if (c := each.columns.taken.get("label"))]
    examples = {label.name: label for _, label in labels}
    for columns, label in labels:
        for other in examples.values():
            if other.name == label.name or label in columns.called(answers.label_columns):
                continue
            is_rival = any(each.sample for each in columns.called([other.heading]))
            is_generic = label.name in GENERIC_LABELS
            if is_rival or not (is_generic or other.name in GENERIC_LABELS):
                first, second = (option("label-column", each.heading) for each in (label, other))
                raise UserError(
                    f"{label.tables[0].path} has its labels under {label}, and "
                    f"{other.tables[0].path} under {other}. Give {first} or {second}, or both "
                    "in the order in which they are to be tried."
                )


def _take_times(columns: Columns) -> None:
    for role in TIMES:
        rivals = columns.headed_as(role)
        columns.take(role, max(rivals, key=partial(_fitness, role=role), default=None))
        columns.discard(rivals)
    onset = columns.taken.get("onset")
    if not (onset and columns.taken.keys() & TIMES[1:]):
        raise columns.question("its times are needed, so no option may name their columns.")
    if onset.name in HEADINGS["time"] and any(":" in text for text in onset.sample):
        raise columns.question(
            f"{onset} may be the time of day. If it is the time in the recording, call it `onset`."
        )


def _fitness(column: Column, role: str) -> tuple[bool, ...]:
    """Of two columns for one time, the other may hold the time of day or the date."""
    return (
        column.mostly(lambda text: is_number(text.removesuffix("s").rstrip())),
        column.name == role and role != "offset",
        states_seconds(column.heading),
        not any(":" in text for text in column.sample),
    )


def _group(columns: Columns, heading: str) -> Column | None:
    """One that the user chose must be there."""
    found = [each for each in columns.called([heading]) if each not in columns.ignored]
    if not found and heading != "group":
        raise columns.question(
            f"no column is called {heading!r}. Choose the group from: {', '.join(columns.header)}."
        )
    return next(iter(found), None)
