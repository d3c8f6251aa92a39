"""The stage that fetches, verifies and unpacks the files of a corpus."""

import shutil
import sys
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.datasets.corpora.catalogue import RemoteFile
from sedflow.datasets.corpora.layout import DOWNLOADS
from sedflow.datasets.corpora.transfer import TransferError, transfer
from sedflow.datasets.corpora.unpack import unpack
from sedflow.io.files import atomic, checksum

OTHER_CONTENT = "If other content is intended, give its md5 in the dataset's `checksums` setting."


def download(
    files: list[RemoteFile], mirror: str | None, archives: Path | None, progress: Path, output: Path
) -> None:
    """Fill `output/<file.folder>/`, downloading only the files that are not at hand."""
    if archives and not archives.is_dir():
        raise UserError(f"`archives` names {archives}, which is not a folder.")
    licences = "".join(f"{each}\n" for each in dict.fromkeys(file.licence for file in files))
    print(f"Terms of use:\n{licences}", end="", file=sys.stderr)
    (output / "TERMS.txt").write_text(licences, encoding="utf-8")
    if mirror:
        files = [file._replace(url=f"{mirror.rstrip('/')}/{file.name}") for file in files]

    paths = {file: _place(file, archives) for file in files}
    absent = [file for file in files if not paths[file].exists()]
    for file in files:
        if file not in absent and (found := checksum(paths[file], "md5")) != file.md5:
            raise UserError(
                f"{paths[file]} has the md5 {found}, not {file.md5}. "
                f"Replace it, or remove it to have it downloaded. {OTHER_CONTENT}"
            )
    for index, file in enumerate(absent):
        try:
            _fetch(file, progress / file.name, paths[file])
        except TransferError as error:
            raise UserError(_by_hand(absent[index:], paths, str(error))) from error

    for file, path in paths.items():
        (output / file.folder).mkdir(exist_ok=True)
        if path.suffix == ".tsv":
            shutil.copyfile(path, output / file.folder / file.name)
        else:
            print(f"Unpacking {file.name}", file=sys.stderr)
            unpack(path, output / file.folder)


def _place(file: RemoteFile, archives: Path | None) -> Path:
    """The user's own file, or else where a download is kept."""
    if archives and (archives / file.name).exists():
        return archives / file.name
    return DOWNLOADS / file.name if file.official else DOWNLOADS / file.md5 / file.name


def _fetch(file: RemoteFile, partial: Path, path: Path) -> None:
    inherited = partial.exists() and partial.stat().st_size > 0
    transfer(file.url, partial)
    if (found := checksum(partial, "md5")) == file.md5:
        with atomic(path) as target:
            shutil.move(partial, target)
        return
    partial.unlink()
    if not inherited:
        raise UserError(
            f"{file.url} arrived with the md5 {found}, not {file.md5}, and was discarded. "
            f"Run again, or name another `mirror`. {OTHER_CONTENT}"
        )
    _fetch(file, partial, path)  # the start that an earlier run left may have been the bad part


def _by_hand(files: list[RemoteFile], paths: dict[RemoteFile, Path], reason: str) -> str:
    steps = "".join(f"  {file.url}\n    -> {paths[file].absolute()}\n" for file in files)
    return (
        f"Could not download {files[0].name}: {reason}.\n"
        f"Run again to resume, or fetch these files elsewhere and put them in place:\n{steps}"
        "Or set the dataset's `mirror` (a URL), `archives` (a folder of these files) or "
        "`unpacked` (a folder that they are unpacked in)."
    )
