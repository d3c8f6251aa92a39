"""Long lists, cut short for a message."""

from collections.abc import Iterable, Sequence


def listed(names: Iterable[object], most: int = 4) -> str:
    """On one line: "a, b and 3 more"."""
    words = [str(name) for name in names]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if words[most:] else "")


def first_lines(lines: Sequence[str], most: int = 20) -> str:
    rest = [f"... and {len(lines) - most} more."] if lines[most:] else []
    return "\n".join([*lines[:most], *rest])
