"""Compiling hot loops with numba, which is loaded only when the first of them is called."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any


def compiled_loop(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a decorator that compiles a function to run without the interpreter lock.

    The machine code is kept for the next run, unless neither the install nor the home folder can be written.
    """
    return partial(_Loop, options=options)


class _Loop:
    """Stands for numba's compiled function, also in the eyes of numba when one loop calls another."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        update_wrapper(self, function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._compiled(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._compiled, name)

    def __reduce__(self) -> str:
        """Send only the name to a worker, as for any function."""
        return self._function.__qualname__

    @cached_property
    def _compiled(self) -> Any:
        from numba import njit

        try:
            return njit(nogil=True, cache=True, **self._options)(self._function)
        except RuntimeError:
            return njit(nogil=True, **self._options)(self._function)
