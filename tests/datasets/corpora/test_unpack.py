import random
import stat
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest
from support.miniature import tarred, zipped

from sedflow.core.errors import UserError
from sedflow.datasets.corpora import unpack as module
from sedflow.datasets.corpora.unpack import unpack

both = pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tarred)])


def written():
    return sorted(str(path) for path in Path("deep").rglob("*") if not path.is_dir())


def unpack_bytes(name, content):
    Path(name).write_bytes(content)
    unpack(Path(name), Path("deep/out"))


@both
def test_leaves_out_what_macos_adds(name, pack):
    unpack_bytes(name, pack({"./x/-a.wav": b"a", "x/._a.wav": b"b", "__MACOSX/x/c": b"c"}))
    assert written() == ["deep/out/x/-a.wav"]


@both
@pytest.mark.parametrize("member", ["../up", "x/../../up", "..\\up", "{here}/deep/up"])
def test_a_member_cannot_leave_the_folder(name, pack, member):
    with pytest.raises(UserError, match="outside the folder"):
        unpack_bytes(name, pack({member.format(here=Path.cwd()): b"a"}))
    assert written() == []


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_a_tar_holds_only_files_and_folders(kind):
    member = tarfile.TarInfo("link")
    member.type, member.linkname = kind, ".."
    with tarfile.open("a.tar.gz", "w:gz") as archive:
        archive.addfile(member)
    with pytest.raises(UserError, match="is a link"):
        unpack(Path("a.tar.gz"), Path("deep/out"))


def test_a_zip_holds_no_link():
    member = zipfile.ZipInfo("link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr(member, "..")
    with pytest.raises(UserError, match="is a link"):
        unpack(Path("a.zip"), Path("deep/out"))


@both
def test_a_bomb_is_refused_before_it_is_written(name, pack):
    with pytest.raises(UserError, match="unpacks to more than 50 MB"):
        unpack_bytes(name, pack({"zeros": bytes(module.ALWAYS_ALLOWED_BYTES + 1)}))
    assert written() == []


def test_a_zip_that_understates_its_size_is_refused():
    content = zipped({"zeros": bytes(1_000_000)})
    with pytest.raises(UserError, match="damaged"):
        unpack_bytes("a.zip", content.replace(struct.pack("<I", 1_000_000), struct.pack("<I", 10)))
    assert Path("deep/out/zeros").stat().st_size <= 10


@both
def test_too_many_members_are_refused(name, pack, monkeypatch):
    monkeypatch.setattr(module, "MAX_MEMBERS", 3)
    with pytest.raises(UserError, match="more than 3 members"):
        unpack_bytes(name, pack(dict.fromkeys("abcd", b"")))


@both
def test_a_truncated_archive_is_named(name, pack):
    content = pack({"a": bytes(range(256)) * 1000})
    with pytest.raises(UserError, match=f"{name} was refused: it is damaged"):
        unpack_bytes(name, content[: len(content) // 2])


@both
def test_a_file_in_the_place_of_a_folder_is_refused(name, pack):
    with pytest.raises(UserError, match="it is damaged"):
        unpack_bytes(name, pack({"a": b"a", "a/b": b"b"}))


@both
def test_any_damage_is_refused_or_stays_in_the_folder(name, pack):
    rng, refused = random.Random(0), 0
    for _ in range(400):
        content = bytearray(pack({"x/a.wav": b"sound" * 9, "x/y/b": b"b"}))
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice([0, 1, 12, 14, 46, 47, 255])
        try:
            unpack_bytes(name, content)
        except UserError as error:
            refused += str(error).startswith(f"{name} was refused")
    assert refused > 100
    assert all(path.startswith("deep/out/") for path in written())
