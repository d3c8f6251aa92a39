"""The kinds of table, and the headers that their rows imply where a file has none."""

import math
from collections.abc import Sequence
from itertools import takewhile

from sedflow.labels.table import TableKind
from sedflow.labels.values import is_audio, is_file, is_fraction, is_number, number

# A row may stop short of its form.
FORMS = (
    ("onset", "offset", "label"),
    ("filename", "onset", "offset", "label"),
    ("onset", "offset", "label", "confidence"),
    ("filename", "onset", "offset", "label", "confidence"),
    ("filename", "scene", "onset", "offset", "label", "source", "id"),
)


def _event_header(cells: Sequence[str]) -> Sequence[str] | None:
    if header := _tier_header(cells):
        return header
    for form in FORMS:
        named = dict(zip(form, cells, strict=False))
        numbers = {role for role, text in named.items() if is_number(text)}
        needed = {"onset", "offset"} | ({"confidence"} & set(named))
        fits = len(cells) <= len(form) and needed <= numbers and "scene" not in numbers
        # Three numbers and a label could be a time, a value and a duration, or much else.
        if fits and not ("filename" in numbers and "." in named["filename"].replace(",", ".")):
            return form
    return None


def _tier_header(cells: Sequence[str]) -> list[str] | None:
    """ELAN's: a tier, a participant, each time in one or more notations, a label and a file."""
    if len(cells) < 4 or is_number(cells[0]) or is_audio(cells[0]):
        return None
    names = ["column 1"] if is_number(cells[1]) else ["tier", "participant"]
    times = [number(text) or 0.0 for text in takewhile(is_number, cells[len(names) :])]
    for notations, fields in ((3, 3), (3, 2), (2, 3), (2, 2), (1, 3), (1, 2)):
        width = notations * fields
        groups = [times[start : start + notations] for start in range(0, width, notations)]
        rest = cells[len(names) + width :]
        if len(times) < width or not _are_one_span(groups) or not all(map(is_file, rest[1:])):
            continue
        # A row that another form fits needs something that only this one has.
        if width > 3 or not cells[1] or (width == 3 and rest and not is_fraction(rest[0])):
            for role in ("onset", "offset", "duration")[:fields]:
                names += [role, *[""] * (notations - 1)]
            return [*names, "label", *["filename", ""][: len(rest[1:])]]
    return None


def _are_one_span(groups: list[list[float]]) -> bool:
    """Each group is one time, in seconds or milliseconds, and any third is the duration."""
    onset, offset, *duration = (group[0] for group in groups)
    is_repeated = all(
        _close(time, group[0]) or _close(time / 1000, group[0])
        for group in groups
        for time in group
    )
    return is_repeated and all(_close(each, offset - onset) for each in duration)


def _close(first: float, second: float) -> bool:
    return math.isclose(first, second, abs_tol=0.0015)


def _tag_header(cells: Sequence[str]) -> Sequence[str] | None:
    return ("filename", "labels") if is_audio(cells[0]) else None


EVENTS = TableKind(
    "Give it the header `filename, onset, offset, event_label`, with times in seconds.",
    lambda found: "onset" in found and ("offset" in found or "duration" in found),
    _event_header,
)
TAGS = TableKind(
    "Give it the header `filename, event_labels`.",
    lambda found: "filename" in found and "label" in found,
    _tag_header,
)
FILENAMES = TableKind(
    "Give it the header `filename`.", lambda found: "filename" in found, _tag_header
)
