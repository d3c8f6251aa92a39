"""What the text of a cell is: a number, a path, a word or a verdict."""

import math
import re
from typing import Literal

from sedflow.io.folders import AUDIO_SUFFIX

Verdict = Literal["yes", "no", "unsure"]

MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none", "-")  # as R and pandas write no value
ABSENCES = ("absent", "absence", "notpresent")
# These reject a row wherever they stand, whereas a plain "no" could answer any question.
REJECTIONS = (
    *ABSENCES,
    *("rejected", "reject", "invalid", "incorrect", "notvalid", "falsepositive", "falsealarm"),
)
_VERDICTS: dict[Verdict, str] = {
    "yes": "yes y true t 1 + pos positive present presence valid correct right ok accept accepted "
    "confirmed verified validated approved keep kept good tp truepositive sure certain "
    "ja oui si sí sim",
    "no": f"no n false f 0 neg negative wrong fp bad drop dropped discard discarded deleted "
    f"removed excluded nein non não {' '.join(REJECTIONS)}",
    "unsure": "unsure uncertain unknown unk u ? maybe possible probable doubtful notsure unclear "
    "pending unverified unreviewed",
}
_VERDICT_OF = {word: verdict for verdict, each in _VERDICTS.items() for word in each.split()}

_DECIMAL = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.I | re.ASCII)
_GROUPED = re.compile(r"\d{1,3}((,\d{3})+\.|(\.\d{3})+,|([ '\xa0\u202f]\d{3})+[.,])\d+", re.ASCII)
_CLOCK = re.compile(r"\d+(:[0-5]\d){1,2}([.,]\d+)?", re.ASCII)
_QUANTITY = re.compile(r"[-+]?(inf|[\d.,]+ ?(m?s|k?hz|db|k?m))|\d{4}-\d\d-\d\d.*", re.I)
_FILE = re.compile(
    r"\.(txt|csv|tsv|json|xml|mat|npy|png|jpe?g|eaf|mp4|mov|avi|mkv|w4v|cbin)$", re.I
)
_SPAN_MARK = re.compile(r"\[\s*(checked|unsure)\b[\s:]*(.*?)\s*\]", re.I)
_ABSOLUTE = re.compile(r"[/\\~]|[a-z]:[/\\]|\w+://", re.I)


def number(text: str) -> float | None:
    """With a decimal point or comma, or seconds as a clock shows them: `1:02:03.5`, `2:03`."""
    if text.replace(".", "", 1).isdigit() and text.isascii():  # the usual case, and the quickest
        value = float(text)
    elif _DECIMAL.fullmatch(text):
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


def is_number(text: str) -> bool:
    return number(text) is not None


def is_fraction(text: str) -> bool:
    """Whole numbers can name classes and recordings, and other numbers are measurements."""
    return not (number(text) or 0.0).is_integer()


def is_audio(text: str) -> bool:
    return bool(AUDIO_SUFFIX.search(text))


def is_file(text: str) -> bool:
    return is_audio(text) or bool(_FILE.search(text))


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def is_word(text: str) -> bool:
    """Text that is no number, quantity, date or path."""
    return any(map(str.isalpha, text)) and not (
        is_number(text) or _QUANTITY.fullmatch(text) or is_file(text) or is_absolute(text)
    )


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def folded(text: str) -> str:
    """`NOT_PRESENT` and `not present` both become `notpresent`, and `1.0` becomes `1`."""
    text = text.casefold().replace(" ", "").replace("_", "").replace("-", "", text[:1] != "-")
    return text[0] if text[1:] in (".0", ",0") else text


def span_mark(label: str) -> tuple[str, str] | None:
    """`[checked owl]` gives ("checked", "owl"), and `[unsure]` gives ("unsure", "")."""
    match = _SPAN_MARK.fullmatch(label) if label[:1] == "[" else None
    return match and (match[1].lower(), match[2])


def verdict(text: str) -> Verdict | None:
    return _VERDICT_OF.get(folded(text))
