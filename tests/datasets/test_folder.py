import shutil
from pathlib import Path

import pytest
from support.folders import dogs, record, table, tag_table

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.datasets.folder.findings import describe
from sedflow.datasets.folder.survey import folder_manifest, survey
from sedflow.datasets.manifest import Manifest
from sedflow.datasets.settings import Folder
from sedflow.datasets.splits import Split

AUDIO, TEST = Path("audio"), Path("test")


@pytest.fixture(autouse=True)
def in_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder(rows, *columns, **more):
    return Folder(audio=AUDIO, labels=table(Path("labels.tsv"), rows, *columns), **more)


def accepted(settings):
    manifest, findings = survey(settings)
    assert not findings.errors
    return manifest, describe(findings.notes)


def refused(settings):
    with pytest.raises(UserError) as error:
        folder_manifest(settings, Path("manifest"))
    return str(error.value)


def with_test_set(rows, *columns, audio=TEST):
    return {"test_audio": audio, "test_labels": table(Path("test.tsv"), rows, *columns)}


def names(manifest, part):
    return [each.filename for each in manifest.part(part)]


def folds(manifest):
    return {each.name: each.fold for each in manifest.recordings}


def test_one_folder_and_one_table_with_twelve_new_classes():
    labels = [f"bird {letter}" for letter in "abcdefghijkl"]
    rows = [(*row[:3], label) for row in dogs(AUDIO, 8) for label in labels]
    folder_manifest(folder(rows), Path("manifest"))
    manifest = Manifest.load(Path("manifest"))
    assert manifest.classes == labels
    assert sorted(folds(manifest).values()) == [1, 1, 2, 2, 3, 3, 4, 4]
    assert manifest.notes == []


def test_similar_names_stay_distinct_and_unpaired_files_are_listed():
    for name in ("site.1.WAV", "x/a.wav", "y/a.wav", "forgotten.wav"):
        record(AUDIO / name)
    rows = [("site.1", 0, 0.1, "dog"), ("x/a.wav", 0, 0.2, "dog"), ("y\\a.wav", 0, 0.3, "dog")]
    manifest, notes = accepted(folder(rows))
    offsets = {name: events[0].offset for name, events in manifest.events.items()}
    assert offsets == {"strong/site.1.WAV": 0.1, "strong/x/a.wav": 0.2, "strong/y/a.wav": 0.3}
    assert "audio/forgotten.wav" in notes
    assert "event-free" in notes
    assert "Recordings that no label names, left out: 1." in manifest.notes
    assert "fit several" in refused(folder([rows[0], ("a.wav", 0, 1, "dog")]))


def test_unlisted_recordings_can_be_event_free_or_unlabelled():
    rows = dogs(AUDIO)[:3]
    record(Path("more/3.wav"))
    assert accepted(folder(rows, unlisted="event-free"))[0].events["strong/3.wav"] == []
    manifest, _ = accepted(folder(rows, unlisted="unlabelled", unlabelled="more"))
    paths = {each.name: each.path for each in manifest.part("unlabelled")}
    assert paths == {"unlabelled/3.wav": "more/3.wav", "unlabelled/unlisted/3.wav": "audio/3.wav"}


def test_odd_labels_are_neither_coerced_nor_dropped_unreported():
    rows = [(*row[:3], label) for row in dogs(AUDIO) for label in ("1", "01", "NA", "Dog ")]
    manifest, notes = accepted(folder(rows))
    assert manifest.classes == ["01", "1", "Dog", "NA"]
    assert "'Dog '" in notes
    assert "labels.tsv:18" in refused(folder([*rows, ("0.wav", 0, 1, "")]))


def test_every_problem_is_named_in_one_pass():
    rows = dogs(AUDIO, 20)
    whole = (AUDIO / "0.wav").read_bytes()
    bad = {"zero.wav": b"", "header.wav": whole[:44], "cut.wav": whole[:999], "text.wav": b"hello"}
    for name, content in bad.items():
        (AUDIO / name).write_bytes(content)
    rows += [("1.wav", 5, 6, "dog"), ("2.wav", 0.6, 0.9, "D og"), ("3.wav", "soon", 1, "dog")]
    rows += [("gone.wav", 0, 1, "dog"), ("zero.wav", 0, 1, "dog"), ("cut.wav", 0, 1, "dog")]
    record(TEST / "t.wav")
    message = refused(folder(rows, **with_test_set([("t.wav", 0, 1, "wolf")])))
    lines = ["labels.tsv:22", "labels.tsv:23", "labels.tsv:24", "test.tsv:2: 'wolf'"]
    assert [each for each in [*bad, "gone.wav", *lines] if each not in message] == []
    assert message.startswith("9 problem(s)")


