"""Reads a Python module as its top-level definitions, and the names that each of them uses.

Comments, docstrings, layout and the wording of messages change no result, so they are left out.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sedflow.core.digests import digest_of

ON_IMPORT = ""  # the name of the statements that define nothing, and run on import
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class Definition(NamedTuple):
    """The names are whole and dotted, such as `sedflow.io.store.Store`."""

    digest: str
    uses: list[str]
    annotations: list[str]
    is_union: bool = False  # an alias for a choice of types, such as `A | B`


def read_definitions(source: bytes, module: str) -> dict[str, Definition]:
    """By name. An imported name counts as a definition that uses what it imports."""
    tree = _WithoutWording().visit(ast.parse(source))
    statements: dict[str, list[ast.stmt]] = defaultdict(list)
    imported: dict[str, str] = {}
    for statement in tree.body:
        if not isinstance(statement, _DOCUMENTED):
            imported |= _imports(statement)
        for name, own in _defined(statement):
            statements[name].append(own)
    meanings = {name: f"{module}.{name}" for name in statements} | imported
    definitions = {name: Definition("", [meaning], []) for name, meaning in imported.items()}
    return definitions | {name: _definition(own, meanings) for name, own in statements.items()}


def _defined(statement: ast.stmt) -> list[tuple[str, ast.stmt]]:
    match statement:
        case ast.Import() | ast.ImportFrom():
            return []
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [(statement.name, statement)]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [(name, statement)]
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            return [(getattr(target, "id", ON_IMPORT), statement) for target in targets]
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=at_run_time):
            return [pair for each in at_run_time for pair in _defined(each)]
    return [(ON_IMPORT, statement)]


def _imports(statement: ast.stmt) -> dict[str, str]:
    """What each name stands for. Imports are always absolute, as ruff bans the other kind."""
    meanings: dict[str, str] = {}
    for node in ast.walk(statement):
        if isinstance(node, ast.ImportFrom):
            meanings |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        elif isinstance(node, ast.Import):
            plain = {a.name.partition(".")[0] for a in node.names if not a.asname}
            meanings |= {a.asname: a.name for a in node.names if a.asname} | {n: n for n in plain}
    return meanings


def _definition(statements: list[ast.stmt], meanings: dict[str, str]) -> Definition:
    uses: set[str] = set()
    annotations: set[str] = set()
    for statement in statements:
        visible = meanings | _imports(statement)
        for (first, *rest), is_annotation in _names(statement):
            if first in visible:
                (annotations if is_annotation else uses).add(".".join([visible[first], *rest]))
    digest = digest_of([sorted(uses), *map(ast.unparse, statements)])
    return Definition(digest, sorted(uses), sorted(annotations), _is_union(statements[0]))


def _names(node: ast.AST, is_annotation: bool = False) -> Iterator[tuple[list[str], bool]]:
    """Each name with its attributes, as in `np.fft.rfft`, and whether it is in an annotation."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        yield [node.id, *attributes], is_annotation
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from _names(child, is_annotation or field in ("annotation", "returns"))


def _is_union(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(value=ast.BinOp(op=ast.BitOr())):
            return True
        case ast.Assign(value=ast.Subscript(value=ast.Name(id="Annotated"))):
            return "discriminator" in ast.unparse(statement)
    return False


class _WithoutWording(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        message = node.exc if isinstance(node, ast.Raise) else node if _is_message(node) else None
        if isinstance(message, ast.Call):
            message.args, message.keywords = [], []
        return super().generic_visit(node)


def _is_message(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="UserError") | ast.Attribute(attr="warning")):
            return True
        case ast.Call(func=ast.Name(id="print"), keywords=keywords):
            return all(k.arg != "file" or ast.unparse(k.value) == "sys.stderr" for k in keywords)
    return False
