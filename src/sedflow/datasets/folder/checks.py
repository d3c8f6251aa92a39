"""Checks of events against their recording, and of classes against the splits."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from sedflow.core.events import Event
from sedflow.core.phrases import listed
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.datasets.settings import MAX_CLASSES, TEST

MAX_OVERHANG_S = 0.5  # more suggests the wrong recording, or the wrong unit
TOUCHING_S = 0.01  # events that overlap by no more were meant to be back to back


def fit_events(
    recording: Recording, events: Sequence[Event], origins: Sequence[str], findings: Findings
) -> list[Event]:
    """Clipped and sorted. Overlaps within a class are merged, but never in the test set."""
    end = recording.duration_s
    fitted: list[Event] = []
    latest: dict[str, int] = {}
    for event, origin in sorted(zip(events, origins, strict=True), key=lambda row: row[0][:3]):
        case = f"{origin}: {event.label!r} from {event.onset:g} to {event.offset:g} s"
        if event.onset >= end or event.offset > end + MAX_OVERHANG_S:
            heading = (
                "Events outside their recording. Times are in seconds: correct or remove them."
            )
            findings.error(heading, f"{case}, but {recording.filename} lasts {end:.3f} s")
        elif event.offset > end + TOUCHING_S:
            findings.note("Events clipped to the end of their recording", case)
        event = Event(event.onset, min(event.offset, end), event.label)
        index = latest.get(event.label)
        if index is not None and (before := fitted[index]).offset > event.onset:
            touching = before.offset - event.onset <= TOUCHING_S + 1e-9
            if touching and before.onset < event.onset and before.offset < event.offset:
                if recording.part != TEST:
                    fitted[index] = before._replace(offset=event.onset)
            elif recording.part == TEST:
                findings.note("Test events that overlap another of their class, kept apart", case)
            else:
                findings.note("Events merged with an overlapping one of their class", case)
                fitted[index] = before._replace(offset=max(before.offset, event.offset))
                continue
        if index is None or event.offset >= fitted[index].offset:
            latest[event.label] = len(fitted)
        fitted.append(event)
    return fitted


def check_spelling(first_seen: Mapping[str, str], findings: Findings) -> None:
    """`first_seen` gives where each label is first written."""
    findings.error(
        "Labels that differ only by case, spaces or a full stop. Use one spelling.",
        *rival_spellings(first_seen, plain),
    )
    if len(first_seen) > MAX_CLASSES:
        heading = f"Over {MAX_CLASSES:,} classes. Check that the label column holds no free text."
        findings.error(heading, listed(map(repr, first_seen)))


def rival_spellings(
    first_seen: Mapping[str, str], simplified: Callable[[str], object]
) -> list[str]:
    """A line for each set of names that are equal once simplified, with where each is written."""
    spellings = defaultdict(list)
    for name in sorted(first_seen):
        spellings[simplified(name)].append(f"{name!r} ({first_seen[name]})")
    return [listed(variants) for variants in spellings.values() if variants[1:]]


def check_classes(manifest: Manifest, findings: Findings) -> None:
    folds_of = defaultdict(set)
    for recording in manifest.scored(STRONG):
        for event in manifest.reference(recording.name):
            folds_of[event.label].add(recording.fold)
    folds = set(manifest.folds)
    for label in manifest.classes if len(folds) > 1 else ():
        if not folds_of[label]:
            findings.note(
                "Classes without events in checked audio, which cross-validation can't score", label
            )
        elif len(folds_of[label]) == 1:
            findings.note(
                "Classes too rare to split. All their events are in one fold, whose network has "
                "none to learn from: label them in more recordings or groups.",
                f"{label!r} is only in fold {min(folds_of[label])}",
            )
        elif absent := sorted(folds - folds_of[label]):
            findings.note("Classes absent from a fold", f"{label!r} is not in {listed(absent)}")
    if tests := manifest.part(TEST):
        tested = {event.label for each in tests for event in manifest.events[each.name]}
        untested = [repr(label) for label in manifest.classes if label not in tested]
        findings.note("Classes without events in the test set", *untested)


def plain(label: str) -> str:
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".,;")
