"""How long jobs say where they are. A callback may raise to cancel the job."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage in words, the items done and the items in all."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
