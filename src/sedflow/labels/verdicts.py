"""Columns that say whether a row is true: marks of presence, reviews and scores."""

from typing import NamedTuple

from sedflow.core.phrases import listed
from sedflow.labels.answers import Answers, option
from sedflow.labels.classes import is_sedflow_output, is_yes_or_no
from sedflow.labels.columns import Column, Columns
from sedflow.labels.headings import (
    AUTOMATIC_IDS,
    DETAIL_WORDS,
    DOUBT,
    MANUAL_ID,
    PEOPLE_WORDS,
    PRESENCE,
    REJECTION,
    REVIEW,
    STATUS,
    VERDICT_WORDS,
    plain,
)
from sedflow.labels.values import (
    ABSENCES,
    REJECTIONS,
    Verdict,
    folded,
    is_number,
    number,
    span_mark,
    verdict,
)

MOST_VERDICTS = 5  # a column with more different values holds something else
_TICKS = ("x", "✓", "✔")


class VerdictColumn(NamedTuple):
    column: Column
    meanings: dict[str, Verdict]  # of each value
    otherwise: Verdict  # of a cell without one


def verdict_columns(
    columns: Columns, answers: Answers, detections: bool
) -> tuple[list[VerdictColumn], bool]:
    """Those that are understood, and whether they make the table a review of some detections.

    Any other column that might reject a row is asked about.
    """
    found = []
    if marks := columns.taken.get("present"):
        found.append(VerdictColumn(marks, _meanings(marks, columns), "unsure"))
    for column in columns.spare:
        if understood := _understood(column, columns, answers, detections):
            found.append(understood)
        elif _may_reject(column, has_labels="label" in columns.taken):
            raise columns.question(
                f"{column} holds {listed(map(repr, sorted(column.values)))}, so some rows may not "
                f"be true events. If it says which are, call it `present`. If not, give "
                f"{option('ignore-column', column.heading)}."
            )
    label = columns.taken.get("label")
    if label and label.name in (MANUAL_ID, *AUTOMATIC_IDS):
        # Kaleidoscope has its own words for these, and leaves what nobody checked blank.
        special: dict[str, Verdict] = {"noise": "no", "noid": "unsure"}
        meanings = {text: special.get(folded(text), "yes") for text in label.values}
        found.append(VerdictColumn(label, meanings, "unsure"))
    if detections:
        return found, False
    reviews = [each for each in found if _is_review(each, columns)]
    is_review = bool(reviews) and not answers.complete
    has_checks = label is not None and any(map(is_check, label.values))
    if is_review and answers.use == "scoring" and not has_checks:
        column = reviews[0].column
        ignore = f" If it means something else, give {option('ignore-column', column.heading)}."
        raise columns.question(
            f"{column} gives verdicts on detections, which say nothing of the events that the "
            "detector missed. If the accepted rows are all the events in these recordings, give "
            f"`--complete`.{'' if column is label else ignore}"
        )
    is_settled = reviews or has_checks or answers.complete
    if answers.use == "training" and not is_settled and is_sedflow_output(columns):
        raise columns.question(
            "these are sedflow's detections, which lack the events that it missed. If you have "
            "corrected them, give them with `--partial`. Where you have also added all that was "
            "missed, add rows labelled `[checked]` or, if that is everywhere, give `--complete`."
        )
    # A person's verdict outweighs the detector's score.
    is_judged = bool(reviews) or (label is not None and label.name == MANUAL_ID)
    if is_judged and answers.min_confidence is None:
        return found, is_review
    return found + _scores(columns, answers), is_review


def is_check(label: str) -> bool:
    return (span_mark(label) or ("",))[0] == "checked"


def _understood(
    column: Column, columns: Columns, answers: Answers, detections: bool
) -> VerdictColumn | None:
    name = column.name
    if REJECTION.fullmatch(name) or DOUBT.fullmatch(name):
        if_marked: Verdict = "unsure" if DOUBT.fullmatch(name) else "no"
        opposite: dict[Verdict, Verdict] = {"yes": if_marked, "no": "yes", "unsure": "unsure"}
        meanings = {
            text: if_marked if folded(text) in REJECTIONS else opposite[meaning]
            for text, meaning in _meanings(column, columns).items()
        }
        return VerdictColumn(column, meanings, "yes") if meanings else None
    if PRESENCE.fullmatch(name) or name == plain(answers.class_name or "") != "":
        is_verdict = bool(column.sample)
    elif REVIEW.fullmatch(name):
        # Initials or a date in a column `verified` say only that somebody looked.
        is_signed = name.endswith("ed") and not any(map(verdict, column.values))
        is_verdict = not is_signed if column.sample else "confidence" in columns.taken
    else:
        is_verdict = bool(STATUS.fullmatch(name)) and any(
            verdict(text) in ("no", "unsure") and not is_number(text) for text in column.values
        )
    if not is_verdict:
        return None
    # A detection that nobody has judged is still a detection.
    return VerdictColumn(column, _meanings(column, columns), "yes" if detections else "unsure")