def test_bad_audio_can_be_skipped_and_is_recorded_as_missing():
    rows = [*dogs(AUDIO), ("gone.wav", 0, 1, "dog")]
    (AUDIO / "3.wav").write_bytes(b"")
    manifest, _ = accepted(folder(rows, skip_bad_audio=True))
    assert names(manifest, "strong") == ["0.wav", "1.wav", "2.wav"]
    assert manifest.missing == {"strong": ["gone.wav", "3.wav"]}


def test_overlaps_are_merged_but_back_to_back_events_and_test_events_are_not():
    times = [(0, 2), (1, 3), (1.5, 1.6), (3, 4), (3.995, 5), (5.5, 6.2)]
    rows = [("long.wav", *each, "dog") for each in times] + [("long.wav", 1, 2, "cat")]
    record(AUDIO / "long.wav", seconds=6)
    record(TEST / "long.wav", seconds=7)
    manifest, notes = accepted(folder(dogs(AUDIO) + rows, **with_test_set(rows)))
    merged = [event[:2] for event in manifest.events["strong/long.wav"] if event.label == "dog"]
    assert merged == [(0, 3), (3, 3.995), (3.995, 5), (5.5, 6)]
    assert Event(1, 2, "cat") in manifest.events["strong/long.wav"]
    assert [e[:2] for e in manifest.events["test/long.wav"] if e.label == "dog"] == times
    assert "merged with an overlapping one of their class (2)" in notes
    assert "clipped to the end of their recording (1)" in notes


def test_rare_classes_are_reported():
    rare = [("0.wav", 0, 1, "owl"), ("1.wav", 0, 1, "owl"), ("2.wav", 0, 1, "lynx")]
    settings = folder(dogs(AUDIO, 8) + rare)
    manifest, notes = accepted(settings)
    assert accepted(settings)[0] == manifest
    assert folds(manifest)["strong/0.wav"] != folds(manifest)["strong/1.wav"]
    assert "'owl' is not in" in notes
    assert f"'lynx' is only in fold {folds(manifest)['strong/2.wav']}" in notes


@pytest.mark.parametrize(
    ("given", "numbers"), [("5 2 2 10", [5, 2, 2, 10]), ("0 1 1 2", [1, 2, 2, 3])]
)
def test_given_folds_are_honoured(given, numbers):
    rows = [(*row, fold) for row, fold in zip(dogs(AUDIO), given.split(), strict=True)]
    assert list(folds(accepted(folder(rows, "fold"))[0]).values()) == numbers


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([(1, "a"), (1, "b"), (1, "c")], "need 2 to 100 folds"),
        ([(1, "a"), (2, "b"), ("", "c")], "without a fold"),
        ([(1, "a"), (2, "a"), (2, "c")], "0.wav in fold 1, 1.wav in fold 2"),
        ([("", "a"), ("", "a"), ("", "a")], "Too little to cross-validate"),
    ],
)
def test_impossible_folds_are_refused(cells, message):
    rows = [(*row, *more) for row, more in zip(dogs(AUDIO, 3), cells, strict=True)]
    assert message in refused(folder(rows, "fold", "group"))


def test_copies_share_a_fold_even_in_another_container():
    rows = dogs(AUDIO, 6)
    shutil.copy(AUDIO / "0.wav", AUDIO / "copy.wav")
    record(AUDIO / "again.flac", sound=AUDIO / "0.wav")
    rows += [("copy.wav", 0, 1, "dog"), ("again.flac", 0, 1, "dog")]
    manifest, notes = accepted(folder(rows))
    copies = [each for each in manifest.recordings if each.group]
    assert [each.filename for each in copies] == ["0.wav", "again.flac", "copy.wav"]
    assert len({(each.fold, each.group) for each in copies}) == 1
    assert "audio/0.wav, audio/again.flac, audio/copy.wav" in notes
    given = [(*row, 1 + (row[0] == "again.flac")) for row in rows]
    assert "again.flac in fold 2" in refused(folder(given, "fold"))


def test_recordings_that_only_start_alike_are_not_copies():
    rows = dogs(AUDIO)
    start, rest = (AUDIO / "0.wav").read_bytes()[:6000], (AUDIO / "1.wav").read_bytes()[6000:]
    (AUDIO / "1.wav").write_bytes(start + rest)
    assert accepted(folder(rows))[1] == ""


def test_other_parts_follow_their_group_and_never_leak_the_test_set():
    rows = [(*row, site) for row, site in zip(dogs(AUDIO, 5), "aabct", strict=True)]
    for name in ("near a.wav", "near t.wav", "far.wav"):
        record(AUDIO / name)
    tagged = [("near a.wav", "dog", "a"), ("near t.wav", "dog", "t"), ("far.wav", "cat", "f")]
    record(TEST / "t.wav")
    record(Path("more/of test.flac"), sound=TEST / "t.wav")
    record(Path("more/of 2.wav"), sound=AUDIO / "2.wav")
    settings = folder(
        rows,
        "site",
        group_column="site",
        tags=tag_table(Path("tags.tsv"), tagged, "site"),
        unlabelled="more",
        **with_test_set([("t.wav", 0, 1, "dog", "t")], "site"),
    )
    manifest, notes = accepted(settings)
    fold = folds(manifest)
    assert manifest.folds == [1, 2, 3]
    assert fold["tagged/near a.wav"] == fold["strong/0.wav"] == fold["strong/1.wav"]
    assert fold["unlabelled/of 2.wav"] == fold["strong/2.wav"]
    assert fold["tagged/far.wav"] == 0
    learned = {each.filename for each in Split().allowed(manifest)}
    assert not learned & {"4.wav", "near t.wav", "of test.flac", "t.wav"}
    assert "with the test set, left out (3)" in notes


