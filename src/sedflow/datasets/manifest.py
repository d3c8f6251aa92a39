"""What every dataset becomes. Nothing downstream knows where a manifest came from."""

import re
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

from sedflow.core.events import Event, EventTable
from sedflow.core.known import COMPLETE, Known
from sedflow.io.audio import Excerpt
from sedflow.io.events import load_events, save_events
from sedflow.io.files import read_json, write_json

STRONG, TAGGED, UNLABELLED = "strong", "tagged", "unlabelled"
TRAINING_PARTS = (STRONG, TAGGED, UNLABELLED)
_EXCERPT = re.compile(r"@([\d.]+)\+[\d.]+$")


class Recording(NamedTuple):
    part: str  # one of TRAINING_PARTS, or the name of a test set
    filename: str  # as the labels name it: the path below its folder
    path: str  # absolute, or relative to the working directory
    checksum: str
    duration_s: float
    sample_rate_hz: int
    channels: int
    fold: int = 0  # from 1 in the strong part; elsewhere 0, or the fold of the same group
    group: str = ""  # recordings of one group are never split
    start_s: float | None = None  # in its file, if it is only an excerpt

    @property
    def name(self) -> str:
        """Unique in the dataset, and the key of its features, labels and scores."""
        span = "" if self.start_s is None else f"@{self.start_s:.6f}+{self.duration_s:.6f}"
        return f"{self.part}/{self.filename}{span}"

    @property
    def audio(self) -> Path | Excerpt:
        path = Path(self.path)
        return path if self.start_s is None else Excerpt(path, self.start_s, self.duration_s)


def by_file(events: EventTable) -> EventTable:
    """From the names of recordings and excerpts, to filenames and times in the whole file."""
    table: EventTable = {}
    for name, own in events.items():
        filename, *span = _EXCERPT.split(name.partition("/")[2])
        shift = float(span[0]) if span else 0.0
        moved = (
            each._replace(onset=each.onset + shift, offset=each.offset + shift) for each in own
        )
        table.setdefault(filename, []).extend(moved)
    return {filename: sorted(own) for filename, own in table.items()}


@dataclass
class Manifest:
    recordings: list[Recording]
    classes: list[str]  # sorted, and from the training parts alone
    events: EventTable  # every strong and test recording has an entry
    tags: dict[str, list[str]] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)  # by part: listed, but no audio
    notes: list[str] = field(default_factory=list)  # shown under every table made from it
    known: dict[str, Known] = field(default_factory=dict)  # where the labels are not complete

    def part(self, *parts: str) -> list[Recording]:
        return [recording for recording in self.recordings if recording.part in parts]

    def knowledge(self, name: str) -> Known:
        return self.known.get(name, COMPLETE)

    def scored(self, part: str) -> list[Recording]:
        """The recordings of a part that were checked in full, at least in some span."""
        return [each for each in self.part(part) if self.knowledge(each.name).is_scored]

    def reference(self, name: str) -> list[Event]:
        """The events that a recording is scored against."""
        known = self.knowledge(name)
        picked = set(known.picked)
        return known.scored(event for event in self.events[name] if event not in picked)

    @property
    def test_sets(self) -> list[str]:
        return sorted({recording.part for recording in self.recordings} - set(TRAINING_PARTS))

    @property
    def folds(self) -> list[int]:
        return sorted({recording.fold for recording in self.scored(STRONG)})

    @property
    def sample_rate_hz(self) -> int:
        """The highest rate of a training recording that holds a class, so that none is cut off."""
        training = self.part(*TRAINING_PARTS)
        labelled = [r for r in training if self.events.get(r.name) or self.tags.get(r.name)]
        return max(each.sample_rate_hz for each in labelled or training)

    @property
    def class_lengths_s(self) -> list[float]:
        """Each class's median training event. With tags alone, one of a second."""
        return list(self.median_lengths_s(self.part(STRONG)).values()) or [1.0]

    def median_lengths_s(self, recordings: list[Recording]) -> dict[str, float]:
        """Of each class that has events in these recordings."""
        lengths = defaultdict(list)
        for recording in recordings:
            for event in self.events.get(recording.name, []):
                lengths[event.label].append(event.offset - event.onset)
        return {label: median(each) for label, each in lengths.items()}

    def save(self, folder: Path) -> None:
        write_json(folder / "recordings.json", self.recordings)
        save_events(folder / "events.json", self.events)
        about = {key: getattr(self, key) for key in ("classes", "tags", "missing", "notes")}
        write_json(folder / "dataset.json", about)
        write_json(folder / "known.json", {name: asdict(each) for name, each in self.known.items()})

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        recordings = [Recording(*row) for row in read_json(folder / "recordings.json")]
        events = load_events(folder / "events.json")
        known = {
            name: Known.of_plain(each) for name, each in read_json(folder / "known.json").items()
        }
        return cls(recordings, events=events, known=known, **read_json(folder / "dataset.json"))
