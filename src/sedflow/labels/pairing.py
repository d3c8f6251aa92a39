"""Which recording a name in a label file stands for."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from sedflow.io.folders import AUDIO_SUFFIX
from sedflow.labels.values import is_absolute

MOVED = "Paths that no longer hold, paired by the name of the file"
Parts = tuple[str, ...]
_LABEL_ENDING = re.compile(
    r"([._ -](annotations?|annot|labels?|events|detections|selections|audacity|raven|elan))+$", re.I
)


@dataclass
class Pairing:
    matched: dict[str, str] = field(default_factory=dict)  # name to filename, one to one
    unknown: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)  # fits several files, or shares one
    moved: list[str] = field(default_factory=list)  # matched, but not by the folder that it names


def pair(names: Iterable[str], filenames: Iterable[str]) -> Pairing:
    """Pair exactly where possible, then ever more leniently while that is unambiguous."""
    pairing = Pairing()
    files = list(dict.fromkeys(filenames))
    waiting = list(dict.fromkeys(names))
    everyone = waiting
    for key in (str, _parts, _stem, _folded):
        waiting = _settle(waiting, _by_key(files, key), pairing) if waiting else []
    if waiting:
        waiting = _settle(waiting, _by_tail(_free(files, pairing), _folded), pairing)
    if waiting:
        waiting = _settle(waiting, _by_key(files, _bare), pairing)
    if waiting:
        waiting = _settle(waiting, _by_tail(_free(files, pairing), _bare), pairing)
    if waiting:
        pairing.unknown = _settle(waiting, _by_base(everyone, files, pairing), pairing)
        pairing.moved = [name for name in waiting if name in pairing.matched]
    return pairing


def _free(files: list[str], pairing: Pairing) -> list[str]:
    taken = set(pairing.matched.values())
    return [file for file in files if file not in taken]


def _settle(names: list[str], find: Callable[[str], list[str]], pairing: Pairing) -> list[str]:
    """Add the names that fit some file to the pairing, and return the rest."""
    fits = {name: find(name) for name in names}
    claims = Counter(pairing.matched.values())
    claims.update(files[0] for files in fits.values() if len(files) == 1)
    for name, files in fits.items():
        if len(files) == 1 and claims[files[0]] == 1:
            pairing.matched[name] = files[0]
        elif files:
            pairing.ambiguous.append(name)
    return [name for name, files in fits.items() if not files]


def _by_key(files: list[str], key: Callable[[str], object]) -> Callable[[str], list[str]]:
    index = defaultdict(list)
    for file in files:
        index[key(file)].append(file)
    return lambda name: index[key(name)]


def _by_tail(files: list[str], key: Callable[[str], Parts]) -> Callable[[str], list[str]]:
    """One path must end the other: `x/a.wav` fits `data/x/a.wav` and `a.wav`, never `y/a.wav`."""
    whole, ending = defaultdict(list), defaultdict(list)
    for file in files:
        whole[key(file)].append(file)
        for tail in _tails(key(file)):
            ending[tail].append(file)
    return lambda name: (
        ending[key(name)] or next((whole[tail] for tail in _tails(key(name)) if tail in whole), [])
    )


def _by_base(names: list[str], files: list[str], pairing: Pairing) -> Callable[[str], list[str]]:
    """An absolute path goes stale when its file is moved, which leaves only the last part.

    A folder that both sides know is not stale: what it lacks on one side is missing.
    """
    name_folders, file_folders = (
        {_folded(n)[-2:-1] for n in each} - {()} for each in (names, files)
    )
    movable = [each for each in _free(files, pairing) if _folded(each)[-2:-1] not in name_folders]
    among_all = _by_key(movable, lambda name: _bare(name)[-1:])
    among_absolute = _by_key(list(filter(is_absolute, movable)), lambda name: _bare(name)[-1:])

    def find(name: str) -> list[str]:
        if _folded(name)[-2:-1] in file_folders:
            return []
        return among_all(name) if is_absolute(name) else among_absolute(name)

    return find


def _tails(parts: Parts) -> Iterator[Parts]:
    return (parts[start:] for start in range(1, len(parts)))


def _parts(name: str) -> Parts:
    # macOS stores accents decomposed, and tables hold them composed.
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    return tuple(part for part in parts if part not in ("", "."))


def _stem(name: str) -> Parts:
    return _parts(AUDIO_SUFFIX.sub("", name))


def _folded(name: str) -> Parts:
    return _stem(name.casefold())


def _bare(name: str) -> Parts:
    """The file `a_annotations.csv` labels `a`, where no recording is called `a_annotations`."""
    return _folded(_LABEL_ENDING.sub("", name))