def test_a_pattern_groups_recordings_of_every_part():
    rows = [(f"{site}/{r[0]}", *r[1:]) for site in "ab" for r in dogs(AUDIO / site)]
    record(Path("more/b/u.wav"))
    manifest, _ = accepted(folder(rows, group_pattern="^(.*)/", unlabelled="more"))
    assert len({(each.group, each.fold) for each in manifest.recordings}) == 2
    assert "finds no group" in refused(folder(rows, group_pattern="site"))


def test_only_the_main_table_needs_the_group_column():
    rows = [(*row, row[0]) for row in dogs(AUDIO)]
    test = with_test_set(dogs(TEST, 1))
    assert "test/0.wav" in accepted(folder(rows, "site", group_column="site", **test))[1]
    assert "no column is called 'cow'" in refused(folder(rows, "site", group_column="cow"))


@pytest.mark.parametrize("unlisted", ["ignore", "event-free", "unlabelled"])
def test_a_test_folder_inside_the_others_never_reaches_training(unlisted):
    rows = [*dogs(AUDIO / "train"), ("test/1.wav", 0, 1, "dog")]
    test = with_test_set(dogs(AUDIO / "test", 3)[:2], audio=AUDIO / "test")
    manifest, _ = accepted(folder(rows, unlabelled=".", unlisted=unlisted, **test))
    assert [r.path for r in Split().allowed(manifest)] == [f"audio/train/{n}.wav" for n in range(4)]
    assert len(manifest.part("test")) == 2 + (unlisted == "event-free")


def test_one_folder_is_divided_by_its_tables():
    rows = dogs(AUDIO, 6)
    settings = folder(rows[:4], unlabelled=AUDIO, **with_test_set(rows[3:5], audio=AUDIO))
    manifest, notes = accepted(settings)
    assert names(manifest, "strong") == ["0.wav", "1.wav", "2.wav"]
    assert names(manifest, "test") == ["3.wav", "4.wav"]
    assert names(manifest, "unlabelled") == ["5.wav"]
    assert "used as test only" in notes


def test_testing_on_the_training_data_is_refused():
    rows = dogs(AUDIO)
    assert "left to learn from" in refused(folder(rows, **with_test_set(rows, audio=AUDIO)))


def test_tags_alone_need_a_test_set():
    tags = tag_table(Path("tags.tsv"), [(row[0], "dog,cat") for row in dogs(AUDIO)])
    with pytest.raises(ValueError, match="tags have no times"):
        Folder(audio=AUDIO, tags=tags)
    manifest, _ = accepted(Folder(audio=AUDIO, tags=tags, **with_test_set(dogs(TEST))))
    assert (manifest.classes, manifest.folds) == (["cat", "dog"], [])
    assert manifest.tags["tagged/0.wav"] == ["cat", "dog"]


def test_the_cattle_recordings_keep_their_back_to_back_events(shared_data):
    cattle = shared_data / "cattle"
    manifest, notes = accepted(Folder(audio=cattle / "train", labels=cattle / "train.tsv"))
    assert len(manifest.recordings) == 28
    assert sum(map(len, manifest.events.values())) == 1422 - 1
    assert "train.tsv:1394" in notes  # the one event that overlaps another


@pytest.mark.parametrize("unread", ["3.xlsx", "3.wav.TextGrid", "3_annotations.json"])
def test_a_recording_with_an_unread_label_file_is_never_event_free(unread):
    table(Path("labels/all.tsv"), dogs(AUDIO, 5)[:3])
    Path("labels", unread).touch()
    settings = Folder(audio=AUDIO, labels="labels", unlisted="event-free")
    manifest, notes = accepted(settings)
    assert names(manifest, "strong") == ["0.wav", "1.wav", "2.wav", "4.wav"]
    assert unread in notes
    Path("labels", unread).rename("labels/the rest.xlsx")
    assert "the rest.xlsx" in refused(settings)


def test_tables_with_stale_paths_find_their_recordings():
    rows = [(f"F:\\card\\{name}", *rest) for name, *rest in dogs(AUDIO / "north")]
    manifest, notes = accepted(folder(rows))
    assert manifest.events["strong/north/2.wav"] == [Event(0.1, 0.5, "dog")]
    assert "2.wav is north/2.wav" in notes
