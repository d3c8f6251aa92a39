"""Numba, for recursions over frames that NumPy cannot vectorise."""

from collections.abc import Callable

import numba


def compiled(function: Callable) -> Callable:
    try:
        return numba.njit(function, cache=True, error_model="numpy")
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return numba.njit(function, error_model="numpy")
