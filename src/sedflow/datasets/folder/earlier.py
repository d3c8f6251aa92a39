"""Keeps the folds of the detector that a study starts from, and never scores what it has seen."""

from collections import Counter

from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.manifest import STRONG, TRAINING_PARTS, Manifest, Recording
from sedflow.datasets.seen import EVERY_NETWORK, Seen
from sedflow.datasets.settings import TEST


def keep_earlier_folds(manifest: Manifest, seen: Seen) -> None:
    """A group takes the fold that it had. New groups go to the folds with the least to score."""
    groups: dict[str, list[Recording]] = {}
    for each in manifest.part(*TRAINING_PARTS):
        groups.setdefault(each.group or each.name, []).append(each)
    folds, scored = {}, set(manifest.scored(STRONG))
    load = dict.fromkeys(seen.folds, 0.0)

    def votes(group: str) -> Counter[int]:
        found = (seen.folds_of(each) or seen.folds_of_file(each) for each in groups[group])
        return Counter(fold for each in found for fold in sorted(each - {EVERY_NETWORK}))

    for group in sorted(groups, key=lambda group: (not votes(group), group)):
        scored_s = sum(each.duration_s for each in groups[group] if each in scored)
        own = groups[group][0].fold
        if votes(group):
            folds[group] = votes(group).most_common(1)[0][0]
        elif scored_s:
            folds[group] = min(load, key=load.__getitem__)
        else:
            folds[group] = own and seen.folds[own % len(seen.folds)]
        if folds[group]:
            load[folds[group]] += scored_s
    manifest.recordings = [
        each._replace(fold=folds.get(each.group or each.name, 0)) if each.part != TEST else each
        for each in manifest.recordings
    ]


def leave_seen_unscored(manifest: Manifest, seen: Seen, findings: Findings) -> None:
    trained_on = [each for each in manifest.scored(STRONG) if seen.folds_of(each) - {each.fold}]
    for each in trained_on:
        manifest.known[each.name] = manifest.knowledge(each.name).unscored(
            manifest.events[each.name]
        )
    findings.note(
        "Checked audio that the earlier detector was trained on, which trains but is not scored",
        *(str(each.audio) for each in trained_on),
    )
    tests = [each for each in manifest.part(TEST) if seen.folds_of(each)]
    findings.note(
        "Test recordings that the earlier detector was trained on, left out",
        *(str(each.audio) for each in tests),
    )
    manifest.recordings = [each for each in manifest.recordings if each not in tests]
