import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sedflow.core.errors import UserError
from sedflow.io.outputs import RECORDS, Outputs, is_replaceable


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != RECORDS}


def test_a_copied_folder_keeps_its_record_and_a_renamed_file_is_the_user_s(tmp_path):
    Outputs().write(tmp_path / "out/a.tsv", "events")
    copy = shutil.copytree(tmp_path / "out", tmp_path / "copy")
    assert is_replaceable(copy / "a.tsv")
    assert not is_replaceable(shutil.copy(copy / "a.tsv", copy / "labels.tsv"))


def test_an_edit_back_to_an_earlier_output_is_still_an_edit(tmp_path):
    path = tmp_path / "a.txt"
    for text in ("", "a false event"):
        Outputs().write(path, text)
    path.write_text("")
    for text in ("", "another"):
        Outputs().write(path, text)
    assert contents(tmp_path) == {"a.txt": "", "a.txt.new": "another"}


def test_an_edited_spare_is_kept_too_and_an_untouched_one_is_cleared_away(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("mine")
    Outputs().write(path, "first")
    path.unlink()
    Outputs().write(path, "second")
    assert contents(tmp_path) == {"a.txt": "second"}
    for name in ("a.txt", "a.txt.new"):
        (tmp_path / name).write_text("mine")
    outputs = Outputs()
    outputs.write(path, "third")
    assert contents(tmp_path) == {"a.txt": "mine", "a.txt.new": "mine", "a.txt.new2": "third"}
    assert outputs.diverted == {path: tmp_path / "a.txt.new2"}


def test_a_file_without_a_record_needs_no_spare_if_a_run_gives_the_same(tmp_path):
    path = tmp_path / "a.sedflow.txt"
    path.write_text("")
    Outputs().write(path, "")
    assert contents(tmp_path) == {"a.sedflow.txt": ""}
    assert not is_replaceable(path)


def test_a_link_or_a_folder_in_an_output_s_place_is_kept(tmp_path):
    (tmp_path / "labels").write_text("mine")
    (tmp_path / "link").symlink_to("labels")
    (tmp_path / "broken").symlink_to("nowhere")
    (tmp_path / "folder").mkdir()
    outputs = Outputs()
    for name in ("link", "broken", "folder"):
        outputs.write(tmp_path / name, "events")
    assert len(outputs.diverted) == 3
    assert (tmp_path / "link").read_text() == "mine"


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_run_that_is_killed_at_any_step_leaves_a_replaceable_file(tmp_path, monkeypatch, renames):
    def replace(source, target, left=iter(range(renames)), real=Path.replace):  # noqa: B008
        if next(left, None) is None:
            raise KeyboardInterrupt
        return real(source, target)

    Outputs().write(tmp_path / "a.txt", "old")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        Outputs().write(tmp_path / "a.txt", "new")
    assert contents(tmp_path) == {"a.txt": "new" if renames == 2 else "old"}
    assert is_replaceable(tmp_path / "a.txt")


def test_runs_that_share_a_folder_lose_no_record(tmp_path):
    paths = [tmp_path / f"{number}.txt" for number in range(100)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: Outputs().write(path, path.name), paths))
    assert all(map(is_replaceable, paths))


def test_a_failure_names_the_output(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=r"a\.txt cannot be written"):
        Outputs().write(tmp_path / "file/a.txt", "events")


def test_no_sequence_of_runs_and_edits_loses_an_edit_or_a_result(tmp_path):
    choose, path = random.Random(0).choice, tmp_path / "a.sedflow.txt"
    edit = written = None
    for _ in range(300):
        step, text = choose(["run", "run", "edit", "delete"]), choose(["", "a", "b"])
        if step == "run":
            outputs = Outputs()
            outputs.write(path, text)
            assert outputs.diverted.get(path, path).read_text() == text
            assert path.read_text() == (text if edit is None else edit)
            written = text if edit is None else written
        elif step == "delete":
            path.unlink(missing_ok=True)
            edit = None
        elif path.exists():
            path.write_text(text)
            edit = None if text == written else text
