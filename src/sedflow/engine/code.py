"""The identity of the code that a stage runs: its syntax, without comments or docstrings."""

import ast
import hashlib
import sys
from functools import cache
from pathlib import Path

from sedflow.core.bundle import PACKAGE, SCRIPTS
from sedflow.core.digests import DIGEST_LENGTH
from sedflow.core.places import CACHE
from sedflow.io.files import checksum, read_json, write_json

DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
# Parsing the package would be a good part of a run that has nothing to do.
MEMORY = CACHE / f"code-{sys.implementation.cache_tag}.json"


@cache
def code_digests(script: str) -> dict[str, str]:
    """By file: the script, the modules that it imports at any depth, and their data files."""
    digests: dict[str, str] = {}
    waiting = [(script, SCRIPTS / script)]
    while waiting:
        name, path = waiting.pop()
        if name not in digests:
            digests[name], modules = _summary(path)
            digests |= _data_files(path.parent)
            waiting += [pair for module in modules for pair in _files_of(module)]
    return dict(sorted(digests.items()))


def remember_code() -> None:
    if not MEMORY.exists() or read_json(MEMORY) != _memory():
        write_json(MEMORY, _memory())


@cache
def _memory() -> dict[str, list]:
    return read_json(MEMORY) if MEMORY.exists() else {}


@cache
def _summary(path: Path) -> list:
    """A file's digest, and the names that it imports from the package."""
    source = checksum(path)
    if source not in _memory():
        _memory()[source] = _parse(path.read_bytes())
    return _memory()[source]


def _parse(source: bytes) -> list:
    tree = ast.parse(source)
    imported = set()
    for node in ast.walk(tree):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):  # always absolute: ruff bans the other kind
            imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    digest = hashlib.sha256(ast.unparse(tree).encode()).hexdigest()[:DIGEST_LENGTH]
    return [digest, sorted(name for name in imported if name.startswith("sedflow."))]


@cache
def _files_of(dotted: str) -> list[tuple[str, Path]]:
    """The files that importing this runs. Its last part may be a name within a module."""
    parts = dotted.split(".")[1:]
    stems = ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    names = [stem + ending for stem in stems for ending in (".py", "/__init__.py")]
    return [(f"sedflow/{name}", PACKAGE / name) for name in names if (PACKAGE / name).is_file()]


@cache
def _data_files(folder: Path) -> dict[str, str]:
    """Templates and tables count for every module of the subpackage that holds them."""
    if PACKAGE not in folder.parents:
        return {}
    return {
        str(path.relative_to(PACKAGE.parent)): checksum(path)[:DIGEST_LENGTH]
        for holder in [folder, *folder.glob("[!_.]*/")]
        if holder == folder or not (holder / "__init__.py").exists()
        for path in (holder.glob if holder == folder else holder.rglob)("[!.]*")
        if path.is_file() and path.suffix not in (".py", ".pyc") and not path.name.endswith("~")
    }
