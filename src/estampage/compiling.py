"""Compiling hot loops with numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled_loop(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a decorator that compiles a function to run without the interpreter lock.

    The machine code is kept for the next run, unless neither the install nor the home folder can be written.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:
            return njit(nogil=True, **options)(function)

    return decorate
