"""Asking what a join search found."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Self

import numpy as np

from estampage.collection import Scan
from estampage.collection.verdicts import Status
from estampage.joins.evidence import PAIR_EVIDENCE, SEAM_EVIDENCE
from estampage.joins.paper.search import paper_evidence, paper_measures
from estampage.joins.ranking.calibration import LARGE_PIECES
from estampage.joins.ranking.pairs import not_among
from estampage.joins.seams.query import seam_pose, stretch
from estampage.joins.search import SHIPPED, SHOWN, turned_round
from estampage.messages import tr, tr_count
from estampage.names import book_key
from estampage.workflows.joins.explaining import left_out_notice
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.join import Join, TextSuggestion, chance_of, probability_of
from estampage.workflows.joins.preparing import Prepared, tuned_folder
from estampage.workflows.joins.ranking import bones_of_rows
from estampage.workflows.joins.scopes import rows_of_set
from estampage.workflows.joins.statuses import PairStatus, PairStatuses, status_filter
from estampage.workflows.pairs.results import OPEN, PairResults, RankedPair
from estampage.workflows.properties import unread_notices

BONES_LISTED_AT_ONCE = 2000
MOST_PAIRS_READ_AT_ONCE = 4096
TELLING_LOOP = 0.5
"""The log odds from which a loop's third piece is named."""


