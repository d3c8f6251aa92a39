"""An event table as the stages pass it on, in JSON."""

from pathlib import Path
from sys import intern

from sedflow.core.candidates import Candidates
from sedflow.core.events import Event, EventTable
from sedflow.io.files import read_json, write_json


def save_events(path: Path, table: EventTable) -> None:
    write_json(path, table)


def load_events(path: Path) -> EventTable:
    """The events of a class share one label, to save memory."""
    return {
        name: [Event(onset, offset, intern(label), score) for onset, offset, label, score in rows]
        for name, rows in read_json(path).items()
    }


def save_candidates(folder: Path, found: dict[str, Candidates]) -> None:
    save_events(folder / "events.json", {name: each.accepted for name, each in found.items()})
    save_events(folder / "rejected.json", {name: each.rejected for name, each in found.items()})


def load_candidates(folder: Path) -> dict[str, Candidates]:
    accepted, rejected = (load_events(folder / name) for name in ("events.json", "rejected.json"))
    return {name: Candidates(accepted[name], rejected[name]) for name in accepted}