def _meanings(column: Column, columns: Columns) -> dict[str, Verdict]:
    meanings: dict[str, Verdict] = {}
    for text in sorted(column.values):
        # A cross is a tick where it is the only mark, and could be either among others.
        meaning = "yes" if text.lower() in _TICKS and len(column.values) == 1 else verdict(text)
        if meaning is None:
            raise columns.question(
                f"{column} seems to say whether a row is true, but holds {text[:40]!r}. Write yes, "
                f"no or unsure in it, or give {option('ignore-column', column.heading)}."
            )
        meanings[text] = meaning
    return meanings


def _may_reject(column: Column, has_labels: bool) -> bool:
    """Whether a column that is not understood speaks, by its heading or values, against a row."""
    if column.mostly(is_number) and not is_yes_or_no(column):
        return False
    is_judged = any(REVIEW.fullmatch(word) or REJECTION.fullmatch(word) for word in column.words)
    # Harmonics or rain can be absent from a true event.
    is_detail = bool(column.words & (DETAIL_WORDS - PEOPLE_WORDS)) and not is_judged
    rejections = set(REJECTIONS) - set(ABSENCES if is_detail else ())
    if not rejections.isdisjoint(folded(text) for text in column.values if text[-1].isalpha()):
        return True
    if is_detail or len(column.values) > MOST_VERDICTS:
        return False
    said = set(map(verdict, column.values))
    if column.holds(is_number):  # many a count is 0 or 1
        is_hinted = is_judged or bool(column.words & VERDICT_WORDS)
        return "no" in said and bool(column.name) and (is_hinted or not has_labels)
    is_signed = "by" in column.words or column.name.endswith("ed")
    if is_judged and len(column.values) > 1 and not is_signed and column.is_text:
        return True
    return "no" in said and (None not in said or "yes" in said)


def _is_review(verdicts: VerdictColumn, columns: Columns) -> bool:
    """A column that accepts every row of hand-made labels is no review of detections."""
    column = verdicts.column
    texts = columns.event_cells(column)
    said = {verdicts.meanings.get(text, verdicts.otherwise) for text in texts}
    if column.name == MANUAL_ID:
        return "" in texts
    if REVIEW.fullmatch(column.name):
        return column.name == "verdict" or said != {"yes"} or "confidence" in columns.taken
    is_judged = REJECTION.fullmatch(column.name) or STATUS.fullmatch(column.name)
    return bool(is_judged) and "confidence" in columns.taken


def _scores(columns: Columns, answers: Answers) -> list[VerdictColumn]:
    """Among true events a confidence is a soft label, and a low one says the sound isn't there."""
    column = columns.taken.get("confidence")
    if column is None:
        return []
    scores = {text: score for text in column.values if (score := _score(text)) is not None}
    if answers.min_confidence is not None:
        least = answers.min_confidence
        meanings: dict[str, Verdict] = {text: "no" for text in scores if scores[text] < least}
        return [VerdictColumn(column, meanings, "yes")]
    half = max([1.0, *scores.values()]) / 2
    # sedflow's own detections have passed their detector's threshold, whatever that is.
    if min(scores.values(), default=half) < half and not is_sedflow_output(columns):
        lowest = min(sorted(scores), key=scores.__getitem__)
        raise columns.question(
            f"{column} is as low as {lowest}, so some rows may not be true events. Give "
            f"`--min-confidence {half:g}` to keep the rows with at least that, or "
            f"{option('ignore-column', column.heading)} to keep all."
        )
    return []


def _score(text: str) -> float | None:
    if text.endswith("%") and (percent := number(text[:-1].strip())) is not None:
        return percent / 100
    if (score := number(text)) is not None:
        return score
    return 0.0 if text.lower() == "low" or verdict(text) in ("no", "unsure") else None
