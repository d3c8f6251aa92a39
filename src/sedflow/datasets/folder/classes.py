"""Renames, merges and drops classes, as the dataset's settings say."""

from collections import Counter
from collections.abc import Sequence

from sedflow.core.events import EventTable
from sedflow.core.known import EVERY_CLASS, Known
from sedflow.datasets.settings import Folder, several
from sedflow.labels.answers import option
from sedflow.labels.reading import Labels, Reading, Tags


def new_name(label: str, settings: Folder) -> str | None:
    """None for a class that is dropped."""
    name, kept = settings.rename.get(label, label), several(settings.only_class)
    return name if not kept or name in kept or label == EVERY_CLASS else None


def select_classes(readings: Sequence[Reading], settings: Folder) -> list[str]:
    """Change the readings, and return a problem for each option that names no class."""
    if not (settings.rename or settings.only_class):
        return []
    seen = {path.name for path in settings.clips.iterdir()} if settings.clips else set()

    def change(table: EventTable, origins: dict[str, list[str]]) -> None:
        for name, events in table.items():
            seen.update(event.label for event in events)
            labels = [new_name(event.label, settings) for event in events]
            kept = [(row, label) for row, label in enumerate(labels) if label is not None]
            table[name] = [events[row]._replace(label=label) for row, label in kept]
            if name in origins:
                origins[name] = [origins[name][row] for row, _ in kept]

    for reading in readings:
        if isinstance(reading, Labels):
            merged = _merged(reading, settings.rename)
            change(reading.events, reading.origins)
            change(reading.picked, reading.picked_origins)
            for table in (reading.unsure, reading.absent, reading.checks):
                change(table, {})
            _forget_absences(reading, merged)
        elif isinstance(reading, Tags):
            seen.update(*reading.tags.values())
            for name, tags in reading.tags.items():
                reading.tags[name] = sorted(
                    {new for tag in tags if (new := new_name(tag, settings))}
                )
    if any(reading.problems for reading in readings):
        return []
    names = {settings.rename.get(label, label) for label in seen}
    strays = [
        option("rename", f"{old}={new}") for old, new in settings.rename.items() if old not in seen
    ]
    strays += [
        option("only-class", each) for each in several(settings.only_class) if each not in names
    ]
    return [f"{each}: no label has that name." for each in strays]


def _merged(labels: Labels, rename: dict[str, str]) -> set[str]:
    """The new names that stand for several classes."""
    tables = labels.events, labels.picked, labels.absent
    old = {event.label for table in tables for events in table.values() for event in events}
    old |= {label for label, new in rename.items() if new != label}
    return {new for new, count in Counter(rename.get(c, c) for c in old).items() if count > 1}


def _forget_absences(labels: Labels, merged: set[str]) -> None:
    """That one of two merged classes is absent says nothing of the other.

    The events of a span that was checked for only one of them become partial labels.
    """
    for table in (labels.absent, labels.checks):
        table.update({name: [e for e in table[name] if e.label not in merged] for name in table})
    for name in (labels.checks.keys() & labels.events.keys()) - labels.complete:
        known = Known(labels.checks[name])
        rows = list(zip(labels.events[name], labels.origins[name], strict=True))
        labels.events[name], labels.origins[name] = [], []
        for event, origin in rows:
            labels.add(name, event, origin, known)
