"""An event table as the stages pass it on, in JSON."""

from pathlib import Path

from sedflow.core.events import Event, EventTable
from sedflow.io.files import read_json, write_json


def save_events(path: Path, table: EventTable) -> None:
    write_json(path, table)


def load_events(path: Path) -> EventTable:
    return {name: [Event(*row) for row in rows] for name, rows in read_json(path).items()}
