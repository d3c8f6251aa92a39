"""The events that an experiment scored, as tables for users."""

from pathlib import Path

from sedflow.io.events import load_events
from sedflow.labels.write import write_events


def list_events(decoded: dict[str, Path], output: Path) -> None:
    """`decoded` are folders, by the path of their table. Recordings lose their part's name."""
    for table, folder in decoded.items():
        events = load_events(folder / "events.json")
        by_filename = {name.partition("/")[2]: each for name, each in events.items()}
        write_events(by_filename, output / "events" / table)
