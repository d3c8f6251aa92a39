"""Gives recordings their groups and folds, so that no split parts a group or copies of audio."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from zlib import crc32

from sedflow.core.phrases import listed
from sedflow.datasets.folder.checks import rival_spellings
from sedflow.datasets.folder.clips import PREFIX as CLIP_PREFIX
from sedflow.datasets.folder.copies import Overlap, Stamps, find_overlaps
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.folder.placement import report_unreadable
from sedflow.datasets.folder.related import Relations, by_key
from sedflow.datasets.folds import make_folds
from sedflow.datasets.groups import connect, plain_group
from sedflow.datasets.manifest import STRONG, UNLABELLED, Manifest, Recording
from sedflow.datasets.settings import MAX_FOLDS, TEST, Folder


def join_related(
    recordings: list[Recording], stamps: Stamps, settings: Folder, findings: Findings
) -> list[Recording]:
    """Recordings that share sound make one group. Those that would leak a test are left out."""
    _check_group_spelling(recordings, findings)
    overlaps, problems = find_overlaps(recordings, stamps)
    report_unreadable(problems.values(), settings, findings)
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


def _check_group_spelling(recordings: list[Recording], findings: Findings) -> None:
    last_first = sorted(recordings, key=lambda each: each.name, reverse=True)
    first_seen = {each.group: each.path for each in last_first if each.group}
    findings.error(
        "Groups that differ only by case, accents, spaces, punctuation or zeros. Use one spelling, "
        "or clearly different names for different groups.",
        *rival_spellings(first_seen, plain_group),
    )


def assign_folds(
    manifest: Manifest, given: Mapping[str, str], settings: Folder, findings: Findings
) -> list[Recording]:
    """Folds are made from the scored recordings alone, so added verdicts never move them.

    Any other recording takes the fold of its group. Without one, what was cut from the archive
    gets a fold by its name, so that some network has not seen it. The rest trains every network.
    """
    manifest = replace(manifest, recordings=_join_excerpts(manifest))
    scored = manifest.scored(STRONG)
    if any(each.path in given for each in scored):
        scored = _given_folds(scored, given, findings)
    elif scored:
        references = {each.name: manifest.reference(each.name) for each in scored}
        scored = make_folds(scored, references, settings.folds, settings.seed)
        made = len({each.fold for each in scored})
        if made < 2 and not settings.start_from:
            findings.error(
                "Too little to cross-validate. Label more recordings, or use finer groups.",
                f"{settings.tables[0]}: only {scored[0].group or scored[0].filename}",
            )
        elif made < settings.folds:
            heading = "Folds left unmade, as there are too few recordings or groups"
            findings.note(heading, *(f"fold {n + 1}" for n in range(made, settings.folds)))
    by_name = {each.name: each.fold for each in scored}
    by_group = {each.group: each.fold for each in scored if each.group}
    folds = sorted(set(by_name.values()))

    def fold(each: Recording) -> int:
        is_archive = each.part == STRONG or (each.part == UNLABELLED and each.start_s is not None)
        is_drawn = folds and is_archive and not each.filename.startswith(CLIP_PREFIX)
        drawn = (
            folds[crc32(ascii(each.group or each.name).encode()) % len(folds)] if is_drawn else 0
        )
        return by_name.get(each.name) or by_group.get(each.group) or drawn

    return [each._replace(fold=fold(each)) for each in manifest.recordings]


def _join_excerpts(manifest: Manifest) -> list[Recording]:
    """The excerpts of a file are one group, unless that file is all that there is to score."""
    files = {each.path for each in manifest.scored(STRONG)}
    sizes = Counter(each.path for each in manifest.recordings)
    joined = {path for path, size in sizes.items() if size > 1 and {path} != files}
    if not joined:
        return manifest.recordings
    # A group is named after a group or a file, as the names of excerpts change with the marks.
    ties = {
        each: [
            each.group,
            f"{STRONG}/{each.filename}" * (each.path in joined and each.part != TEST),
        ]
        for each in manifest.recordings
    }
    roots = connect({each.name: own for each, own in ties.items()})
    names: dict[str, list[tuple[bool, str]]] = defaultdict(list)
    for each, own in ties.items():
        names[roots[each.name]] += [(tie != each.group, tie) for tie in own if tie]
    return [each._replace(group=min(names[roots[each.name]], default=(0, ""))[1]) for each in ties]


def _given_folds(
    strong: list[Recording], given: Mapping[str, str], findings: Findings
) -> list[Recording]:
    findings.error(
        "Recordings without a fold, where others have one. Give each a fold, or remove the column.",
        *(each.path for each in strong if each.path not in given),
    )
    placed = [each for each in strong if each.path in given]
    names = sorted({given[each.path] for each in placed}, key=lambda name: (len(name), name))
    if not 2 <= len(names) <= MAX_FOLDS:
        heading = f"The labels need 2 to {MAX_FOLDS} folds. Correct the column, or remove it."
        findings.error(heading, f"found {listed(names)}")
    for group, members in by_key(placed, {each.name: each.group for each in placed}).items():
        examples = {given[each.path]: each.filename for each in members}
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
    return [each._replace(fold=numbers[given[each.path]]) for each in placed]
