"""For the libraries that the light install leaves out."""

from importlib.util import find_spec

from sedflow.core.errors import UserError


def require(library: str, needed_by: str) -> None:
    """`library` must go by the same name in `import` and in `pip install`."""
    if not find_spec(library):
        raise UserError(f"{needed_by} needs {library}. Install it with `pip install {library}`.")
