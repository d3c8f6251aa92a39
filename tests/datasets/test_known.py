"""Unknown is not absent: what each kind of label teaches, and what it scores."""

from pathlib import Path

import numpy as np
import pytest
from support.detectors import write_tones
from support.folders import dogs, record, table

from sedflow.core.events import Event
from sedflow.core.grid import TimeGrid
from sedflow.core.known import MARKED_SHARE, Known
from sedflow.datasets.folder import copies
from sedflow.datasets.folder.survey import NO_SCORES, survey
from sedflow.datasets.manifest import STRONG, UNLABELLED, by_file
from sedflow.datasets.settings import Folder


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def surveyed(**settings):
    manifest, findings = survey(Folder(audio="audio", **settings))
    findings.require_no_errors()
    return manifest


def references(manifest):
    return by_file({each.name: manifest.reference(each.name) for each in manifest.scored(STRONG)})


def test_the_mask_of_each_kind_of_span():
    known = Known(
        checked=[Event(0, 2, ""), Event(2, 4, "owl")],
        unsure=[Event(1, 2, "")],
        absent=[Event(5, 6, "dog")],
    )
    grid, classes, weak = TimeGrid(1.0), ["dog", "owl"], MARKED_SHARE
    assert known.scored_frames(grid, classes, 6).T.tolist() == [
        [1, 0, 0, 0, 0, 0],
        [1, 0, 1, 1, 0, 0],
    ]
    expected = [[1, 0, weak, weak, weak, 1], [1, 0, 1, 1, weak, weak]]
    np.testing.assert_allclose(known.certainty([], grid, classes, 6).T, expected)


def test_a_marked_event_is_evidence_against_other_classes_but_no_proof():
    marked = [Event(3, 4, "dog")]
    chances = Known([], picked=marked).certainty(marked, TimeGrid(1.0), ["dog", "owl"], 8)
    assert MARKED_SHARE < chances[3, 1] < chances[3, 0] == 1


def test_only_checked_spans_of_one_long_recording_are_scored_and_they_make_the_folds():
    record(Path("audio/night.wav"), 2000)
    inside = [("night.wav", at, at + 1, "owl") for at in range(105, 180, 10)]
    rows = [("night.wav", 100, 180, "[checked]"), ("night.wav", 900, 901, "owl"), *inside]
    manifest = surveyed(labels=table(Path("labels.tsv"), rows))
    assert sum(each.duration_s for each in manifest.scored(STRONG)) == pytest.approx(80)
    assert manifest.folds[1:]
    assert [e.onset for e in references(manifest)["night.wav"]] == [row[1] for row in inside]
    assert sum(map(len, manifest.events.values())) == len(inside) + 1
    assert 0 < sum(each.duration_s for each in manifest.part(UNLABELLED)) < 400


def test_verdicts_train_but_change_neither_the_folds_nor_the_reference():
    labels = table(Path("labels.tsv"), dogs(Path("audio"), 8))
    record(Path("audio/new.wav"), 30)
    before = surveyed(labels=labels)
    rows = [("new.wav", at, at + 1, "dog", 0.8, v) for at, v in ((3, "yes"), (6, "no"), (20, ""))]
    after = surveyed(labels=(labels, table(Path("verdicts.tsv"), rows, "confidence", "verdict")))
    assert after.scored(STRONG) == before.scored(STRONG)
    assert references(after) == references(before)
    (known,) = after.known.values()
    assert (known.picked, known.absent) == ([Event(3, 4, "dog")], [Event(6, 7, "dog")])


def test_partial_labels_and_clips_alone_are_never_scored():
    write_tones(Path("clips/owl/a.wav"), [(1, 1.5, "low")], 3)
    record(Path("clips/background/b.wav"))
    manifest = surveyed(partial=table(Path("some.tsv"), dogs(Path("audio"))), clips="clips")
    assert manifest.classes == ["dog", "owl"]
    assert not manifest.scored(STRONG)
    assert NO_SCORES in manifest.notes
    (owl,) = manifest.events["strong/[clips]/owl/a.wav"]
    assert owl[:2] == pytest.approx((1, 1.5), abs=0.08)


def test_corrected_detections_are_not_taken_for_complete_labels():
    rows = [(name, "0.100000", "0.500000", "dog", "0.9000") for name, *_ in dogs(Path("audio"))]
    _, findings = survey(Folder(audio="audio", labels=table(Path("a.tsv"), rows, "confidence")))
    assert "--partial" in str(findings.errors)
    assert not surveyed(partial="a.tsv").scored(STRONG)


def test_a_no_for_one_of_two_merged_classes_teaches_no_absence():
    record(Path("audio/a.wav"), 30)
    rows = [("a.wav", 3, 4, "dog", 0.8, "yes"), ("a.wav", 6, 7, "pup", 0.8, "no")]
    verdicts = table(Path("verdicts.tsv"), rows, "confidence", "verdict")
    (known,) = surveyed(labels=verdicts, rename={"pup": "dog"}).known.values()
    assert (known.picked, known.absent) == ([Event(3, 4, "dog")], [])


def test_events_checked_for_one_of_two_merged_classes_still_train():
    record(Path("audio/a.wav"), 100)
    rows = [("a.wav", 0, 20, "[checked pup]"), ("a.wav", 3, 4, "pup"), ("a.wav", 80, 81, "dog")]
    rename = {"pup": "canine", "dog": "canine"}
    manifest = surveyed(labels=table(Path("labels.tsv"), rows), rename=rename)
    assert [event.onset for event in by_file(manifest.events)["a.wav"]] == [3, 80]
    assert not manifest.scored(STRONG)


def test_a_file_is_read_once_for_its_checksum(monkeypatch):
    labels, read, checksum = table(Path("labels.tsv"), dogs(Path("audio"))), [], copies.checksum
    monkeypatch.setattr(copies, "checksum", lambda path: read.append(path.suffix) or checksum(path))
    surveyed(labels=labels)
    assert ".wav" not in read


def test_classes_can_be_merged_and_dropped():
    others = [("0.wav", 0.6, 0.7, "pup"), ("1.wav", 0.6, 0.7, "car")]
    labels = table(Path("labels.tsv"), dogs(Path("audio")) + others)
    manifest = surveyed(labels=labels, rename={"pup": "dog"}, only_class="dog")
    assert manifest.classes == ["dog"]
    assert [len(manifest.events[f"strong/{n}.wav"]) for n in range(3)] == [2, 1, 1]
