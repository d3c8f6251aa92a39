"""What a reading of labels gives, and what all kinds of reading share."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from sedflow.core.errors import UserError
from sedflow.core.events import Event, EventTable
from sedflow.core.known import Known
from sedflow.core.phrases import first_lines, listed
from sedflow.core.spans import within
from sedflow.labels.answers import Answers, option
from sedflow.labels.files import LabelFiles
from sedflow.labels.layout import TableLayout
from sedflow.labels.table import TextTable


@dataclass
class Reading:
    groups: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # every bad row or file, with its place
    notes: list[str] = field(default_factory=list)  # what was tidied or chosen, to tell the user
    files: LabelFiles = field(default_factory=LabelFiles)
    answers_used: set[str] = field(default_factory=set)  # each as its option is typed

    @property
    def names(self) -> Collection[str]:
        """The recordings that it speaks of."""
        return ()

    def checked(self) -> Self:
        if self.problems:
            raise UserError(first_lines(self.problems))
        return self

    def account_for(self, path: Path, layouts: Sequence[TableLayout], answers: Answers) -> None:
        """Note which columns were taken, once for all the files that agree."""
        counts: dict[str, int] = defaultdict(int)
        for layout in layouts:
            counts[", and ".join(layout.choices())] += len(layout.columns.tables)
            for name, headings in _column_options(answers).items():
                used = (each for each in headings if layout.columns.called([each]))
                self.answers_used.update(option(name, each) for each in used)
            if layout.class_name and layout.needs_class:
                self.answers_used.add(option("class", layout.class_name))
        for choices, count in counts.items():
            if choices:
                where = f"in {count} file(s), " if counts.keys() - {choices} else ""
                self.notes.append(f"{path}: {where}{choices}.")

    def note_skipped_lines(self, tables: Sequence[TextTable]) -> None:
        titles = [title for table in tables for title in table.titles]
        self.notes += [f"{title} is skipped as a title." for title in titles[:3]]
        if titles[3:]:
            self.notes.append(f"{len(titles) - 3} more titles are skipped.")
        if rows := [place for table in tables for place in table.commented_rows]:
            self.notes.append(
                f"{listed(rows, 3)}: {len(rows)} row(s) start with `#`, and are skipped as "
                "comments. To keep one, put quotes around its first cell."
            )


@dataclass
class Labels(Reading):
    events: EventTable = field(default_factory=dict)
    origins: dict[str, list[str]] = field(default_factory=dict)  # "file:line" of each event
    absent: EventTable = field(default_factory=dict)  # spans that are said to lack their class
    unsure: EventTable = field(default_factory=dict)  # spans that may or may not hold it
    unjudged: EventTable = field(default_factory=dict)  # those of them that lack a verdict
    checks: EventTable = field(default_factory=dict)  # spans in which all events are listed
    picked: EventTable = field(default_factory=dict)  # events outside those, in partial tables
    picked_origins: dict[str, list[str]] = field(default_factory=dict)
    complete: set[str] = field(default_factory=set)  # the recordings whose events are all listed
    folds: dict[str, str] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)  # of `recording_codes`
    has_verdicts: bool = False
    has_filenames: bool = False  # or else recordings are known only by the names of the files

    @property
    def names(self) -> Collection[str]:
        return self.events

    def add(self, name: str, event: Event, origin: str, known: Known) -> None:
        """Among the `events` if it lies in a checked span, and else among the `picked`."""
        is_checked = within(known.scored_spans(event.label), event.onset, event.offset)
        (self.events if is_checked else self.picked).setdefault(name, []).append(event)
        (self.origins if is_checked else self.picked_origins).setdefault(name, []).append(origin)

    def known(self, name: str) -> Known:
        checked = None if name in self.complete else self.checks.get(name, [])
        unsure, absent = self.unsure.get(name, []), self.absent.get(name, [])
        return Known(checked, unsure, absent, self.picked.get(name, []))


@dataclass
class Tags(Reading):
    tags: dict[str, list[str]] = field(default_factory=dict)

    @property
    def names(self) -> Collection[str]:
        return self.tags


def unused_answers(answers: Answers, readings: Sequence[Reading]) -> list[str]:
    """A problem for each answer that fits no table, since its user expects it to do something."""
    if any(reading.problems for reading in readings):
        return []
    used = set().union(*(reading.answers_used for reading in readings))
    problems = [
        f"{option(name, heading)}: no table has a column of that name."
        for name, headings in _column_options(answers).items()
        for heading in headings
        if option(name, heading) not in used
    ]
    if answers.class_name and (typed := option("class", answers.class_name)) not in used:
        problems.append(
            f"{typed} is for rows without a label, and all rows have one. To replace their "
            "labels, also give `--ignore-column` with the heading of that column, which is "
            "`label` in a table without a header."
        )
    return problems


def assign(values: dict[str, str], name: str, value: str, role: str) -> None:
    """A recording has one fold and one group, however many rows give them."""
    if value and values.setdefault(name, value) != value:
        raise UserError(
            f"{name} is in {role} {value!r} here and in {values[name]!r} above. Choose one."
        )


def _column_options(answers: Answers) -> dict[str, tuple[str, ...]]:
    return {"label-column": answers.label_columns, "ignore-column": answers.ignored_columns}
