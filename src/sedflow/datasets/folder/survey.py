"""From a user's folders and tables to a manifest. `sedflow init` runs the same checks."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.core.known import COMPLETE, EVERY_CLASS
from sedflow.datasets.folder.checks import check_classes, check_spelling, plain
from sedflow.datasets.folder.clips import mark_clips
from sedflow.datasets.folder.earlier import keep_earlier_folds, leave_seen_unscored
from sedflow.datasets.folder.excerpts import cut_into_stretches, cut_to_known
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.folder.marks import gather_marks
from sedflow.datasets.folder.placement import CLIPS, Place, Placement, report_unreadable
from sedflow.datasets.folder.sides import assign_folds, join_related
from sedflow.datasets.folder.tables import Source, count_passed_over, read_tables
from sedflow.datasets.groups import group_in
from sedflow.datasets.index import audio_notes, index_audio
from sedflow.datasets.manifest import STRONG, TAGGED, TRAINING_PARTS, Manifest, Recording
from sedflow.datasets.seen import Seen
from sedflow.datasets.settings import TEST, Folder
from sedflow.io.memo import stamp
from sedflow.labels.reading import Labels, Tags

NO_SCORES = (
    "No audio was checked in full, so nothing can tell how many events the detector misses, and "
    "its thresholds are not tuned. Mark every event in a few spans, with about 25 events of each "
    "class in all, and label those spans `[checked]`. That tells each recall to within 0.2."
)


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
    seen = Seen(settings.start_from) if settings.start_from else None
    sources = read_tables(settings, findings)
    placement = _place(sources, settings, findings)
    count_passed_over(settings, sources, findings)
    stamps = {each.path: stamp(each.path) for each in placement.places.values() if each.part}
    recordings, places = _index(placement, findings)
    recordings = [_with_group(each, places[each.name], settings) for each in recordings]
    _check_groups([each for each in recordings if each.part != CLIPS], settings, findings)

    manifest = _label(recordings, places, settings, findings)
    manifest.missing = placement.missing
    manifest.recordings = join_related(manifest.recordings, stamps, settings, findings)
    given_folds = {
        each.path: reading.folds[name]
        for each in recordings
        for reading, name in places[each.name].labelled_as
        if isinstance(reading, Labels) and name in reading.folds
    }
    manifest.recordings = assign_folds(manifest, given_folds, settings, findings)
    if seen and seen.folds:
        keep_earlier_folds(manifest, seen)
    if seen:
        leave_seen_unscored(manifest, seen, findings)
    _settle_classes(manifest, findings)
    check_spelling(
        dict.fromkeys(manifest.classes, str(settings.clips)) | _first_seen(sources), findings
    )
    _check_test_set(manifest, settings, _first_seen(s for s in sources if s.part == TEST), findings)
    check_classes(manifest, findings)
    _leave_single_fold_unscored(manifest)
    manifest.notes = findings.brief_notes() + _what_scores_cover(manifest)
    return manifest, findings


def _place(sources: list[Source], settings: Folder, findings: Findings) -> Placement:
    placement, broken = Placement(settings, findings), set()
    for part, path, reading in sources:
        if names := reading.names:
            placement.claim(part, names, path, reading)
        elif reading.problems:
            broken.add(part)
        if reading.files.unread:
            placement.mark_unread(part, reading.files.unread, path)
    placement.claim_the_rest(placement.folders.keys() - broken)
    return placement


def _with_group(recording: Recording, place: Place, settings: Folder) -> Recording:
    given = (reading.groups[name] for reading, name in place.labelled_as if name in reading.groups)
    pattern = None if recording.part == CLIPS else settings.group_pattern
    return recording._replace(group=next(given, "") or group_in(recording.filename, pattern))


def _label(
    recordings: list[Recording], places: dict[str, Place], settings: Folder, findings: Findings
) -> Manifest:
    """Give each recording its labels, and cut out the parts of it that something is known of."""
    manifest, marked = Manifest([], [], {}), []
    for each in recordings:
        rows = places[each.name].labelled_as
        if each.part in (STRONG, TEST):
            marked.append(
                gather_marks(each, [(r, n) for r, n in rows if isinstance(r, Labels)], findings)
            )
        elif each.part != CLIPS:
            manifest.recordings.append(each)
        if each.part == TAGGED:
            manifest.tags[each.name] = [
                t for r, n in rows if isinstance(r, Tags) for t in r.tags[n]
            ]
    labelled, unlabelled = cut_to_known(marked)
    labelled = cut_into_stretches(labelled, settings.folds)
    labelled += mark_clips([each for each in recordings if each.part == CLIPS], settings, findings)
    for recording, events, known in labelled:
        manifest.recordings.append(recording)
        manifest.events[recording.name] = events
        if known != COMPLETE:
            manifest.known[recording.name] = known
    manifest.recordings += unlabelled
    return manifest


def _leave_single_fold_unscored(manifest: Manifest) -> None:
    """One fold can't be scored by networks that all trained on it."""
    if len(manifest.folds) == 1:
        for each in manifest.scored(STRONG):
            known = manifest.knowledge(each.name)
            manifest.known[each.name] = known.unscored(manifest.events[each.name])


