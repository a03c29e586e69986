"""What the results of every search for pairs have in common, be they joins or duplicates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, Self, TypeVar

from estampage.collection import Collection
from estampage.collection.verdicts import Status

Candidate = TypeVar("Candidate", covariant=True)

OPEN: tuple[Status, ...] = ("", "deferred")


@dataclass(frozen=True)
class RankedPair(Generic[Candidate]):
    """One place in a ranking. Its candidate is built only if it is shown."""

    status: Status
    identity: Hashable
    """Shared by the pairs that ask the same question, of which only the best is listed."""
    probability: float | None
    """None where the search gives none."""
    candidate: Callable[[], Candidate]


@dataclass(frozen=True, eq=False)
class PairResults(ABC, Generic[Candidate]):
    """Ranked pairs. Verdicts made since count whenever they are read, and changed scans are left out."""

    collection: Collection

    def best(self, count: int = 200, *, statuses: Iterable[Status] = OPEN, start: int = 0) -> list[Candidate]:
        """Return the best pairs after the first `start`, each once: by default the undecided and deferred."""
        return [one.candidate() for one in islice(self.ranked(statuses, start + count), start, start + count)]

    def between(self, a: str, b: str) -> Candidate | None:
        """Return the best candidate for two fragments, with `a` first, whatever has been decided about them.

        A name with a side, such as `合集5549反`, means only the scans of that side.
        """
        keys = ([scan.key for scan in self.collection.scans_named(name)] for name in (a, b))
        return next(self._between_scans(*keys), None)

    def ranked(self, statuses: Iterable[Status], expected: int) -> Iterator[RankedPair[Candidate]]:
        """Yield the pairs that have these statuses, best first and each once. `expected` sizes the reads."""
        wanted, seen = set(statuses), set()
        for one in self._in_order(wanted, expected):
            if one.status in wanted and one.identity not in seen:
                seen.add(one.identity)
                yield one

    def notices(self) -> list[str]:
        """Return sentences on what limited the search."""
        return []

    @abstractmethod
    def lists(self) -> Iterator[Candidate]:
        """Yield the best partners of each searched fragment in turn."""

    @abstractmethod
    def narrowed(
        self, *, book: str = "", working_set: str = "", least_probability: float = 0.0, **limits: str
    ) -> Self:
        """Keep only the pairs so probable, with either piece of that book, that set and those `limits`."""

    @abstractmethod
    def _in_order(self, statuses: Container[Status], expected: int) -> Iterator[RankedPair[Candidate]]:
        """Yield the pairs best first. Those that have none of the `statuses` may be skipped."""

    @abstractmethod
    def _between_scans(self, a: Sequence[str], b: Sequence[str]) -> Iterator[Candidate]:
        """Yield the candidates of one of the scans `a` with one of `b`, by their keys, best first."""
