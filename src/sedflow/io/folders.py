"""Which files of a folder are recordings, what each is called, and what is passed over."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.core.phrases import listed
from sedflow.core.places import CACHE, RESULTS, REVIEW_CLIPS, REVIEW_PAGE

_SOUND = (
    "wav|wave|bwf|rf64|bw64|w64|flac|ogg|oga|opus|spx|mp3|mp2|aif|aiff|aifc|caf|au|snd|sph|"
    "m4a|m4b|aac|3ga|amr|awb|wma|wv|ape|tta|ac3|mka|weba"
)
_VIDEO = "mp4|m4v|mov|3gp|3gpp|3g2|webm|mkv|avi|wmv|ogv|mpg|mpeg|mts|m2ts"
AUDIO_SUFFIX = re.compile(rf"\.({_SOUND}|{_VIDEO})$", re.IGNORECASE)
_VIDEO_SUFFIX = re.compile(rf"\.({_VIDEO})$", re.IGNORECASE)
_SYSTEM_FOLDERS = ("lost+found", "System Volume Information", "$RECYCLE.BIN")


@dataclass
class Listing:
    """What a folder holds at any depth, as sorted paths below it."""

    files: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # hidden entries, and what sedflow wrote
    unlistable: dict[str, str] = field(default_factory=dict)  # the cause, for each folder

    def audio(self) -> list[str]:
        """The recordings. A video is one, unless an audio file of its name lies beside it."""
        found = [name for name in self.files if AUDIO_SUFFIX.search(name)]
        videos = set(filter(_VIDEO_SUFFIX.search, found))
        if not videos:
            return found
        stems = {AUDIO_SUFFIX.sub("", name) for name in found if name not in videos}
        return [n for n in found if n not in videos or AUDIO_SUFFIX.sub("", n) not in stems]

    def passed_over(self) -> list[str]:
        """Everything else. A folder that was not entered is one entry, which ends in a slash."""
        return sorted({*self.files, *self.skipped}.difference(self.audio()))


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def walk(folder: Path, most_files: int | None = None) -> Listing:
    """List a folder. Linked folders are followed once, so that a loop of links ends."""
    listing = Listing()
    seen = {folder.resolve()}
    pending = [(folder, "")]
    while pending:
        parent, prefix = pending.pop()
        try:
            with os.scandir(parent) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            listing.unlistable[prefix.rstrip("/")] = str(error.strerror)
            continue
        children = []
        for entry in entries:
            name, is_folder = prefix + entry.name, _is_folder(entry)
            if is_hidden(entry.name) or (is_folder and _is_ours(Path(entry))):
                listing.skipped.append(name + "/" * is_folder)
            elif not is_folder:
                listing.files.append(name)
            elif (real := Path(entry).resolve()) not in seen:
                seen.add(real)
                children.append((Path(entry), f"{name}/"))
        pending += reversed(children)
        if most_files is not None and len(listing.files) > most_files:
            raise UserError(f"{folder} holds over {most_files:,} files: name a folder inside it")
    listing.files.sort()
    listing.skipped.sort()
    return listing


def describe_files(names: Sequence[str]) -> str:
    """Count files by suffix and name some of each, so that many of one kind hide no other."""
    kinds = defaultdict(list)
    for name in names:
        path = Path(name)
        kinds["hidden" if is_hidden(path.name) else path.suffix.lower()].append(name)
    rarest_first = sorted(kinds.values(), key=len)
    groups = [listed(kind, 3) for kind in rarest_first[:20]]
    if rest := sum(map(len, rarest_first[20:])):
        groups.append(f"{rest:,} of other kinds")
    return "; ".join(groups)


def find_recordings(given: Sequence[Path]) -> tuple[dict[str, Path], list[Path]]:
    """The recordings by name, and the files that are passed over.

    A recording is named by its path below the folder given, or by its name if given as a file.
    A folder that cannot be listed stands for its files, and is refused when it is opened.
    """
    recordings: dict[str, Path] = {}
    passed_over: list[Path] = []
    for place in given:
        found = {place.name: place}
        if place.is_dir():
            listing = walk(place)
            others = listing.passed_over()
            names = sorted([*listing.audio(), *listing.unlistable], key=lambda n: n.split("/"))
            if not names:
                only = f", only {describe_files(others)}" if others else ""
                raise UserError(f"{place} holds no audio files{only}.")
            found = {name or place.name: place / name for name in names}
            passed_over += (place / name for name in others)
        for name, path in found.items():
            name = os.fsencode(name).decode(errors="backslashreplace")  # tables are UTF-8
            other = recordings.setdefault(name, path)
            if other != path and other.resolve() != path.resolve():
                raise UserError(
                    f"{other} and {path} would both be called {name}. "
                    "Give a folder that holds both, or run them one at a time."
                )
    named = set(given)
    return recordings, [path for path in passed_over if path not in named]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, or to a place that may not be entered
        return False


def _is_ours(folder: Path) -> bool:
    """Whether a study or a review wrote this folder. A user's own may have the same name."""
    if folder.name == REVIEW_CLIPS:
        return os.path.exists(folder.parent / REVIEW_PAGE)  # noqa: PTH110 (never raises)
    if folder.name != RESULTS.name:
        return CACHE.is_dir() and folder.samefile(RESULTS)
    return any(os.path.exists(folder.parent / sign) for sign in (CACHE, "config.yaml"))  # noqa: PTH110
