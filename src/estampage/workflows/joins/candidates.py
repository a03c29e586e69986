"""Asking what a join search found."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.verdicts import Status
from estampage.joins.evidence import PAIR_EVIDENCE, SEAM_EVIDENCE
from estampage.joins.paper.search import paper_evidence, paper_measures
from estampage.joins.ranking.calibration import LARGE_PIECES
from estampage.joins.ranking.pairs import PAIR
from estampage.joins.ranking.scales import Scale
from estampage.joins.seams.query import seam_pose, stretch
from estampage.joins.search import SHIPPED, SHOWN, posed_candidates, turned_round
from estampage.messages import tr, tr_count
from estampage.names import book_key
from estampage.workflows.joins.explaining import left_out_notice
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.join import (
    Join,
    TextSuggestion,
    chance_of,
    probability_of,
)
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared, collection_models, tuned_folder
from estampage.workflows.joins.ranking import Ranker, confirmed_duplicates
from estampage.workflows.joins.reading import PairStatus, Reader, sieve
from estampage.workflows.properties import unread_notices

OPEN: tuple[Status, ...] = ("", "deferred")
BONES_LISTED_AT_ONCE = 2000
_Block = tuple[np.ndarray, Reader, list[PairStatus]]


@dataclass(frozen=True, eq=False)
class Candidates:
    """Ranked pairs. Verdicts made since count whenever they are read, and changed pieces are left out."""

    collection: Collection
    _prepared: Prepared
    _pairs: np.ndarray
    """`PAIR`s, best first."""
    _scales: list[Scale]
    _witnesses: Mapping[str, str]
    _wanted: np.ndarray
    top: int = 50
    """How many partners `lists` gives for each fragment."""
    searched: int = 0
    """How many pieces this call searched, rather than found stored."""
    outdated: bool = False
    """Whether the collection has changed since, so that a new search may find more."""
    suggestions: tuple[TextSuggestion, ...] = ()
    """After a search of one fragment: the undecided partners that its text alone suggests, best first."""
    _rest: Callable[[Sequence[int]], np.ndarray] | None = field(default=None, repr=False)
    """Gives those `PAIR`s of some rows that were too weak to be ranked with the others."""
    by_paper: bool = False

    @cached_property
    def _facts(self) -> CollectionFacts:
        return CollectionFacts(self.collection, self._prepared)

    @property
    def pieces(self) -> int:
        """How many outlines could be proposed."""
        return int(np.count_nonzero(self._prepared.rows.current))

    @property
    def unscaled(self) -> int:
        """How many of them are photographs without a scale, matched only within their batch."""
        return int(np.count_nonzero(self._prepared.rows.rows["batch"]))

    @property
    def left_out(self) -> list[Scan]:
        """The scans whose pictures could not be read."""
        return list(self.collection.scans_by_key(self._prepared.left_out).values())

    def notices(self) -> list[str]:
        """Sentences on what limited the search."""
        notices = [left_out_notice(left_out)] if (left_out := self.left_out) else []
        if self.unscaled:
            notices.append(
                tr_count(
                    "{count:,} photograph has no scale, and was matched only within its batch.",
                    "{count:,} photographs have no scale, and were matched only within their batch.",
                    self.unscaled,
                )
            )
        if collection_models(self.collection) == SHIPPED and tuned_folder(self.collection).exists():
            notices.append(
                tr("The tuned models are incomplete or of an older version, so the shipped ones were used.")
            )
        if 1 < self.pieces < LARGE_PIECES:
            notices.append(
                tr("With so few pieces the probabilities are cautious: more may be true than they say.")
            )
        if self.outdated:
            notices.append(tr("The collection has changed since this search. Search again to take that in."))
        return notices + unread_notices(self.collection)

    def best(self, count: int = 200, *, statuses: Iterable[Status] = OPEN, start: int = 0) -> list[Join]:
        """The best pairs after the first `start`, each once. By default, only the undecided and deferred."""
        found = (
            (pairs, reader, one)
            for pairs, reader, read in self._best(start + count, set(statuses))
            for one in read
        )
        return [
            self._join(pairs[one.position], reader, one) for pairs, reader, one in islice(found, start, None)
        ]

    def narrowed(self, *, book: str = "", least_probability: float = 0.0, **limits: str) -> Self:
        """Only the pairs so probable, and with either piece of that book, on record with those traits."""
        rows, pairs = self._prepared.rows, self._pairs
        meant = rows.where("book", book_key(book)) if book else rows.current
        meant = meant & self._facts.having(limits)
        likely = probability_of(pairs["score"]) >= least_probability
        return replace(self, _pairs=pairs[likely & (meant[pairs["a"]] | meant[pairs["b"]])], _rest=None)

    def probabilities(self, count: int = 200, *, statuses: Iterable[Status] = OPEN) -> list[float]:
        """Those of the `best` pairs, quickly. Their sum is the number of true joins to expect among them."""
        blocks = self._best(count, set(statuses))
        scores = [pairs["score"][one.position] for pairs, _, read in blocks for one in read]
        return list(probability_of(np.array(scores, float)).tolist())

    def between(self, a: str, b: str) -> Join | None:
        """The best candidate for two fragments, whatever has been decided about them.

        A name with a side, such as `合集5549反`, means only the scans of that side.
        """
        rows, pairs = self._prepared.rows, self._pairs
        scans = [self.collection.scans_named(name) for name in (a, b)]
        has_a, has_b = (np.isin(rows.rows["scan"], [scan.key.encode() for scan in own]) for own in scans)
        forth, back = has_a[pairs["a"]] & has_b[pairs["b"]], has_b[pairs["a"]] & has_a[pairs["b"]]
        found = _turned(pairs[forth | back], back[forth | back])
        reader = Reader(
            self.collection, self._prepared, np.concatenate([np.flatnonzero(has_a | has_b), found["third"]])
        )
        if not any(reader.read(found)):
            found = self._as_deferred(reader, has_a, has_b)
        return next((self._join(found[one.position], reader, one) for one in reader.read(found)), None)

    def lists(self) -> Iterator[Join]:
        """For each searched fragment, its best `top` partners that are not rejected or accepted."""
        for pairs, reader, read in self._listed():
            yield from (self._join(pairs[one.position], reader, one) for one in read)

    def _reader(self, pairs: np.ndarray) -> Reader:
        return Reader(self.collection, self._prepared, np.unique([pairs["a"], pairs["b"], pairs["third"]]))

    def _best(self, count: int, statuses: set[Status]) -> Iterator[_Block]:
        passes, start, size = sieve(self.collection, self._prepared, statuses), 0, count + 16
        seen: set[object] = set()
        while count > 0 and start < len(self._pairs):
            looked_at = self._pairs[start : start + 50 * size]
            places = np.flatnonzero(passes(looked_at))[:size]
            start += places[-1] + 1 if len(places) == size else len(looked_at)
            pairs = _turned(looked_at[places], ~self._wanted[looked_at["a"][places]])
            reader, size = self._reader(pairs), min(2 * size, 4096)
            read: list[PairStatus] = []
            for one in reader.read(pairs):
                pair = one.groups or frozenset(frozenset([scan.fragment]) for scan in (one.a, one.b))
                if one.status in statuses and pair not in seen and len(read) < count:
                    seen.add(pair)
                    read.append(one)
            count -= len(read)
            yield pairs, reader, read

    def _listed(self) -> Iterator[_Block]:
        """The `lists`, for a few thousand bones at a time."""
        bones = self._prepared.rows.bones(confirmed_duplicates(self.collection))
        listed = np.unique(bones[self._wanted])
        for start in range(0, len(listed), BONES_LISTED_AT_ONCE):
            own = np.isin(bones, listed[start : start + BONES_LISTED_AT_ONCE]) & self._wanted
            parts = [self._pairs[own[self._pairs["a"]]], turned_round(self._pairs[own[self._pairs["b"]]])]
            pairs = np.concatenate(parts)
            if self._rest:
                rest = self._rest(np.flatnonzero(own).tolist())
                ranked, weak = (
                    (bones[one["a"]].astype(np.int64) << 32) + bones[one["b"]] for one in (pairs, rest)
                )
                pairs = np.concatenate([pairs, rest[~np.isin(weak, ranked)]])
            pairs = pairs[np.lexsort((-pairs["score"], bones[pairs["a"]]))]
            reader, read, ends = self._reader(pairs), [], bones[np.stack([pairs["a"], pairs["b"]])].tolist()
            partners: dict[int, set[int]] = {}
            for one in reader.read(pairs):
                seen, partner = partners.setdefault(ends[0][one.position], set()), ends[1][one.position]
                if (
                    one.status not in ("accepted", "rejected")
                    and partner not in seen
                    and len(seen) < self.top
                ):
                    seen.add(partner)
                    read.append(one)
            yield pairs, reader, read

    def _as_deferred(self, reader: Reader, has_a: np.ndarray, has_b: np.ndarray) -> np.ndarray:
        """The `PAIR` in the pose in which it was put aside, if it was, though no search proposes it now."""
        rows, posed = self._prepared.rows, []
        for one in reader.record.verdicts:
            if one.status == "deferred" and (link := reader.link(one)):
                a, b = rows.row_of(*link.a), rows.row_of(*link.b)
                if a is not None and b is not None and (has_a[a] & has_b[b] or has_a[b] & has_b[a]):
                    posed.append((a, b, link.b_to_a) if has_a[a] else (b, a, link.b_to_a.inverse()))
        if not posed:
            return np.empty(0, PAIR)
        ranker = Ranker(self.collection, self._prepared, JoinOptions(), self._wanted)
        return ranker.score_alone(ranker.examine(posed_candidates(posed)), self._scales)

    def _join(self, pair: np.void, reader: Reader, reading: PairStatus) -> Join:
        a, b, pose, library = reading.a, reading.b, seam_pose(pair), self._prepared.library
        if pair["points_a"]:
            seam_mm = np.array(stretch(library.ring_mm(pair["a"]), pair["at_a"], pair["points_a"]), float)
        else:
            seam_mm = pose.apply(stretch(library.ring_mm(pair["b"]), pair["at_b"], pair["points_b"])[::-1])
        evidence = dict(
            zip(
                (*SEAM_EVIDENCE, *PAIR_EVIDENCE),
                (*pair["evidence"].tolist(), *pair["facts"].tolist()),
                strict=True,
            )
        )
        evidence |= {"rivals": float(pair["rivals"]), "third piece": float(pair["loops"])}
        measures = {name: pair[name] for name in SHOWN}
        if self.by_paper:
            evidence |= paper_evidence(pair)
            measures |= paper_measures(pair)
        evidence["rarity"] = float(pair["rarity"])
        evidence["calibration"] = float(pair["score"]) - sum(evidence.values())
        third = reader.scans.get(int(pair["third"])) if pair["loops"] > 0.5 else None
        return Join(
            a,
            b,
            pose,
            score=float(pair["score"]),
            chance=chance_of(float(pair["surprise"])),
            status=reading.status,
            evidence=evidence,
            beaten=dict(zip(SEAM_EVIDENCE, (pair["beaten"] / 100).tolist(), strict=True)),
            measures={name: float(value) for name, value in measures.items()},
            seam_mm=seam_mm,
            companions=reading.companions,
            third=third.fragment if third else "",
            details=self._facts.details(pair, evidence),
        )


def _turned(pairs: np.ndarray, which: np.ndarray) -> np.ndarray:
    """A copy of the pairs, with a and b exchanged in some."""
    return np.where(which, turned_round(pairs), pairs)
