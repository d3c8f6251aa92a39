"""What the columns of a table are called, and what numbers in them look like."""

import math
import re
from collections.abc import Sequence

# Each role's headings in the form that `plain` gives them, the preferred one first.
HEADINGS = {
    role: headings.split()
    for role, headings in {
        "filename": "filename beginpath beginfile filepath file audiofilename audiofile audiopath "
        "soundfile soundfiles wavfile wav recording recordingname recordingid clip clipname "
        "audio fname path fileid",
        "onset": "onset eventonset onsettime begintime starttime start begin tstart tmin from",
        "offset": "eventoffset offsettime endtime stoptime end stop offset tend tmax to",
        "duration": "duration deltatime length",
        "label": "eventlabel eventlabels label labels annotation species commonname speciescode "
        "scientificname class classname classes eventclass event eventtype soundevent category "
        "tag tags calltype sound",
        "confidence": "confidence probability score",
        "fold": "fold",
        "group": "group",
        "selection": "selection",
        "file_offset": "fileoffset",
        "end_file": "endpath endfile",
    }.items()
}
REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks")
# Raven's own columns, of which most end in a unit, and row numbers.
_NEVER_LABELS = re.compile(
    r"view|channel|id|index|(begin|end) (date|clock|hour|date time).*|unnamed.*|.*\)|", re.I
)
_DECIMAL = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.I | re.ASCII)
_GROUPED = re.compile(r"\d{1,3}((,\d{3})+\.|(\.\d{3})+,|([ '\xa0\u202f]\d{3})+[.,])\d+", re.ASCII)
_CLOCK = re.compile(r"\d+(:[0-5]\d){1,2}([.,]\d+)?", re.ASCII)


def plain(heading: str) -> str:
    """`Begin Time (s)` and `begin_time_s` both become `begintime`. Other units stay."""
    words = re.findall(r"[^\W_]+", heading.casefold())
    if len(words) > 1 and words[-1] in ("s", "sec", "secs", "second", "seconds"):
        words.pop()
    return "".join(words)


def roles(header: Sequence[str]) -> dict[str, list[int]]:
    """The columns that could play each role, the preferred one first."""
    headings = [plain(heading) for heading in header]
    found = {
        role: [column for name in names for column, each in enumerate(headings) if each == name]
        for role, names in HEADINGS.items()
    }
    return {role: columns for role, columns in found.items() if columns}


def spare_columns(header: Sequence[str]) -> list[int]:
    """Those that a user added under a heading of their own."""
    known = {column for columns in roles(header).values() for column in columns}
    return [
        column
        for column, heading in enumerate(header)
        if column not in known and not _NEVER_LABELS.fullmatch(heading)
    ]


def number(text: str) -> float | None:
    """With a decimal point or comma, or seconds as a clock shows them: `1:02:03.5`, `2:03`."""
    if _DECIMAL.fullmatch(text):
        value = float(text.replace(",", "."))
    elif _GROUPED.fullmatch(text):
        *thousands, fraction = re.split(r"\D", text)
        value = float(f"{''.join(thousands)}.{fraction}")
    elif _CLOCK.fullmatch(text):
        parts = reversed(text.replace(",", ".").split(":"))
        value = round(sum(float(part) * 60**place for place, part in enumerate(parts)), 9)
    else:
        return None
    return value if math.isfinite(value) else None
