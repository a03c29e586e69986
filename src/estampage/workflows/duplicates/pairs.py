"""The pairs that searches for duplicates examined, as they are read and as they are stored."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from typing import Self

import numpy as np

from estampage.cache import Key
from estampage.collection import Collection, Scan
from estampage.collection.outlines import OUTLINES
from estampage.collection.verdicts import JoinRecord, Status
from estampage.duplicates.scoring import MATCH_NUMBERS, Match, unexamined_score
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.pairs.queue import PairFilter
from estampage.workflows.pairs.results import PairResults, RankedPair

PAIR = np.dtype([("a", "S16", 2), ("b", "S16", 2), ("match", "<f8", MATCH_NUMBERS)])
"""An examined pair: the `pair_keys` of the scan that was searched and of its partner, and their match."""
_PAIRS_PER_BLOCK = 512


@dataclass(frozen=True, eq=False)
class DuplicatePairs(PairResults[DuplicateCandidate]):
    """Examined pairs, read in the light of the collection as it is now."""

    _pairs: np.ndarray
    """`PAIR`s, best first. Two scans stand twice if each found the other."""
    top: int = 50
    searched: Sequence[str] | None = None
    """The keys of the scans that were searched; None for all that any search covered."""
    _proposed: Mapping[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    """For each searched scan, the places in `_indexed` of those that the index proposed, and their votes."""
    _indexed: Sequence[str] = ()
    blank: Sequence[Scan] = ()
    """Scans left out because no bone was found in them."""
    unreadable: Sequence[tuple[Scan, str]] = ()
    """Scans left out because their pictures could not be opened, and why."""
    _filter: PairFilter = field(default_factory=PairFilter)
    _only_verified: bool = False

    def narrowed(
        self, *, book: str = "", working_set: str = "", least_probability: float = 0.0, **limits: str
    ) -> Self:
        return replace(self, _filter=PairFilter(book, limits=limits, working_set=working_set))

    def verified(self) -> Self:
        """Keep only the pairs that the search verified."""
        return replace(self, _only_verified=True)

    def best_pairs(self, doubtful: int = 0) -> list[DuplicateCandidate]:
        """List every verified pair, once and best first, then so many doubtful ones. None was rejected."""
        found = []
        for one in self._each_once():
            if one.status != "rejected":
                if not one.relation and (doubtful := doubtful - 1) < 0:
                    break
                found.append(one)
        return found

    def lists(self) -> Iterator[DuplicateCandidate]:
        """Yield each searched fragment's best `top` partners in turn, weak ones too, unless rejected."""
        scans, record = {scan.key: scan for scan in self.collection.scans()}, JoinRecord(self.collection)
        current = pair_keys(self.collection, list(scans.values()))
        rows_of = defaultdict(list)
        for row, (a, b) in enumerate(zip(_keys(self._pairs["a"]), _keys(self._pairs["b"]), strict=True)):
            if current.get(a.subject) == a and current.get(b.subject) == b:
                rows_of[a.subject].append((row, b.subject, False))
                rows_of[b.subject].append((row, a.subject, True))
        searched, by_fragment = set(rows_of if self.searched is None else self.searched), defaultdict(list)
        for scan in scans.values():
            if scan.key in searched:
                by_fragment[scan.fragment].append(scan)

        def partners(scan: Scan) -> Iterator[tuple[Scan, float, Match | None]]:
            for row, other, turned in rows_of[scan.key]:
                match = Match.from_numbers(self._pairs["match"][row].tolist())
                yield scans[other], match.score, match.swapped() if turned else match
            for place, votes in zip(
                *(part.tolist() for part in self._proposed.get(scan.key, ())), strict=True
            ):
                if self._indexed[place] in scans:
                    yield scans[self._indexed[place]], unexamined_score(votes), None

        for id_, own in by_fragment.items():
            found = (
                DuplicateCandidate(scan, other, score, match, record.duplicate_status(id_, other.fragment))
                for scan in own
                for other, score, match in partners(scan)
                if other.fragment != id_
            )
            yield from best_partners(found, self.top)

    def _in_order(
        self, statuses: Container[Status], expected: int
    ) -> Iterator[RankedPair[DuplicateCandidate]]:
        for one in takewhile(lambda one: one.relation or not self._only_verified, self._each_once()):
            if one.status in statuses and self._filter.passes(self.collection, [one.a, one.b]):
                yield RankedPair(one.status, (one.a.key, one.b.key), None, partial(replace, one))

    def _between_scans(self, a: Sequence[str], b: Sequence[str]) -> Iterator[DuplicateCandidate]:
        keys = [key.encode() for key in (*a, *b)]
        near = self._pairs[np.isin(self._pairs["a"][:, 0], keys)]
        for one in self._candidates(near[np.isin(near["b"][:, 0], keys)]):
            yield from (way for way in (one, one.swapped()) if way.a.key in a and way.b.key in b)

    def _each_once(self) -> Iterator[DuplicateCandidate]:
        """Yield each pair once. The searched scan is `a`; if both were searched, that with the first id."""
        seen, searched = set(), None if self.searched is None else set(self.searched)
        for one in self._candidates(self._pairs):
            if (pair := frozenset((one.a.key, one.b.key))) not in seen:
                seen.add(pair)
                turned = one.b.fragment < one.a.fragment and (searched is None or one.b.key in searched)
                yield one.swapped() if turned else one

    def _candidates(self, pairs: np.ndarray) -> Iterator[DuplicateCandidate]:
        """Yield those of the pairs whose scans are as they were examined, and still of two fragments."""
        for start in range(0, len(pairs), _PAIRS_PER_BLOCK):
            block = pairs[start : start + _PAIRS_PER_BLOCK]
            ends = list(zip(_keys(block["a"]), _keys(block["b"]), strict=True))
            scans = self.collection.scans_by_key({key.subject for pair in ends for key in pair})
            record = JoinRecord(self.collection, {scan.fragment_key for scan in scans.values()})
            current = set(pair_keys(self.collection, list(scans.values())).values())
            for pair, numbers in zip(ends, block["match"].tolist(), strict=True):
                if current.issuperset(pair):
                    a, b = (scans[key.subject] for key in pair)
                    if a.fragment != b.fragment:
                        status = record.duplicate_status(a.fragment, b.fragment)
                        yield DuplicateCandidate(a, b, numbers[0], Match.from_numbers(numbers), status)


def best_partners(candidates: Iterable[DuplicateCandidate], top: int) -> list[DuplicateCandidate]:
    """Pick the best candidate for each of at most `top` other fragments; none that was rejected."""
    best: dict[str, DuplicateCandidate] = {}
    for candidate in sorted(candidates, key=lambda one: -one.score):
        if candidate.status != "rejected":
            best.setdefault(candidate.b.fragment, candidate)
    return list(best.values())[:top]


def pair_keys(collection: Collection, scans: Sequence[Scan]) -> dict[str, Key]:
    """Stamp what a pair depends on in each scan. Not its scale: a match is in pixels, and may mend it."""
    stamps = OUTLINES.stamps(collection, [replace(scan, dpi=1) for scan in scans])
    return {key: Key(key, stamp) for key, stamp in stamps.items()}


def best_first(pairs: np.ndarray) -> np.ndarray:
    return pairs[np.lexsort((pairs["b"][:, 0], pairs["a"][:, 0], -pairs["match"][:, 0]))]


def _keys(texts: np.ndarray) -> list[Key]:
    return [Key(*pair) for pair in texts.astype(str).tolist()]
