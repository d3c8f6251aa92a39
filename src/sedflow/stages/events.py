"""The events that an experiment scored, as tables for users."""

from pathlib import Path

from sedflow.datasets.manifest import by_file
from sedflow.io.events import load_events
from sedflow.labels.write import write_events


def list_events(decoded: dict[str, Path], output: Path) -> None:
    """`decoded` are folders, by the path of their table."""
    for table, folder in decoded.items():
        write_events(by_file(load_events(folder / "events.json")), output / "events" / table)
