"""The identity of the code that makes a result: the definitions that it reaches by name."""

import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from sedflow.bundle import PACKAGE
from sedflow.core.digests import digest_of
from sedflow.core.places import CACHE
from sedflow.io.definitions import ON_IMPORT, Definition, read_definitions
from sedflow.io.files import checksum, read_json, write_json

# Parsing the package would be a good part of a run that has nothing to do.
MEMORY = CACHE / f"definitions-{sys.implementation.cache_tag}.json"


def name_of(definition: Any) -> str:
    """The dotted name of a class or a function, or of the top-level one that it lies in."""
    return f"{definition.__module__}.{definition.__qualname__.partition('.')[0]}"


@cache
def code_digests(*roots: str) -> dict[str, str]:
    """By file, a digest of the package's definitions that these dotted names reach.

    An annotation that offers a choice of kinds, such as `model: Model`, reaches none of them.
    The caller names the kinds that are in use among the roots.
    """
    reached: dict[Path, dict[str, str]] = defaultdict(dict)
    waiting = [(name, False) for name in roots]
    seen = set(waiting)
    for dotted, is_annotation in waiting:
        for path, name in _located(dotted):
            definition = _definitions(path)[name]
            if is_annotation and definition.is_union:
                continue
            if definition.digest:
                reached[path][name] = definition.digest
            # An import passes on how it is used.
            more = {(each, is_annotation and not definition.digest) for each in definition.uses}
            more |= {(each, True) for each in definition.annotations}
            waiting += more - seen
            seen |= more
    digests = {path: digest_of(sorted(own.items())) for path, own in reached.items()}
    for path in reached:
        digests |= _data_files(path)
    return {_shown(path): digests[path] for path in sorted(digests)}


def imported_by(script: Path) -> list[str]:
    """The dotted names that a script imports."""
    return [each.uses[0] for each in _definitions(script).values() if not each.digest]


def remember_code() -> None:
    if not MEMORY.exists() or read_json(MEMORY).keys() != _memory().keys():
        write_json(MEMORY, _memory())


@cache
def _located(dotted: str) -> list[tuple[Path, str]]:
    """The definitions that a name stands for, with what their modules do on import."""
    first, *parts = dotted.split(".")
    if first != PACKAGE.name:
        return []
    path = PACKAGE / "__init__.py"
    while parts and path.name == "__init__.py":
        inner = (path.parent / parts[0] / "__init__.py", path.parent / f"{parts[0]}.py")
        if not (found := [each for each in inner if each.is_file()]):
            break
        path, parts = found[0], parts[1:]
    names = (parts[0], ON_IMPORT) if parts else _definitions(path)
    return [(path, name) for name in names if name in _definitions(path)]


@cache
def _definitions(path: Path) -> dict[str, Definition]:
    module = _shown(path).removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    key = digest_of([module, checksum(path), _reader()])
    if key not in _memory():
        _memory()[key] = read_definitions(path.read_bytes(), module)
    return {name: Definition(*fields) for name, fields in _memory()[key].items()}


@cache
def _reader() -> str:
    return checksum(Path(__file__).with_name("definitions.py"))


@cache
def _memory() -> dict[str, Any]:
    return read_json(MEMORY) if MEMORY.exists() else {}


@cache
def _data_files(module: Path) -> dict[Path, str]:
    """A folder of templates beside a module counts as its code, if the module names it."""
    folders = [each for each in module.parent.glob("[!_.]*/") if not any(each.glob("*.py"))]
    return {
        path: checksum(path)
        for folder in folders
        if re.search(f"[\"']{folder.name}[\"']", module.read_text("utf-8"))
        for path in folder.rglob("[!.]*[!~]")
        if path.is_file()
    }


def _shown(path: Path) -> str:
    return path.relative_to(PACKAGE.parent).as_posix() if PACKAGE in path.parents else path.name
