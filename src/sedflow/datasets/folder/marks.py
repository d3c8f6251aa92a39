"""Gathers what all the tables say of one recording."""

from collections.abc import Sequence
from typing import NamedTuple

from sedflow.core.events import Event
from sedflow.core.known import Known
from sedflow.core.spans import union, within
from sedflow.datasets.folder.checks import fit_events
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.manifest import Recording
from sedflow.labels.reading import Labels


class Marked(NamedTuple):
    recording: Recording
    events: list[Event]
    known: Known


def gather_marks(
    recording: Recording, rows: Sequence[tuple[Labels, str]], findings: Findings
) -> Marked:
    """`rows` are the tables that name the recording, each with its name there.

    A recording that none names is here because it was declared free of events.
    """

    def joined(field: str) -> list:
        return [each for labels, name in rows for each in getattr(labels, field).get(name, [])]

    def clipped(spans: list[Event]) -> list[Event]:
        end_s = recording.duration_s
        return [Event(a, min(b, end_s), label) for a, b, label, _ in spans if a < end_s]

    events = fit_events(recording, joined("events"), joined("origins"), findings)
    picked = fit_events(recording, joined("picked"), joined("picked_origins"), findings)
    is_complete = not rows or any(name in labels.complete for labels, name in rows)
    checked = None if is_complete else clipped(joined("checks"))
    # A row without a verdict adds no doubt to what another table has settled.
    doubts = [
        span
        for labels, name in rows
        for span in labels.unsure.get(name, [])
        if name in labels.complete or name in labels.checks or not (is_complete or checked)
    ]
    # Complete labels have the better edges, so a verdict on one of their events adds nothing.
    labelled = {label: union(e for e in events if e.label == label) for _, _, label, _ in picked}
    picked = [each for each in picked if not within(labelled[each.label], *each[:2])]
    absent = [] if is_complete else clipped(joined("absent"))
    return Marked(
        recording, sorted(events + picked), Known(checked, clipped(doubts), absent, picked)
    )
