"""What belongs together, and so must stay on one side of every split."""

import re
from collections.abc import Iterable, Mapping


def group_in(filename: str, pattern: str | None) -> str:
    """What the pattern's first bracket matches, or else all of it; empty where it finds nothing."""
    match = re.search(pattern, filename) if pattern else None
    return (match[min(1, match.re.groups)] or "") if match else ""


def connect(ties: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """For each name, the first of those that it is joined to by a chain of shared ties.

    An empty tie joins nothing.
    """
    parent = {name: name for name in ties}

    def root(name: str) -> str:
        while parent[name] != name:
            parent[name] = name = parent[parent[name]]
        return name

    holder: dict[str, str] = {}
    for name, its_ties in ties.items():
        for tie in filter(None, its_ties):
            first, second = sorted((root(name), root(holder.setdefault(tie, name))))
            parent[second] = first
    return {name: root(name) for name in ties}
