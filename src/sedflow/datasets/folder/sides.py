"""Gives recordings their groups and folds, so that no split parts a group or copies of audio."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from sedflow.core.events import EventTable
from sedflow.core.phrases import listed
from sedflow.datasets.folder.copies import audio_identities
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.folds import make_folds
from sedflow.datasets.groups import connect, plain_group
from sedflow.datasets.manifest import STRONG, Recording
from sedflow.datasets.settings import MAX_FOLDS, TEST, Folder


def join_related(
    recordings: list[Recording], settings: Folder, findings: Findings
) -> list[Recording]:
    """Recordings that share sound make one group of theirs."""
    audio = audio_identities(recordings, {r.name: Path(r.path).parent for r in recordings})
    return join_groups(recordings, audio, findings)


def _check_spelling(recordings: list[Recording], findings: Findings) -> None:
    first_seen = {each.group: each.path for each in sorted(recordings, reverse=True) if each.group}
    spellings = defaultdict(list)
    for group, path in sorted(first_seen.items()):
        spellings[plain_group(group)].append(f"{group!r} ({path})")
    findings.error(
        "Groups that differ only by case, accents, spaces, punctuation or zeros. Use one spelling, "
        "or clearly different names for different groups.",
        *(listed(variants) for variants in spellings.values() if variants[1:]),
    )


def join_groups(
    recordings: list[Recording], audio: Mapping[str, str], findings: Findings
) -> list[Recording]:
    """Copies make one group of theirs. Training recordings in a test group are left out."""
    _check_spelling(recordings, findings)
    for copies in _by(recordings, audio).values():
        if len(copies) > 1:
            heading = "The same audio under several names, kept on one side of every split"
            findings.note(heading, listed(each.path for each in copies))
    first = connect({each.name: [each.group, audio[each.name]] for each in recordings})
    joined = []
    for members in _by(recordings, first).values():
        if tests := [each for each in members if each.part == TEST]:
            findings.note(
                "Training recordings that share audio or a group with the test set, left out",
                *(f"{r.path} (with {tests[0].path})" for r in members if r.part != TEST),
            )
            members = tests
        alone = members[0].name if members[1:] else ""
        group = min((each.group for each in members if each.group), default=alone)
        joined += [each._replace(group=group) for each in members]
    return sorted(joined)


def assign_folds(
    recordings: list[Recording],
    events: EventTable,
    given: Mapping[str, str],
    settings: Folder,
    findings: Findings,
) -> list[Recording]:
    """Tagged and unlabelled recordings take the fold of their group, if it has one."""
    strong = [each for each in recordings if each.part == STRONG]
    if any(each.name in given for each in strong):
        strong = _given_folds(strong, given, findings)
    elif strong:
        strong = make_folds(strong, events, settings.folds, settings.seed)
        made = len({each.fold for each in strong})
        if made < 2:
            findings.error(
                "Too few recordings or groups to cross-validate. Label more recordings, cut a "
                "long one into several files, or use finer groups.",
                f"{settings.labels}: only {strong[0].group or strong[0].filename}",
            )
        elif made < settings.folds:
            heading = "Folds left unmade, as there are too few recordings or groups"
            findings.note(heading, *(f"fold {n + 1}" for n in range(made, settings.folds)))
    by_name = {each.name: each.fold for each in strong}
    by_group = {each.group: each.fold for each in strong if each.group}
    return [r._replace(fold=by_name.get(r.name) or by_group.get(r.group, 0)) for r in recordings]


def _given_folds(
    strong: list[Recording], given: Mapping[str, str], findings: Findings
) -> list[Recording]:
    findings.error(
        "Recordings without a fold, where others have one. Give each a fold, or remove the column.",
        *(each.path for each in strong if each.name not in given),
    )
    placed = [each for each in strong if each.name in given]
    names = sorted({given[each.name] for each in placed}, key=lambda name: (len(name), name))
    if not 2 <= len(names) <= MAX_FOLDS:
        heading = f"The labels need 2 to {MAX_FOLDS} folds. Correct the column, or remove it."
        findings.error(heading, f"found {listed(names)}")
    for group, members in _by(placed, {each.name: each.group for each in placed}).items():
        examples = {given[each.name]: each.filename for each in members}
        if group and len(examples) > 1:
            findings.error(
                "Groups or copies of one audio that the given folds would split. Put each in one "
                "fold, or remove the fold column to have folds made.",
                listed(f"{filename} in fold {fold}" for fold, filename in examples.items()),
            )
    if all(name.isdecimal() and name[0] != "0" for name in names):
        numbers = {name: int(name) for name in names}
    else:
        numbers = {name: number for number, name in enumerate(names, 1)}
        findings.note("Folds numbered from 1", *(f"{n!r} is fold {numbers[n]}" for n in names))
    return [each._replace(fold=numbers[given[each.name]]) for each in placed]


def _by(recordings: list[Recording], keys: Mapping[str, str]) -> dict[str, list[Recording]]:
    members = defaultdict(list)
    for each in recordings:
        members[keys[each.name]].append(each)
    return members
