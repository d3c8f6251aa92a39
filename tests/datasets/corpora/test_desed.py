import io
import tarfile
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from support import desed_miniature as mini
from support.miniature import mirror

from sedflow.core.errors import UserError
from sedflow.datasets.corpora.catalogue import DESED_TABLES
from sedflow.datasets.corpora.desed_tables import read_tables
from sedflow.datasets.corpora.settings import Desed
from sedflow.io.files import checksum
from sedflow.labels.read import read_labels

# Tagged clips, validation events and public evaluation events, as published.
COUNTS = {
    "Alarm_bell_ringing": (205, 420, 196),
    "Blender": (134, 96, 84),
    "Cat": (173, 341, 240),
    "Dishes": (184, 567, 488),
    "Dog": (214, 570, 441),
    "Electric_shaver_toothbrush": (103, 65, 108),
    "Frying": (171, 94, 90),
    "Running_water": (343, 237, 109),
    "Speech": (550, 1754, 913),
    "Vacuum_cleaner": (167, 92, 96),
}


@pytest.fixture
def source(server):
    return mirror(server, mini.files()) | {"clips": mini.write_clips(Path("clips"))}


def filenames(manifest, part):
    return {each.filename for each in manifest.part(part)}


def test_the_real_tables_load_with_the_published_counts(shared_data):
    folder = shared_data / "desed"
    for name, (md5, _) in DESED_TABLES.items():
        assert checksum(folder / name, "md5") == md5
    tables = read_tables(folder)
    validation, public = tables.events["validation"], tables.events["public"]
    sizes = [len(each) for each in (tables.tags, tables.unlabelled, validation, public)]
    assert sizes == [1578, 14412, 1168, 692]
    counters = [Counter(tag for tags in tables.tags.values() for tag in tags)]
    counters += [Counter(e.label for v in t.values() for e in v) for t in (validation, public)]
    assert {label: tuple(each[label] for each in counters) for label in counters[0]} == COUNTS
    assert sum(not events for events in validation.values()) == 15
    assert sum(name.startswith("-") for name in public) == 6
    training_videos = {name[1:12] for name in tables.leaks}
    assert sum(name[:11] in training_videos for name in public) == 4
    assert len(read_labels(folder / "synthetic2019.tsv").checked().events) == 2045


def test_every_part_is_there_with_its_labels(source, build):
    manifest = build(Desed(**source, folds=3))
    assert manifest.classes == mini.CLASSES
    assert manifest.test_sets == ["public", "validation"]
    assert manifest.folds == [1, 2, 3]
    for part, clips in (("strong", mini.SYNTHETIC), ("public", mini.PUBLIC)):
        assert filenames(manifest, part) == set(clips)
        for name, events in clips.items():
            assert [event[:3] for event in manifest.events[f"{part}/{name}"]] == events
    assert manifest.events[f"validation/{mini.EVENT_FREE}"] == []
    assert manifest.tags[f"tagged/{next(iter(mini.WEAK))}"] == ["Alarm_bell_ringing", "Dog"]
    assert {each.channels for each in manifest.part("public")} == {1, 2, 6}
    notes = " ".join(manifest.notes)
    assert "Not the checksummed DESED corpus" in notes
    assert "synthetic set of 2019" in notes


def test_a_clip_from_a_test_clips_video_is_not_trained_on(source, build):
    manifest = build(Desed(**source))
    assert filenames(manifest, "tagged") == set(mini.WEAK) - {mini.LEAK}
    assert "tagged" not in manifest.missing
    assert "Training clips left out for sharing a video with a test clip: 1." in manifest.notes


def test_with_8_of_10_clips_it_stops_or_says_so(source, build):
    gone = mini.GONE["validation"]
    with pytest.raises(UserError, match=f"validation set has 8 of 10 clips. Missing: {gone[0]}"):
        build(Desed(**source, min_coverage=0.81))
    (listing,) = Path("results/downloads").glob("missing-*.tsv")
    assert all(name in listing.read_text() for name in gone)

    manifest = build(Desed(**source, min_coverage=0.8))
    assert manifest.missing == mini.GONE
    assert not {f"validation/{name}" for name in gone} & set(manifest.events)
    notes = " ".join(manifest.notes)
    assert "8 of 10 clips, so its scores are not comparable" in notes
    assert str(listing) in notes


def test_an_empty_clip_in_a_copy_counts_as_missing(source, build):
    name = next(iter(mini.WEAK))
    Path("clips/audio/train/weak", name).write_bytes(b"")
    assert build(Desed(**source)).missing["tagged"] == [name]
    (listing,) = Path("results/downloads").glob("missing-*.tsv")
    assert f"{name}\tunreadable" in listing.read_text()


def test_an_unpacked_copy_in_the_later_layout_needs_no_download(build):
    root, files = mini.write_clips(Path("copy/dataset")), mini.files()
    (root / "audio/validation").rename(root / "moved")
    (root / "audio/validation").mkdir()
    (root / "moved").rename(root / "audio/validation/validation")
    zipfile.ZipFile(io.BytesIO(files["Synthetic_dataset.zip"])).extractall(root)
    with tarfile.open(fileobj=io.BytesIO(files["DESED_public_eval.tar.gz"])) as archive:
        archive.extractall(root, filter="data")
    for name in ("weak.tsv", "unlabel_in_domain.tsv", "validation.tsv"):
        (root / "metadata" / name).write_bytes(files[name])
    manifest = build(Desed(unpacked="copy"))
    assert manifest.missing == mini.GONE
    assert "unpacked copy" in manifest.notes[0]


def test_rendered_clips_replace_the_set_of_2019(server, source, build):
    zipfile.ZipFile(io.BytesIO(mini.files()["Synthetic_dataset.zip"])).extractall("own")
    labels = Path("own/synthetic_dataset.csv")
    labels.write_text(labels.read_text().replace(".wav", ".jams"))
    settings = Desed(**source, synthetic={"audio": "own/audio/train/synthetic", "labels": labels})
    manifest = build(settings)
    assert filenames(manifest, "strong") == set(mini.SYNTHETIC)
    assert "own synthetic clips" in " ".join(manifest.notes)
    assert not server.starts("Synthetic_dataset.zip")
    Path("own/audio/train/synthetic/3.wav").unlink()
    with pytest.raises(UserError, match="3 is no single file"):
        build(settings)
