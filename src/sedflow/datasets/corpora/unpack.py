"""Unpacking that stays in its folder and within a sane size.

Members are only ever written as plain files, so no link can lead a later one astray.
"""

import errno
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from sedflow.core.errors import UserError

MAX_MEMBERS = 100_000  # the fullest published archive has 2045 clips
MAX_GROWTH = 20  # times the archive's size; recorded sound packs to about half
ALWAYS_ALLOWED_BYTES = 50 * 10**6  # small archives of text pack far better

# What the readers raise on a broken, encrypted or oddly packed archive.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
)
# With these the fault is the machine's, not the archive's.
_NOT_DAMAGE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EIO)

# A member's name, size and content; a folder has no content.
PackedFile = tuple[str, int, IO[bytes] | None]


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a .zip or a .tar.gz into `folder`, without the files that macOS adds."""
    allowed_bytes = max(ALWAYS_ALLOWED_BYTES, MAX_GROWTH * archive.stat().st_size)
    members = _zip_members(archive) if archive.suffix == ".zip" else _tar_members(archive)
    total_bytes = 0
    try:
        for count, (name, size, content) in enumerate(members, 1):
            total_bytes += size
            path = PurePosixPath(name.replace("\\", "/"))
            if path.is_absolute() or ".." in path.parts:
                raise _refusal(archive, f"its member {name!r} points outside the folder")
            if count > MAX_MEMBERS:
                raise _refusal(archive, f"it has more than {MAX_MEMBERS} members")
            if total_bytes > allowed_bytes:
                raise _refusal(archive, f"it unpacks to more than {allowed_bytes / 1e6:.0f} MB")
            if content and not any(p.startswith("._") or p == "__MACOSX" for p in path.parts):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                with (folder / path).open("wb") as file:
                    shutil.copyfileobj(content, file)
    except _DAMAGE as error:
        if getattr(error, "errno", None) in _NOT_DAMAGE:
            raise
        raise _refusal(archive, f"it is damaged ({error})") from error


def _zip_members(archive: Path) -> Iterator[PackedFile]:
    with zipfile.ZipFile(archive) as packed:
        for member in packed.infolist():
            if stat.S_ISLNK(member.external_attr >> 16):
                raise _refusal(archive, f"its member {member.filename!r} is a link")
            # zipfile reads no more than the stated size, so that size can be trusted.
            with packed.open(member) as content:
                yield member.filename, member.file_size, None if member.is_dir() else content


def _tar_members(archive: Path) -> Iterator[PackedFile]:
    with tarfile.open(archive, "r:gz") as packed:
        for member in packed:
            if not (member.isfile() or member.isdir()):
                raise _refusal(archive, f"its member {member.name!r} is a link or a device")
            yield member.name, member.size, packed.extractfile(member)


def _refusal(archive: Path, reason: str) -> UserError:
    return UserError(f"{archive} was refused: {reason}. Use the publisher's archive instead.")
