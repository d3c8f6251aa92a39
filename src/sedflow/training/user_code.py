"""A function in a user's Python file, named as "my_model.py:build"."""

import ast
import importlib.util
import os
import symtable
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sedflow.core.errors import UserError


class UserFunction(NamedTuple):
    path: Path
    name: str

    @classmethod
    def named(cls, reference: str) -> "UserFunction":
        file, _, name = reference.rpartition(":")
        if not file.endswith(".py") or not name.isidentifier():
            raise ValueError(
                f'expected a file and a function, as in "my_model.py:build", not "{reference}"'
            )
        return cls(Path(file).expanduser(), name)

    def require(self) -> None:
        """Raise `ValueError` unless the file defines the name. The file is not run."""
        if not self.path.is_file():
            raise ValueError(f"there is no file {self.path.absolute()}")
        self.files()
        source = importlib.util.decode_source(self.path.read_bytes())
        symbols = symtable.symtable(source, str(self.path), "exec").get_symbols()
        defined = [each.get_name() for each in symbols if each.is_assigned() or each.is_imported()]
        if self.name not in defined and "import *" not in source:
            functions = ", ".join(each.get_name() for each in symbols if each.is_namespace())
            raise ValueError(
                f"{self.path} has no `{self.name}`. It defines: {functions or 'nothing'}"
            )

    def files(self) -> list[Path]:
        """The file, then the modules in its folder that it imports, at any depth."""
        files = [self.path]
        for file in files:
            for module in _imports(file, self.path.parent):
                found = [module.with_name(f"{module.name}.py"), module / "__init__.py"]
                files += [path for path in found if path.is_file() and path not in files]
        return files

    def load(self) -> Callable[..., Any]:
        sys.dont_write_bytecode = True  # or a quick edit of the same size could go unseen
        sys.path.insert(0, str(self.path.parent.absolute()))
        spec = importlib.util.spec_from_file_location(f"own_{self.path.stem}", self.path)
        assert spec and spec.loader
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        if not callable(function := getattr(module, self.name, None)):
            raise UserError(f"{self.path} has no function `{self.name}`.")
        return function


def _imports(file: Path, root: Path) -> Iterator[Path]:
    """Where each module that the file imports would lie, without a suffix, if it were local."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise ValueError(f"{file}:{error.lineno}: not valid Python: {error.msg}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for alias in node.names:
                folder = file.parent.joinpath(*[".."] * (level - 1)) if level else root
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    folder /= part
                    yield Path(os.path.normpath(folder))


@contextmanager
def errors_blamed_on(files: list[Path], hint: str = "") -> Iterator[None]:
    """Turn an exception into a `UserError` that names the user's line on which it arose."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        own = {path.resolve(): path for path in files}
        lines = [
            f"{own[path]}:{frame.lineno}"
            for frame in traceback.extract_tb(error.__traceback__)
            if (path := Path(frame.filename).resolve()) in own
        ]
        place = lines[-1] if lines else f"the network of {files[0]}"
        raise UserError(f"{type(error).__name__} in {place}: {error}{hint}") from error
