import io
import math
import random
import shutil
import zipfile
from collections import Counter
from itertools import repeat
from pathlib import Path

import pytest
from pydantic import ValidationError
from support import tut_miniature
from support.folders import record
from support.tut_miniature import serve_tut

from sedflow.core.errors import UserError
from sedflow.datasets.corpora import tut
from sedflow.datasets.corpora.catalogue import source_notes, tut_files
from sedflow.datasets.corpora.settings import Tut
from sedflow.plan.corpora import manifest_job

DEVELOPMENT = Path("copy/deeper/TUT-sound-events-2016-development")


def served(server, year, scene):
    return Tut(year=year, scene=scene, **serve_tut(server, year)["datasets"].popitem()[1])


@pytest.fixture
def copy():
    for content in tut_miniature.archives(2016).values():
        zipfile.ZipFile(io.BytesIO(content)).extractall(DEVELOPMENT.parent)
    return Tut(year=2016, scene="home", unpacked="copy")


@pytest.mark.parametrize(
    ("year", "scene"), [(2016, "home"), (2016, "residential_area"), (2017, "street")]
)
def test_a_scene_has_its_true_events_and_official_folds(server, build, year, scene):
    manifest = build(served(server, year, scene))
    expected = {
        f"{part}/{name}.wav": each
        for part, subset in (("strong", "development"), ("evaluation", "evaluation"))
        for name, each in tut_miniature.recordings(scene, subset).items()
    }
    assert expected == {
        each.name: (each.fold, [event[:3] for event in manifest.events[each.name]])
        for each in manifest.recordings
    }
    assert manifest.classes == tut_miniature.CLASSES[scene]
    assert {(each.channels, each.duration_s) for each in manifest.recordings} == {(2, 4.5)}
    assert manifest.notes[0].startswith(f"Not the checksummed TUT Sound Events {year} corpus")


def test_both_scenes_share_a_download_wherever_it_comes_from():
    home = manifest_job(Tut(year=2016, scene="home"))
    moved = manifest_job(Tut(year=2016, scene="home", mirror="http://127.0.0.1/a", archives="b"))
    other = manifest_job(Tut(year=2016, scene="residential_area"))
    assert home.slot == moved.slot != other.slot
    assert [job.slot for job in home.upstream] == [job.slot for job in other.upstream]


def test_the_official_checksums_need_no_note():
    official = {file.name: file.md5.upper() for file in tut_files(Tut(year=2017, scene="street"))}
    settings = Tut(year=2017, scene="street", mirror="http://127.0.0.1/a", checksums=official)
    assert source_notes("TUT", settings, tut_files(settings)) == []


def test_a_mirror_with_other_content_needs_its_own_checksums(server, build):
    serve_tut(server)
    with pytest.raises(UserError, match="`checksums`"):
        build(Tut(year=2016, scene="home", mirror=server.url))


def test_mistaken_settings_are_refused():
    with pytest.raises(UserError, match=r"names audio\.zip"):
        manifest_job(Tut(year=2016, scene="home", checksums={"audio.zip": "0" * 32}))
    with pytest.raises(ValidationError, match="the scenes of 2017 are: street"):
        Tut(year=2017, scene="home")
    with pytest.raises(ValidationError, match="no use for"):
        Tut(year=2016, scene="home", unpacked="a", archives="b")


def test_an_unpacked_copy_is_read_in_place_and_followed(copy, build):
    before = {path: path.stat().st_mtime_ns for path in Path("copy").rglob("*")}
    manifest = build(copy)
    assert len(manifest.recordings) == 10
    assert "unverified" in manifest.notes[0]
    assert before == {path: path.stat().st_mtime_ns for path in Path("copy").rglob("*")}
    (DEVELOPMENT / "meta/home/a000.ann").write_text("")
    assert build(copy).events["strong/a000.wav"] == []


@pytest.mark.parametrize(
    "lost", ["audio/home/a001.wav", "meta/home/a001.ann", "evaluation_setup/home_fold2_test.txt"]
)
def test_an_incomplete_copy_is_refused(copy, build, lost):
    (DEVELOPMENT / lost).unlink()
    with pytest.raises(UserError, match=lost):
        build(copy)


@pytest.mark.parametrize("name", ["home_fold2_test.txt", "home_fold1_train.txt"])
def test_folds_that_overlap_are_refused(copy, build, name):
    with (DEVELOPMENT / "evaluation_setup" / name).open("a") as file:
        file.write("audio/home/a000.wav\thome\n")
    with pytest.raises(UserError, match=f"{name} lists a000.wav"):
        build(copy)


def test_two_copies_in_one_folder_are_refused(copy, build):
    shutil.copytree(DEVELOPMENT, f"{DEVELOPMENT} (1)")
    with pytest.raises(UserError, match="one copy"):
        build(copy)


@pytest.mark.parametrize("row", ["1\t2", "2\t1\tdishes", "nan\t1\tdishes", "1 2 dishes"])
def test_a_bad_row_is_named(copy, build, row):
    (DEVELOPMENT / "meta/home/a000.ann").write_text(f"0\t1\tdishes\n\n{row}\n")
    with pytest.raises(UserError, match=r"a000\.ann:3: "):
        build(copy)


def test_any_annotation_gives_sound_events_or_names_its_line():
    rng, path, read = random.Random(0), Path("a.ann"), 0
    times = [b"0", b"1,5", b"2.5"] * 4 + [b"-1", b"inf", b"1,2,3", b"", b"\xff", b"a.wav"]
    labels = [b"dishes", b"(object) x ", b" ", b"\0", b"\r", b"\xff", b"1"]
    for _ in range(500):
        cells = rng.choices(times, k=rng.choice([1, 2, 2, 4])) + rng.choices(labels, k=2)
        path.write_bytes(b"\t".join(cells))
        try:
            events = tut._events(path)
        except UserError as error:
            assert str(error).startswith("a.ann:")
        else:
            assert all(0 <= e.onset <= e.offset < math.inf and e.label for e in events)
            read += len(events)
    assert read > 20


def test_the_real_annotations_and_folds_of_2017_are_read(shared_data, build):
    """The audio is a stand-in, and the evaluation set one of the development recordings."""
    real = shared_data / "tut2017"
    for subset in ("development", "evaluation"):
        root = Path("copy", f"TUT-sound-events-2017-{subset}")
        for folder in ("meta", "evaluation_setup"):
            shutil.copytree(real / folder, root / folder)
        names = [path.stem for path in real.glob("meta/street/*.ann")]
        for name in names if subset == "development" else ["a001"]:
            record(root / "audio" / "street" / f"{name}.wav", 0.01)
    (root / "evaluation_setup" / "street_test.txt").write_text("audio/street/a001.wav\tstreet\n")
    manifest = build(Tut(year=2017, scene="street", unpacked="copy"))

    strong = manifest.part("strong")
    assert len(strong) == 24
    labels = Counter(event.label for each in strong for event in manifest.events[each.name])
    assert (len(labels), labels["car"], labels["large vehicle"]) == (6, 304, 61)
    for fold in manifest.folds:  # the official lists of each fold's events, from other files
        rows = (real / f"evaluation_setup/street_fold{fold}_evaluate.txt").read_text().splitlines()
        official = [
            (Path(r[0]).name, float(r[2]), r[4]) for r in map(str.split, rows, repeat("\t"))
        ]
        recordings = [each for each in strong if each.fold == fold]
        ours = [(r.filename, e.onset, e.label) for r in recordings for e in manifest.events[r.name]]
        assert {row[0] for row in ours} == {row[0] for row in official}
        assert set(official) <= set(ours)  # which leave out 70 unverified events