@dataclass(frozen=True, eq=False)
class Candidates(PairResults[Join]):
    """Ranked joins."""

    _prepared: Prepared
    _pairs: np.ndarray
    """`PAIR`s, best first."""
    _wanted: np.ndarray
    """Marks the rows that stand first in their pairs, and whose partners `lists` gives."""
    _: KW_ONLY
    top: int = 50
    """How many partners `lists` gives for each fragment."""
    searched: int = 0
    """How many pieces this call searched, rather than found stored."""
    outdated: bool = False
    """Whether the collection has changed since, so that a new search may find more."""
    estimated: bool = False
    """Whether the probabilities rest on a sample, because the whole collection was never searched."""
    suggestions: tuple[TextSuggestion, ...] = ()
    """After a search of one fragment: the undecided partners that its text alone suggests, best first."""
    by_paper: bool = False
    _weak_pairs: Callable[[np.ndarray], np.ndarray] | None = field(default=None, repr=False)
    """Gives those `PAIR`s of some rows that were too weak to be ranked with the others."""

    @property
    def pieces(self) -> int:
        """How many outlines could be proposed."""
        return int(np.count_nonzero(~self._prepared.rows.is_hole))

    @property
    def unscaled(self) -> int:
        """How many of them are photographs without a scale, matched only within their batch."""
        return int(np.count_nonzero(self._prepared.rows.batch))

    @property
    def left_out(self) -> list[Scan]:
        """The scans whose pictures could not be read."""
        return list(self.collection.scans_by_key(self._prepared.left_out).values())

    def notices(self) -> list[str]:
        notices = [left_out_notice(left_out)] if (left_out := self.left_out) else []
        if self.unscaled:
            notices.append(
                tr_count(
                    "{count:,} photograph has no scale, and was matched only within its batch.",
                    "{count:,} photographs have no scale, and were matched only within their batch.",
                    self.unscaled,
                )
            )
        if self._prepared.models == SHIPPED and tuned_folder(self.collection).exists():
            notices.append(
                tr("The tuned models are incomplete or of an older version, so the shipped ones were used.")
            )
        if 1 < self.pieces < LARGE_PIECES:
            notices.append(
                tr("With so few pieces the probabilities are cautious: more may be true than they say.")
            )
        if self.estimated:
            notices.append(
                tr("The probabilities rest on a sample of the pieces. A search of all settles them.")
            )
        if self.outdated:
            notices.append(tr("The collection has changed since this search. Search again to take that in."))
        return notices + unread_notices(self.collection)

    def narrowed(
        self, *, book: str = "", working_set: str = "", least_probability: float = 0.0, **limits: str
    ) -> Self:
        meant, pairs = self._facts.having(limits), self._pairs
        if book:
            meant = meant & self._prepared.rows.where("book", book_key(book))
        if working_set:
            meant = meant & rows_of_set(self.collection, self._prepared, working_set)
        if least_probability:
            pairs = pairs[probability_of(pairs["score"]) >= least_probability]
        if not meant.all():
            pairs = pairs[meant[pairs["a"]] | meant[pairs["b"]]]
        return replace(self, _pairs=pairs, _weak_pairs=None)

    def probabilities(self, count: int = 200, *, statuses: Iterable[Status] = OPEN) -> list[float]:
        """Return those of the `best` pairs, quickly. Their sum is the number of true joins to expect."""
        return [one.probability or 0.0 for one in islice(self.ranked(statuses, count), count)]

    def lists(self) -> Iterator[Join]:
        """Yield, for each searched fragment, its best `top` partners that are not rejected or accepted."""
        for block, listed in self._listed():
            yield from (self._join(block, one) for one in filter(None, map(block.at, listed.tolist())))

    @cached_property
    def _facts(self) -> CollectionFacts:
        return CollectionFacts(self.collection, self._prepared)

    def _in_order(self, statuses: Container[Status], expected: int) -> Iterator[RankedPair[Join]]:
        passes, start, size = status_filter(self.collection, self._prepared, statuses), 0, expected + 16
        while start < len(self._pairs):
            looked_at = self._pairs[start : start + 50 * size]
            places = np.flatnonzero(passes(looked_at))[:size]
            start += places[-1] + 1 if len(places) == size else len(looked_at)
            pairs, size = looked_at[places], min(2 * size, MOST_PAIRS_READ_AT_ONCE)
            block = self._statuses(np.where(self._wanted[pairs["a"]], pairs, turned_round(pairs)))
            probabilities = probability_of(pairs["score"].astype(float)).tolist()
            for one in block:
                bones = (block.record.bones.get(scan.fragment, scan.fragment) for scan in (one.a, one.b))
                identity = one.groups or frozenset(frozenset([bone]) for bone in bones)
                yield RankedPair(
                    one.status, identity, probabilities[one.position], partial(self._join, block, one)
                )

    def _between_scans(self, a: Sequence[str], b: Sequence[str]) -> Iterator[Join]:
        is_a, is_b, pairs = self._prepared.rows.of_scans(a), self._prepared.rows.of_scans(b), self._pairs
        pairs = pairs[(is_a[pairs["a"]] & is_b[pairs["b"]]) | (is_b[pairs["a"]] & is_a[pairs["b"]])]
        block = self._statuses(np.where(is_a[pairs["a"]], pairs, turned_round(pairs)))
        return (self._join(block, one) for one in block)

    def _statuses(self, pairs: np.ndarray) -> PairStatuses:
        return PairStatuses(self.collection, self._prepared, pairs)

    def _listed(self) -> Iterator[tuple[PairStatuses, np.ndarray]]:
        """Yield the pairs of a few thousand bones at a time, and which of them the `lists` hold."""
        bones = bones_of_rows(self.collection, self._prepared)
        wanted = np.unique(bones[self._wanted])
        for start in range(0, len(wanted), BONES_LISTED_AT_ONCE):
            own, pairs = (
                np.isin(bones, wanted[start : start + BONES_LISTED_AT_ONCE]) & self._wanted,
                self._pairs,
            )
            pairs = np.concatenate(
                [pairs.compress(own[pairs["a"]]), turned_round(pairs.compress(own[pairs["b"]]))]
            )
            if self._weak_pairs:
                weak = self._weak_pairs(np.flatnonzero(own))
                pairs = np.concatenate([pairs, not_among(weak, pairs, bones)])
            block = self._statuses(pairs.take(np.lexsort((-pairs["score"], bones[pairs["a"]]))))
            listed = block.unsettled()
            of_a, of_b = (bones[block.pairs[end][listed]].astype(np.int64) for end in "ab")
            firsts = np.sort(np.unique((of_a << 32) + of_b, return_index=True)[1])  # One for each partner.
            ranks = np.arange(len(firsts)) - np.searchsorted(of_a[firsts], of_a[firsts])
            yield block, listed[firsts[ranks < self.top]]

    def _join(self, block: PairStatuses, standing: PairStatus) -> Join:
        """Build what users see of one pair of a block."""
        pair, library = block.pairs[standing.position], self._prepared.library
        self._facts.read_ahead(block.pairs[standing.position :])
        pose = seam_pose(pair)
        if pair["points_a"]:
            seam_mm = np.array(stretch(library.ring_mm(pair["a"]), pair["at_a"], pair["points_a"]), float)
        else:
            seam_mm = pose.apply(stretch(library.ring_mm(pair["b"]), pair["at_b"], pair["points_b"])[::-1])
        terms = (*pair["evidence"], *pair["facts"], pair["rivals"], pair["loops"], pair["rarity"])
        names = (*SEAM_EVIDENCE, *PAIR_EVIDENCE, "rivals", "third piece", "rarity")
        evidence, measures = (
            dict(zip(names, map(float, terms), strict=True)),
            {name: pair[name] for name in SHOWN},
        )
        if self.by_paper:
            evidence, measures = evidence | paper_evidence(pair), measures | paper_measures(pair)
        evidence["calibration"] = float(pair["score"]) - sum(evidence.values())
        third = block.scans.get(int(pair["third"])) if pair["loops"] > TELLING_LOOP else None
        return Join(
            standing.a,
            standing.b,
            pose,
            score=float(pair["score"]),
            chance=chance_of(float(pair["surprise"])),
            status=standing.status,
            evidence=evidence,
            beaten=dict(zip(SEAM_EVIDENCE, (pair["beaten"] / 100).tolist(), strict=True)),
            measures={name: float(value) for name, value in measures.items()},
            seam_mm=seam_mm,
            companions=standing.companions,
            third=third.fragment if third else "",
            details=self._facts.details(pair, evidence),
            contact_mm=tuple(pair["contact_mm"].tolist()) if pair["is_measured"] else None,
        )
