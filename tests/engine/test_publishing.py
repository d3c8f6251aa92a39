import pytest

from sedflow.engine.publishing import RETIRED, is_published, publish


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "main"


def publish_texts(folder, edition, texts):
    sources = {}
    for name, text in texts.items():
        source = folder.parent / edition / name
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
        place = name.rpartition("/")[0] or name
        sources[place] = folder.parent / edition / place
    publish(sources, folder, edition)


def contents(folder):
    files = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_new_edition_replaces_the_old_but_keeps_the_users_files(folder):
    old = {"tables/1.md": "a", "detectors/x/1.onnx": "a", "events/y/z/1.tsv": "a"}
    publish_texts(folder, "a", old)
    (folder / "tables" / "notes.txt").write_text("mine")
    new = {"tables/2.md": "b", "detectors/x/2.onnx": "b"}
    publish_texts(folder, "b", new)
    assert contents(folder) == new | {"tables/notes.txt": "mine"}
    assert not (folder / "events").exists()
    assert is_published(folder, "b")
    assert not is_published(folder, "a")


def test_a_detector_that_is_no_longer_made_moves_to_the_cache(folder, capsys):
    publish_texts(folder, "a", {"detectors/x/detector.json": "{}", "detectors/x/1.onnx": "a"})
    publish_texts(folder, "b", {"scores.tsv": "b"})
    assert contents(folder) == {"scores.tsv": "b"}
    (retired,) = RETIRED.iterdir()
    assert contents(retired) == {"detector.json": "{}", "1.onnx": "a"}
    assert str(retired) in capsys.readouterr().err


def test_an_edited_file_is_set_aside_and_named(folder, capsys):
    publish_texts(folder, "a", {"scores.tsv": "a"})
    (folder / "scores.tsv").write_text("edited")
    assert not is_published(folder, "a")
    publish_texts(folder, "a", {"scores.tsv": "a"})
    assert contents(folder) == {"scores.tsv": "a", "scores.yours-1.tsv": "edited"}
    assert "scores.yours-1.tsv" in capsys.readouterr().err


def test_an_interrupted_edition_is_not_published_and_leaves_nothing_behind(folder, monkeypatch):
    publish_texts(folder, "a", {"tables/1.md": "a", "z.tsv": "a"})

    def copy_all_but_the_last(source, destination):
        if source.name == "3.md":
            raise KeyboardInterrupt
        destination.write_bytes(source.read_bytes())

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("shutil.copyfile", copy_all_but_the_last)
        publish_texts(folder, "b", {"z.tsv": "b", "tables/2.md": "b", "tables/3.md": "b"})
    assert not is_published(folder, "a")
    assert not is_published(folder, "b")
    publish_texts(folder, "c", {"z.tsv": "c"})
    assert contents(folder) == {"z.tsv": "c"}


def test_the_unfinished_folder_of_another_command_stops_nothing(folder):
    (folder / "review" / ".partial-abc").mkdir(parents=True)
    publish_texts(folder, "a", {"summary.txt": "a"})
    assert is_published(folder, "a")
