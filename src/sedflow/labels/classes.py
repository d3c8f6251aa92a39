"""Which column holds the labels, or which columns are each a class."""

from collections.abc import Sequence

from sedflow.core.phrases import listed
from sedflow.labels.answers import Answers, option
from sedflow.labels.columns import Column, Columns
from sedflow.labels.headings import (
    AUTOMATIC_IDS,
    CLASS_WORDS,
    CONTEXT_WORDS,
    DETAIL_WORDS,
    LABEL_RANKS,
    MANUAL_ID,
    SPECIES_NAMES,
    TECHNICAL_WORDS,
    heads_verdicts,
)
from sedflow.labels.values import folded, is_file, is_fraction, is_number, verdict

CLASS_MARKS = ("pos", "neg", "unk")
CLASS_CURE = "If all rows are of one class, give `--class NAME`."


def take_labels(columns: Columns, answers: Answers, detections: bool) -> dict[Column, str]:
    """Take the role `label`, or else return the columns that say yes or no to a class each.

    If neither is found, all rows are of the class in the answers.
    """
    usual = columns.headed_as("label")
    if chosen := columns.called(answers.label_columns):
        if chosen[0] not in usual and is_yes_or_no(chosen[0]):
            columns.discard([each for each in columns.spare if is_yes_or_no(each)])
            return {each: each.heading for each in chosen}
        columns.take("label", chosen[0])
        return {}
    if label := _by_heading(columns, answers, detections):
        columns.take("label", label)
        return {}
    if "present" in columns.taken:
        return {}
    if classes := _class_columns(columns):
        columns.discard(classes)
        if rivals := _worded_columns(columns):
            raise columns.question(_choose_between([*rivals, *classes]))
        only = None if classes[1:] else answers.class_name
        return {each: only or each.heading for each in classes}
    columns.take("label", _by_values(columns, answers))
    return {}


def is_yes_or_no(column: Column) -> bool:
    return column.holds(verdict)


def _class_columns(columns: Columns) -> list[Column]:
    """Each has a class for its heading, and marks its rows as positive, negative or unknown."""
    spare = [each for each in columns.spare if not heads_verdicts(each.name)]
    found = [each for each in spare if {"pos", "neg"} & set(map(folded, each.sample))]
    for column in found:
        for text in sorted(column.values):
            if folded(text) not in CLASS_MARKS:
                raise columns.question(
                    f"{column} holds {text[:40]!r} beside POS or NEG. Write POS, NEG or UNK or, if "
                    f"these are all classes, give {option('label-column', column.heading)}."
                )
    return [each for each in spare if found and each.holds(lambda c: folded(c) in CLASS_MARKS)]


def _by_heading(columns: Columns, answers: Answers, detections: bool) -> Column | None:
    usual = [each for each in columns.headed_as("label") if any(each.cells())]
    if usual and (usual[0].name in LABEL_RANKS[0] or is_sedflow_output(columns)):
        return usual[0]
    usual = [each for each in usual if not each.mostly(is_file) and not _is_measured(each)]
    if not usual:
        return None
    if flags := next((each for each in usual if _says_no(each)), None):
        if answers.class_name and usual == [flags]:
            columns.take("present", flags)
            return None
        if flags is usual[0]:
            raise columns.question(
                f"{flags} holds {listed(sorted(flags.values))}. If these are classes, give "
                f"{option('label-column', flags.heading)}. If they say whether a sound is there, "
                + ("call the column `present`." if usual[1:] else "give `--class NAME`.")
            )
    rank = next(names for names in LABEL_RANKS if usual[0].name in names)
    rivals = [each for each in usual if each.name in rank]
    first, *others = [each for each in rivals if not each.holds(is_number)] or rivals
    others = [each for each in others if not _say_the_same(first, each)]
    if first.name == MANUAL_ID and detections and "" in columns.event_cells(first):
        others += [each for each in usual if each.name in AUTOMATIC_IDS]
    if others:
        raise columns.question(_choose_between([first, *others]))
    if first.name in AUTOMATIC_IDS and not detections:
        raise columns.question(
            f"only {first} holds labels, and those are a classifier's. Fill in `MANUAL ID`, or "
            f"give {option('label-column', first.heading)} to take them as true."
        )
    return first


def _worded_columns(columns: Columns) -> list[Column]:
    """Those that hold words, under a heading that doesn't speak against their being labels."""
    return [
        each
        for each in columns.spare
        if each.name
        and each.is_text
        and not (each.words & DETAIL_WORDS or is_yes_or_no(each) or heads_verdicts(each.name))
        and (each.words & CLASS_WORDS or not each.words & CONTEXT_WORDS)
    ]


def _by_values(columns: Columns, answers: Answers) -> Column | None:
    candidates = _worded_columns(columns)
    if answers.class_name:
        # Beside a table that needs the answer, another may well have labels of its own.
        return next((each for each in candidates if answers.class_name in each.values), None)
    if candidates[1:]:
        raise columns.question(f"{_choose_between(candidates)} {CLASS_CURE}")
    if candidates and not _may_name_recordings(candidates[0], columns):
        return candidates[0]
    if not _sample(columns, "onset"):
        return None  # the rows only name recordings
    others = [
        each
        for each in columns.spare
        if each.name and each.sample and not (each.words & TECHNICAL_WORDS or _is_measured(each))
    ]
    others.sort(key=lambda each: (not each.is_text, bool(each.words & DETAIL_WORDS)))
    choice = f" Or else choose one of {listed(others, 8)}, as in" if others else ""
    example = f" {option('label-column', others[0].heading)}." if others else ""
    raise columns.question(f"no column holds labels for certain. {CLASS_CURE}{choice}{example}")


def is_sedflow_output(columns: Columns) -> bool:
    """Told by the name, or by the last heading and the places that the numbers are written to."""
    if all(".sedflow." in table.path.name for table in columns.tables):
        return True
    places = {"onset": 6, "confidence": 4}
    return columns.header[-2:] in (
        ("Annotation", "Confidence"),
        ("event_label", "confidence"),
        ("confidence", "time"),
        ("Begin Path", "File Offset (s)"),
    ) and all(
        any(len(text.partition(".")[2]) == count for text in _sample(columns, role))
        for role, count in places.items()
    )


def _sample(columns: Columns, role: str) -> list[str]:
    return columns.taken[role].sample if role in columns.taken else []


def _is_measured(column: Column) -> bool:
    return column.mostly(is_fraction) and column.holds(is_number)


def _says_no(column: Column) -> bool:
    """Whether it sets yes against no, or holds marks that can't be classes."""
    if not is_yes_or_no(column):
        return False
    verdicts = set(map(verdict, column.values))
    return {"yes", "no"} <= verdicts or {"pos", "unk"} <= set(map(folded, column.values))


def _say_the_same(first: Column, second: Column) -> bool:
    if first.name in SPECIES_NAMES and second.name in SPECIES_NAMES:
        return True
    return all(a == b or not b for a, b in zip(first.cells(), second.cells(), strict=True))


def _may_name_recordings(column: Column, columns: Columns) -> bool:
    """A leading column, in a table that has no other for them."""
    if columns.taken.keys() & {"filename", "selection"} or column.name == "name":
        return False
    return column.index < columns.taken["onset"].index and not column.words & CLASS_WORDS


def _choose_between(rivals: Sequence[Column]) -> str:
    return (
        f"the labels could be under {' or '.join(map(repr, rivals))}. "
        f"Give {' or '.join(option('label-column', each.heading) for each in rivals[:4])}."
    )