def _what_scores_cover(manifest: Manifest) -> list[str]:
    """Notes for a study in which not all that is learned from can be scored."""
    if manifest.part(STRONG) and not (manifest.folds or manifest.test_sets):
        return [NO_SCORES]
    if picked := sum(len(known.picked) for known in manifest.known.values()):
        return [
            f"{picked:,} events from verdicts, partial labels or clips train, but are not scored."
        ]
    return []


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
        report_unreadable(problems, placement.settings, findings)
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


def _check_groups(recordings: list[Recording], settings: Folder, findings: Findings) -> None:
    if any(each.group for each in recordings):
        findings.note(
            "Recordings without a group, where others have one. Each counts as a group of its own: "
            "add the column, or set `group_pattern` to find groups in filenames.",
            *(each.path for each in recordings if not each.group),
        )
    elif settings.group_pattern and recordings:
        heading = "`group_pattern` finds no group in any filename. Correct it, or remove it."
        findings.error(heading, f"{settings.group_pattern} on {recordings[0].filename}")


def _settle_classes(manifest: Manifest, findings: Findings) -> None:
    """Forget the labels of recordings that were left out, and take the classes from the rest."""
    manifest.events = {r.name: manifest.events[r.name] for r in manifest.part(STRONG, TEST)}
    manifest.tags = {r.name: manifest.tags[r.name] for r in manifest.part(TAGGED)}
    labels = {event.label for r in manifest.part(STRONG) for event in manifest.events[r.name]}
    manifest.classes = sorted(labels.union(*manifest.tags.values()))
    known, classes = manifest.known, {*manifest.classes, EVERY_CLASS}
    checks = {span.label for each in known.values() for span in each.checked or []}
    findings.error(
        "Classes in `[checked CLASS]` that have no events. Correct the name, or remove the rows.",
        *map(repr, sorted(checks - classes)),
    )
    manifest.known = {name: known[name].about(classes) for name in manifest.events if name in known}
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


def _first_seen(sources: Iterable[Source]) -> dict[str, str]:
    """Where each label is first written."""
    places: dict[str, str] = {}
    for _, path, reading in sources:
        own = {}
        if isinstance(reading, Tags):
            own = {tag: str(path) for tags in reading.tags.values() for tag in tags}
        elif isinstance(reading, Labels):
            for table, origins in (
                (reading.events, reading.origins),
                (reading.picked, reading.picked_origins),
            ):
                for name, events in table.items():
                    for event, origin in zip(events, origins[name], strict=True):
                        own.setdefault(event.label, origin)
        places |= own
    return places
