"""Gives recordings their groups and folds, so that no split parts a group or copies of audio."""

from collections import defaultdict
from collections.abc import Mapping

from sedflow.core.events import EventTable
from sedflow.core.phrases import listed
from sedflow.datasets.folder.copies import Overlap, find_overlaps
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.folder.placement import SKIP_CURE
from sedflow.datasets.folder.related import Relations, by_key
from sedflow.datasets.folds import make_folds
from sedflow.datasets.groups import plain_group
from sedflow.datasets.manifest import STRONG, Recording
from sedflow.datasets.settings import MAX_FOLDS, Folder


def join_related(
    recordings: list[Recording], settings: Folder, findings: Findings
) -> list[Recording]:
    """Recordings that share sound make one group. Those that would leak a test are left out."""
    _check_spelling(recordings, findings)
    overlaps, problems = find_overlaps(recordings)
    if settings.skip_bad_audio:
        findings.note("Unreadable recordings, left out", *problems.values())
    else:
        findings.error(f"Unreadable recordings. Mend them, {SKIP_CURE}", *problems.values())
    joining = [o for o in overlaps if o.is_copy or round(o.seconds, 1) > settings.max_overlap_s]
    findings.note(
        "Recordings that overlap, kept on one side of every split",
        *sorted(_describe(each) for each in joining if not each.is_copy),
    )
    findings.note(
        "Overlaps within `max_overlap_s`, which may cross a split",
        *sorted(map(_describe, set(overlaps) - set(joining))),
    )
    relations = Relations([each for each in recordings if each not in problems], joining)
    relations.note_copies(findings)
    relations.leave_out_test_material(findings)
    relations.break_long_chain(settings.folds, findings)
    return relations.grouped()


def _describe(overlap: Overlap) -> str:
    return (
        f"{overlap.first.path} from {overlap.first_start_s:.1f} s and {overlap.second.path} "
        f"from {overlap.second_start_s:.1f} s, for {overlap.seconds:.1f} s"
    )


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
    for group, members in by_key(placed, {each.name: each.group for each in placed}).items():
        examples = {given[each.name]: each.filename for each in members}
        if group and len(examples) > 1:
            findings.error(
                "Groups, copies or overlapping cuts that the given folds would split. Put each in "
                "one fold, or remove the fold column to have folds made. If the overlaps are "
                "harmless, give the longest as `--max-overlap-s` (`max_overlap_s` in config.yaml).",
                listed(f"{filename} in fold {fold}" for fold, filename in examples.items()),
            )
    if all(name.isdecimal() and name[0] != "0" for name in names):
        numbers = {name: int(name) for name in names}
    else:
        numbers = {name: number for number, name in enumerate(names, 1)}
        findings.note("Folds numbered from 1", *(f"{n!r} is fold {numbers[n]}" for n in names))
    return [each._replace(fold=numbers[given[each.name]]) for each in placed]
