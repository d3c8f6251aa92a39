"""Renames, merges and drops classes, as the dataset's settings say."""

from collections.abc import Sequence

from sedflow.core.events import EventTable
from sedflow.core.known import EVERY_CLASS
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

    merged = [new for old, new in settings.rename.items() if new != old]
    for reading in readings:
        if isinstance(reading, Labels):
            # That one of two merged classes is absent says nothing of the other.
            whole = {label for label in merged if merged.count(label) > 1} | {
                event.label for events in reading.events.values() for event in events
            }.intersection(merged)
            change(reading.events, reading.origins)
            change(reading.picked, reading.picked_origins)
            for table in (reading.unsure, reading.absent, reading.checks):
                change(table, {})
            for table in (reading.absent, reading.checks):
                table.update({n: [e for e in table[n] if e.label not in whole] for n in table})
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
