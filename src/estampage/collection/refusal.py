"""A broken rule, and the error with which the gate refuses a change for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from estampage.collection.kinds import Kind
from estampage.errors import EstampageError


@dataclass(frozen=True)
class Violation:
    """One broken rule."""

    identity: tuple[str, ...]
    """The same whenever the same things break the same rule."""
    reason: str
    keys: Sequence[str]
    kinds: Sequence[Kind[Any]]
    """The decisions of these kinds about those keys are to blame; of any kind, if none is named."""


class Refusal(EstampageError):
    """A change was not taken, since it would break a rule."""

    def __init__(self, violation: Violation) -> None:
        super().__init__(violation.reason)
        self.violation = violation
