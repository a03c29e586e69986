"""The lists of the review: the open pairs of several searches as one queue, and the decided ones."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from estampage.collection import Collection, Decision, Scan, kinds
from estampage.collection.verdicts import JoinRecord, Verdict, as_verdicts
from estampage.names import book_key, fold
from estampage.workflows.pairs.results import PairResults
from estampage.workflows.properties import fragments_having
from estampage.workflows.scans.browsing import scan_book
from estampage.workflows.scans.working_sets import sets_holding

Candidate = TypeVar("Candidate")

PAIRS_AHEAD = 100
"""How far past a page the pairs that are likely true are counted."""


@dataclass(frozen=True)
class PairFilter:
    """A pair passes if either piece does. `least_probability` bears only on pairs that have one."""

    book: str = ""
    least_probability: float = 0.0
    limits: dict[str, str] = field(default_factory=dict)
    """By the key of a property, the value that is wanted."""
    working_set: str = ""

    def passes(self, collection: Collection, scans: Sequence[Scan]) -> bool:
        """Tell whether some of the scans are of the book, some of the set, and some have the properties."""
        if self.book and book_key(self.book) not in map(scan_book, scans):
            return False
        keys = [scan.fragment_key for scan in scans]
        sets = (fold(name) for key in keys for name in sets_holding(collection, key))
        if self.working_set and fold(self.working_set) not in sets:
            return False
        return not self.limits or bool(fragments_having(collection, self.limits, keys))


@dataclass(frozen=True)
class QueuePage(Generic[Candidate]):
    candidates: list[Candidate]
    more: bool
    further: list[float]
    """The probabilities of the pairs that follow."""


def open_pairs(
    searches: Sequence[PairResults[Candidate]], wanted: PairFilter, start: int, count: int
) -> QueuePage[Candidate]:
    """Return one page of the undecided pairs of some searches, one search after the other."""
    end = start + count + PAIRS_AHEAD
    narrowed = (
        one.narrowed(
            book=wanted.book,
            working_set=wanted.working_set,
            least_probability=wanted.least_probability,
            **wanted.limits,
        )
        for one in searches
    )
    pairs = list(islice(chain.from_iterable(one.ranked([""], end) for one in narrowed), start, end))
    further = [one.probability for one in pairs[count:] if one.probability is not None]
    return QueuePage([one.candidate() for one in pairs[:count]], len(pairs) > count, further)


def decided_pairs(
    collection: Collection, statuses: Container[str], wanted: PairFilter, start: int, count: int
) -> QueuePage[Verdict]:
    """Return one page of the verdicts in force, the newest first. Only so many are looked up as fill it."""
    every: list[Decision[Any]] = [*collection.decisions(kinds.JOIN), *collection.decisions(kinds.DUPLICATE)]
    decisions = sorted((one for one in every if one.value["verdict"] in statuses), key=lambda one: -one.id)
    found, end = list[Verdict](), start + count
    for first in range(0, len(decisions), end + 1):
        verdicts = as_verdicts(collection, decisions[first : first + end + 1])
        record = JoinRecord(collection, {one.a.fragment_key for one in verdicts})
        in_force = {(one.kind, one.subject) for one in (*record.verdicts, *record.duplicates)}
        verdicts = [one for one in verdicts if (one.kind, one.subject) in in_force]
        found += [one for one in verdicts if wanted.passes(collection, [one.a, one.b])]
        if len(found) > end:
            break
    return QueuePage(found[start:end], len(found) > end, [])
