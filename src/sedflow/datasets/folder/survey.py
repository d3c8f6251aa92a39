"""From a user's folders and tables to a manifest. `sedflow init` runs the same checks."""

import sys
from collections import defaultdict
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.datasets.folder.checks import check_classes, check_spelling, fit_events, plain
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.folder.placement import SKIP_CURE, Place, Placement
from sedflow.datasets.folder.sides import assign_folds, join_related
from sedflow.datasets.folder.tables import count_passed_over, read_tables
from sedflow.datasets.groups import group_in
from sedflow.datasets.index import audio_notes, index_audio
from sedflow.datasets.manifest import STRONG, TAGGED, TRAINING_PARTS, Manifest, Recording
from sedflow.datasets.settings import TEST, Folder
from sedflow.labels.reading import Labels, Reading


def folder_manifest(settings: Folder, output: Path) -> None:
    manifest, findings = survey(settings)
    if notes := findings.describe_notes():
        print(notes, file=sys.stderr)
    findings.require_no_errors()
    manifest.save(output)


def survey(settings: Folder) -> tuple[Manifest, Findings]:
    """The manifest can be relied on only if the findings hold no errors."""
    require_paths(settings)
    findings = Findings()
    strong, tags, test = read_tables(settings, findings)
    labels = {STRONG: strong, TEST: test}
    readings: dict[str, Reading] = {TAGGED: tags, **labels}

    placement = Placement(settings, findings)
    broken = set()
    for part, table, names in (
        (TEST, settings.test_labels, test.events),
        (STRONG, settings.labels, strong.events),
        (TAGGED, settings.tags, tags.tags),
    ):
        if table and names:
            placement.claim(part, names, table)
        elif readings[part].problems:
            broken.add(part)
        if table and readings[part].files.unread:
            placement.mark_unread(part, readings[part].files.unread, table)
    placement.claim_the_rest(placement.folders.keys() - broken)
    count_passed_over(settings, [strong, tags, test], findings)
    recordings, places = _index(placement, findings)

    manifest = Manifest([], [], {}, missing=placement.missing)
    given_folds = {}
    for each in recordings:
        name, reading = places[each.name].labelled_as or "", readings.get(each.part, Reading())
        group = reading.groups.get(name) or group_in(each.filename, settings.group_pattern)
        manifest.recordings.append(each._replace(group=group))
        if each.part == TAGGED:
            manifest.tags[each.name] = tags.tags.get(name, [])
        elif own := labels.get(each.part):
            events, origins = own.events.get(name, []), own.origins.get(name, [])
            manifest.events[each.name] = fit_events(each, events, origins, findings)
            if name in own.folds:
                given_folds[each.name] = own.folds[name]

    _check_groups(manifest, settings, findings)
    joined = join_related(manifest.recordings, settings, findings)
    manifest.recordings = assign_folds(joined, manifest.events, given_folds, settings, findings)
    _settle_classes(manifest, findings)
    first_seen = {tag: str(settings.tags) for each in tags.tags.values() for tag in each}
    check_spelling(first_seen | _first_seen(test) | _first_seen(strong), findings)
    _check_test_set(manifest, settings, _first_seen(test), findings)
    check_classes(manifest, findings)
    manifest.notes = findings.brief_notes()
    return manifest, findings


def require_paths(settings: Folder) -> None:
    wrong = [f"{path} is not a folder" for path in settings.audio_folders if not path.is_dir()]
    wrong += [f"{path} does not exist" for path in settings.tables if not path.exists()]
    if wrong:
        raise UserError("check these paths:\n    " + "\n    ".join(wrong))


def _index(placement: Placement, findings: Findings) -> tuple[list[Recording], dict[str, Place]]:
    """The readable recordings, and the place of each by its name."""
    by_folder: dict[Path, dict[str, Place]] = defaultdict(dict)
    for place in placement.places.values():
        by_folder[place.folder][place.filename] = place
    recordings, places = [], {}
    for folder, files in by_folder.items():
        readable, problems = index_audio(folder, "", sorted(files))
        if placement.settings.skip_bad_audio:
            findings.note("Unreadable recordings, left out", *problems)
        else:
            findings.error(f"Unreadable recordings. Mend them, {SKIP_CURE}", *problems)
        used = (each.filename for each in readable if files[each.filename].part)
        findings.note("Recordings with flaws, read as far as they go", *audio_notes(folder, used))
        for each in readable:
            if (place := files.pop(each.filename)).part:
                # Unlisted recordings that join the unlabelled ones may have the same names.
                prefix = "unlisted/" * (placement.folders.get(place.part, folder) != folder)
                recordings.append(each._replace(part=place.part, filename=prefix + each.filename))
                places[recordings[-1].name] = place
        for place in files.values():
            if place.part:
                placement.missing.setdefault(place.part, []).append(place.filename)
    return recordings, places


def _check_groups(manifest: Manifest, settings: Folder, findings: Findings) -> None:
    if any(each.group for each in manifest.recordings):
        findings.note(
            "Recordings without a group, where others have one. Each counts as a group of its own: "
            "add the column, or set `group_pattern` to find groups in filenames.",
            *(each.path for each in manifest.recordings if not each.group),
        )
    elif settings.group_pattern and manifest.recordings:
        heading = "`group_pattern` finds no group in any filename. Correct it, or remove it."
        findings.error(heading, f"{settings.group_pattern} on {manifest.recordings[0].filename}")


def _settle_classes(manifest: Manifest, findings: Findings) -> None:
    """Forget the labels of recordings that were left out, and take the classes from the rest."""
    manifest.events = {r.name: manifest.events[r.name] for r in manifest.part(STRONG, TEST)}
    manifest.tags = {r.name: manifest.tags[r.name] for r in manifest.part(TAGGED)}
    labels = {event.label for r in manifest.part(STRONG) for event in manifest.events[r.name]}
    manifest.classes = sorted(labels.union(*manifest.tags.values()))
    if not manifest.classes and not findings.errors:
        findings.error(
            "No events or tags are left to learn from. Check that the labels hold some, and that "
            "their recordings are not all shared with the test set, as audio or as groups.",
            f"{len(manifest.part(*TRAINING_PARTS))} training recording(s)",
        )


def _check_test_set(
    manifest: Manifest, settings: Folder, first_seen: dict[str, str], findings: Findings
) -> None:
    tested = {event.label for r in manifest.part(TEST) for event in manifest.events[r.name]}
    known = set(map(plain, manifest.classes))  # another spelling is reported as that
    findings.error(
        "Test classes that training lacks. Label them in training too, or remove their rows.",
        *(f"{first_seen[c]}: {c!r}" for c in sorted(tested) if known and plain(c) not in known),
    )
    if settings.test_labels and not tested and not findings.errors:
        findings.error("The test set has no events. Check its labels.", str(settings.test_labels))


def _first_seen(labels: Labels) -> dict[str, str]:
    places: dict[str, str] = {}
    for name, events in labels.events.items():
        for event, origin in zip(events, labels.origins[name], strict=True):
            places.setdefault(event.label, origin)
    return places
