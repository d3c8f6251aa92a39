"""What belongs together, and so must stay on one side of every split."""

import re
import unicodedata
from collections.abc import Iterable, Mapping


def group_in(filename: str, pattern: str | None) -> str:
    """What the pattern's first bracket matches, or else all of it; empty where it finds nothing."""
    match = re.search(pattern, filename) if pattern else None
    return (match[min(1, match.re.groups)] or "") if match else ""


def plain_group(group: str) -> str:
    """Equal for names that differ only in case, accents, punctuation or how a number is padded.

    `Site_01` and `site 1.0` are equal. `1-12` and `11-2` are not, nor are `1.1` and `1.10`.
    """
    text = unicodedata.normalize("NFKD", group).casefold().strip()
    text = re.sub(r"[\u0300-\u036f]", "", text)  # the accents of Latin, Greek and Cyrillic
    text = re.sub(r"(?<![\d.])(\d+)\.0+(?!\.?\d)", r"\1", text)
    text = re.sub(r"(?<!\d)(?<!\d\.)0+(?=\d)", "", text)
    sign = "-" * bool(re.match(r"-\d", text))
    spaced = "".join(" " if unicodedata.category(c)[0] in "PZC" else c for c in text)
    return sign + re.sub(r"(?<!\d) | (?!\d)", "", " ".join(spaced.split())) or text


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
