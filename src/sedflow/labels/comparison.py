"""Reads a reference and an estimate, and pairs their recordings."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sedflow.core.errors import UserError
from sedflow.core.events import EventTable
from sedflow.core.known import Known
from sedflow.core.phrases import first_lines, listed
from sedflow.labels.answers import Answers, option
from sedflow.labels.files import DETECTIONS
from sedflow.labels.pairing import MOVED, Pairing, pair
from sedflow.labels.read import read_labels
from sedflow.labels.reading import Labels, unused_answers
from sedflow.labels.table import EXPORT_CURE


class Sides(NamedTuple):
    reference: EventTable
    estimate: EventTable
    paired: dict[str, str]  # the reference's name for each recording of the estimate that it has
    notes: list[str]
    known: dict[str, Known]  # of each recording of the reference


def read_sides(
    reference_path: Path, estimates: dict[Path, EventTable | None], answers: Answers
) -> dict[Path, Sides]:
    """An estimate is read from its path, unless its events are given."""
    reference = read_labels(reference_path, answers=answers)
    read = {
        path: Labels(events=events) if events else read_labels(path, "group", answers, True)
        for path, events in estimates.items()
    }
    readings = [reference, *read.values()]
    problems = [problem for each in readings for problem in each.problems]
    if problems := problems or unused_answers(answers, readings):
        raise UserError(first_lines(list(dict.fromkeys(problems))))
    return {path: _sides(reference, each, reference_path, path) for path, each in read.items()}


def _sides(reference: Labels, estimate: Labels, reference_path: Path, estimate_path: Path) -> Sides:
    if reference_path.is_dir() or estimate_path.is_dir():
        _require_different_files(reference, estimate)
    if not any(reference.events.values()):
        raise UserError(
            "\n".join([f"{reference_path} holds no events to score against.", *reference.notes])
        )
    pairing = _pair(reference, estimate, reference_path, estimate_path)
    _require_no_unread_estimate(reference, estimate, pairing, estimate_path)

    notes = []
    for path, labels in ((reference_path, reference), (estimate_path, estimate)):
        notes += labels.notes + labels.files.describe_passed_over(path)
    if reference.files.are_detections:
        notes.append(f"{reference_path}: sedflow's own detections are taken as the true events.")
    if pairing.moved:
        cases = listed((f"{name} is {pairing.matched[name]}" for name in pairing.moved), 2)
        notes.append(f"{MOVED}: {cases}.")
    true, found = _where_known(reference, estimate.events, pairing.matched)
    if unchecked := len(reference.events) - len(true):
        notes.append(f"{reference_path}: {unchecked} recording(s) have no checked span to score.")
    paired = {theirs: ours for theirs, ours in pairing.matched.items() if ours in true}
    return Sides(true, found, paired, notes, {name: reference.known(name) for name in true})


def _where_known(
    reference: Labels, estimate: EventTable, paired: dict[str, str]
) -> tuple[EventTable, EventTable]:
    """Both sides, less what lies in spans that are unsure or were not checked."""
    known = {name: reference.known(name) for name in reference.events}
    true = {
        name: each.scored(reference.events[name]) for name, each in known.items() if each.is_scored
    }
    return true, estimate | {name: known[paired[name]].scored(estimate[name]) for name in paired}


def _require_different_files(reference: Labels, estimate: Labels) -> None:
    def identities(labels: Labels) -> dict[object, Path]:
        statuses = ((file, file.stat()) for file in labels.files.names)
        return {(status.st_dev, status.st_ino): file for file, status in statuses}

    ours, theirs = identities(reference), identities(estimate)
    if shared := [file for identity, file in ours.items() if identity in theirs]:
        raise UserError(
            f"{listed(shared, 2)} would be both the reference and the estimate. One folder serves "
            f"as both only if it holds your labels and also detections, with `{DETECTIONS}` in "
            "their names. Otherwise name two different files or folders."
        )


def _pair(
    reference: Labels, estimate: Labels, reference_path: Path, estimate_path: Path
) -> Pairing:
    ours, theirs = reference.events, estimate.events
    is_one_each = len(ours) == len(theirs) == 1
    has_file = not (reference_path.is_dir() and estimate_path.is_dir())
    if is_one_each and has_file and not (reference.has_filenames or estimate.has_filenames):
        for heading, code in reference.codes.items():
            if (other := estimate.codes.get(heading, code)) != code:
                raise UserError(
                    f"{heading!r} is {code!r} in {reference_path} and {other!r} in "
                    f"{estimate_path}. If it names recordings, call it `filename`. If not, give "
                    f"{option('ignore-column', heading)}."
                )
        return Pairing(dict(zip(theirs, ours, strict=True)))
    pairing = pair(theirs, ours)
    if pairing.ambiguous:
        raise UserError(
            f"{estimate_path}: cannot tell which recordings of {reference_path} are meant by "
            f"{_some(pairing.ambiguous)}. Write the names alike in both."
        )
    is_blank = not (estimate.has_filenames or estimate_path.is_dir() or any(theirs.values()))
    if theirs and not pairing.matched and not is_blank:
        is_named_by_file = not (reference.has_filenames and estimate.has_filenames)
        raise UserError(
            f"No recording is in both files. {reference_path} has {_some(ours)}, and "
            f"{estimate_path} has {_some(theirs)}. Write the names alike in both."
            + is_named_by_file
            * " Name a file without a `filename` column after its recording."
        )
    return pairing


def _require_no_unread_estimate(
    reference: Labels, estimate: Labels, pairing: Pairing, folder: Path
) -> None:
    """The recording's events would all count as missed."""
    lacking = reference.events.keys() - pairing.matched.values()
    if unread := pair(estimate.files.unread, sorted(lacking)).matched:
        files = listed(folder / estimate.files.unread[name] for name in unread)
        raise UserError(f"{files}: may hold detections, but can't be read. {EXPORT_CURE}")


def _some(names: Iterable[str]) -> str:
    return listed(map(repr, names), 3)
