"""Numba, for recursions over frames that NumPy cannot vectorise."""

from collections.abc import Callable
from typing import TypeVar

import numba

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    try:
        return numba.njit(function, cache=True, error_model="numpy")
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return numba.njit(function, error_model="numpy")
