"""Checks, before the work starts, of the places that a command will write to."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.io.folders import AUDIO_SUFFIX


def check_apart_from_inputs(path: Path, detector: Path, recordings: Collection[Path]) -> None:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise UserError(f"{path} is not a file or a folder. For standard output, leave out -o.")
    is_input = path.is_file() and any(each.exists() and path.samefile(each) for each in recordings)
    if is_input or (AUDIO_SUFFIX.search(path.name) and not path.is_dir()):
        raise UserError(f"{path} is the name of a recording. Write the results elsewhere.")
    if path.resolve().is_relative_to(detector.resolve()):
        raise UserError(f"{path} is in the detector's folder. Write the results elsewhere.")


def check_writable(files: Iterable[Path]) -> None:
    """Check every folder before the work, which may take hours."""
    for parent, file in {file.parent: file for file in files}.items():
        # None exists on a Windows drive that is absent.
        folder = next(filter(os.path.lexists, (parent, *parent.parents)), parent)
        if not (os.access(folder, os.W_OK | os.X_OK) and folder.is_dir()):
            raise UserError(f"{file} cannot be written: {folder} is not a writable folder.")
