"""Which recording a name in a label file stands for."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from sedflow.io.folders import AUDIO_SUFFIX

Parts = tuple[str, ...]


@dataclass
class Pairing:
    matched: dict[str, str] = field(default_factory=dict)  # name to filename, one to one
    unknown: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)  # fits several files, or shares one


def pair(names: Iterable[str], filenames: Iterable[str]) -> Pairing:
    """Pair exactly where possible, then ever more leniently while that is unambiguous."""
    pairing = Pairing()
    files = list(dict.fromkeys(filenames))
    waiting = list(dict.fromkeys(names))
    for key in (str, _parts, _stem, _folded):
        waiting = _settle(waiting, _by_key(files, key), pairing) if waiting else []
    if waiting:
        taken = set(pairing.matched.values())
        free = [file for file in files if file not in taken]
        pairing.unknown = _settle(waiting, _by_tail(free), pairing)
    return pairing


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


def _by_tail(files: list[str]) -> Callable[[str], list[str]]:
    """One path must end the other: `x/a.wav` fits `data/x/a.wav` and `a.wav`, never `y/a.wav`."""
    whole, ending = defaultdict(list), defaultdict(list)
    for file in files:
        whole[_folded(file)].append(file)
        for tail in _tails(file):
            ending[tail].append(file)
    return lambda name: (
        ending[_folded(name)] or next((whole[tail] for tail in _tails(name) if tail in whole), [])
    )


def _tails(name: str) -> Iterator[Parts]:
    parts = _folded(name)
    return (parts[start:] for start in range(1, len(parts)))


def _parts(name: str) -> Parts:
    # macOS stores accents decomposed, and tables hold them composed.
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    return tuple(part for part in parts if part not in ("", "."))


def _stem(name: str) -> Parts:
    return _parts(AUDIO_SUFFIX.sub("", name))


def _folded(name: str) -> Parts:
    return _stem(name.casefold())
