"""A user's answers to the questions that a table can raise."""

import shlex
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Answers:
    """Each is an option of `init` and `score`, and applies to the tables that it fits."""

    label_columns: tuple[str, ...] = ()  # a table takes the first of these that it has
    class_name: str | None = None  # of the rows that have no label
    ignored_columns: tuple[str, ...] = ()
    min_confidence: float | None = None  # true events have at least this
    complete: bool = False  # the accepted rows of a review are all the events there are
    # A study learns from verdicts, while a score needs complete labels. In "partial" tables, only
    # some events are marked.
    use: Literal["scoring", "training", "partial"] = "scoring"


NO_ANSWERS = Answers()


def option(name: str, value: str) -> str:
    """As it is typed in a shell."""
    return f"`--{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}`"
