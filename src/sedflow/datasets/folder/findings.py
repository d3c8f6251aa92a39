"""Everything that the checks find, so that a user hears of it all at once."""

from collections import defaultdict

from sedflow.core.errors import UserError

SHOWN = 25  # cases of one kind, on the screen


class Findings:
    """Cases under a heading, which says what they are and what to do. Only errors stop a study."""

    def __init__(self) -> None:
        self.errors: dict[str, list[str]] = defaultdict(list)
        self.notes: dict[str, list[str]] = defaultdict(list)
        # Sentences about files that no result depends on, and which no result may mention.
        self.passed_over: list[str] = []

    def error(self, heading: str, *cases: str) -> None:
        if cases:
            self.errors[heading] += cases

    def note(self, heading: str, *cases: str) -> None:
        if cases:
            self.notes[heading] += cases

    def require_no_errors(self) -> None:
        if self.errors:
            count = sum(map(len, self.errors.values()))
            raise UserError(f"{count} problem(s) in the data.\n\n{describe(self.errors)}")

    @property
    def abridged(self) -> bool:
        return any(len(cases) > SHOWN for cases in (*self.errors.values(), *self.notes.values()))

    def describe_notes(self) -> str:
        passed_over = "\n".join(map(_printable, self.passed_over))
        return "\n\n".join(filter(None, (describe(self.notes), passed_over)))

    def brief_notes(self) -> list[str]:
        """The first sentence of each note, with its count."""
        return [f"{head.partition('. ')[0]}: {len(cases)}." for head, cases in self.notes.items()]


def describe(findings: dict[str, list[str]], shown: int | None = SHOWN) -> str:
    sections = []
    for heading, cases in findings.items():
        what, _, cure = heading.partition(". ")
        lines = [f"{what} ({len(cases)}). {cure}".rstrip(), *cases[:shown]]
        if shown and cases[shown:]:
            lines.append(f"and {len(cases) - shown} more")
        sections.append("\n    ".join(map(_printable, lines)))
    return "\n\n".join(sections)


def _printable(text: str) -> str:
    """A filename may hold control characters, or bytes of another encoding."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
