"""Keeping the collection's one ranking up to date. Every search shows a part of it.

Where ranking everything would take too long for the search of one book or fragment, its pieces and their
likely partners are ranked by themselves, with the calibration of the whole.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from estampage.cache import short_hash
from estampage.collection import Collection
from estampage.joins.ranking.calibration import ALL_MIRRORED_PIECES, mirrored_count
from estampage.joins.ranking.curves import probability
from estampage.joins.ranking.pairs import PAIR, PairIndex, as_pairs, best_first, not_among
from estampage.joins.ranking.pool import MEDIA
from estampage.joins.search import CANDIDATE, turned_round
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.workflows.joins.contacts import with_contacts
from estampage.workflows.joins.groups import groups_stamp, search_groups
from estampage.workflows.joins.hints import TextHints
from estampage.workflows.joins.lists import EXACT_PIECES, CandidateLists, search_row
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.ranking import Ranker
from estampage.workflows.joins.scopes import Scope
from estampage.workflows.joins.stored import (
    ALL_GROUPS,
    ALL_PIECES,
    SAMPLE,
    Origin,
    Ranking,
    RankingStore,
    layer,
)

SAMPLE_PIECES = 4000
"""Up to so many upright pieces, any search ranks them all. Of more, so many stand for the whole."""
QUICK_SEARCHES = 300
"""So many pieces and mirror images take a few seconds."""
CALIBRATION_LASTS = 0.1
"""The share of the fragments that may change before a search of a part measures the calibration again."""
NEIGHBOUR_PROBABILITIES = (0.002, 0.02, 0.2)
"""How likely a partner must be to be searched too; then a partner's partner, and so on."""


class Searcher:
    """Searches and ranks one state of a collection in one way. What is stored is not done again."""

    def __init__(
        self,
        collection: Collection,
        prepared: Prepared,
        options: JoinOptions,
        progress: Progress = silent,
        scheduler: str = "",
    ) -> None:
        self.collection, self.prepared, self.options, self._progress = collection, prepared, options, progress
        clock, self._all = collection.clock, np.ones(len(prepared.rows), bool)
        self.ranker = Ranker(collection, prepared, options)
        self.store = RankingStore(collection, prepared, options)
        self._hints = TextHints(collection, prepared, self.ranker.facts) if options.weighs_context else None
        self._scheduler = scheduler
        stamp = short_hash(self.ranker.stamp, prepared.revision, groups_stamp(collection))
        self.origin = Origin(stamp, clock, prepared.revision)
        """Of all that is ranked here. The ranking of single pieces outlasts verdicts, and has its own."""

    @cached_property
    def lists(self) -> CandidateLists:
        """The candidates that are ranked. Reading the queue of a large collection never opens them."""
        return CandidateLists(
            self.collection, self.prepared, self.options, self._hints, self._progress, self._scheduler
        )

    def hints(self, row: int) -> list[int]:
        """List the rows whose texts earn them a close look from this one, however their edges fit."""
        return self._hints.of_row(row) if self._hints else []

    def is_quick(self) -> bool:
        """Tell whether `rank_all` would take only a few seconds."""
        if len(self._all) > EXACT_PIECES:
            return False
        rows, mirrored = np.flatnonzero(self._all), self._rows_to_mirror(self._all).tolist()
        return self.is_ranked() or self.lists.cost(rows, mirrored) <= QUICK_SEARCHES

    def is_ranked(self) -> bool:
        """Tell whether the stored ranking of all pieces and groups is up to date."""
        stamps = [origin.stamp for origin in self.store.origins([ALL_GROUPS, ALL_PIECES]).values()]
        return stamps == [self.origin.stamp, self.ranker.stamp]

    def rank_all(self) -> Ranking:
        """Rank every piece, and every accepted group as one piece."""
        if stored := self._stored_whole():
            return stored
        if (singles := self.store.get(ALL_PIECES, self.ranker.stamp)) is None:
            singles = with_contacts(self.collection, self.prepared, self._rank_with_decoys(self._all))
            self.store.put(ALL_PIECES, singles, self.origin._replace(stamp=self.ranker.stamp))
            self.lists.drop_departed()
        groups = with_contacts(self.collection, self.prepared, self._rank_groups(self._all, singles))
        self.store.put(ALL_GROUPS, groups, self.origin)
        return self._stored_whole() or layer([groups, singles])

    def rank_part(self, wanted: np.ndarray) -> Ranking:
        """Return a ranking that holds the pairs of the `wanted` rows and their groups, and perhaps others."""
        if stored := self._stored_whole():
            return stored
        if 3 * wanted.sum() >= len(wanted) or (self._sample().all() and not self.options.is_slow):
            return self.rank_all()
        if (singles := self.store.get(ALL_PIECES, self.ranker.stamp)) is None:
            # Without a sample, a search has only its own decoys.
            like = self._stored_calibration() or (None if self.options.is_slow else self._rank_sample())
            singles = self._rank_neighbourhood(wanted, like) if like else self._rank_with_decoys(wanted)
        return layer([self._rank_groups(wanted, singles), singles])

    def rank_edge(self, row: int, chosen: np.ndarray, top: int, allowed: np.ndarray) -> Ranking:
        """Rank the candidates for some points of a ring. One that is ranked already keeps its score.

        The `allowed` rows are then searched by themselves. What only that finds has no say in other scores.
        """
        wanted, options = np.arange(len(self._all)) == row, self.options

        def search(mirror: bool, among: np.ndarray | bool = True) -> np.ndarray:
            hints = self.hints(row)
            found = search_row(
                self.prepared, row, options, allowed=among, top=top, mirror=mirror, chosen=chosen, hints=hints
            )
            return as_pairs(self.ranker.leading(found, []))

        known = self._stored_calibration()
        if not (options.any_rotation or options.is_slow) and (
            self.is_quick() or not (known and len(known.pairs))
        ):
            known = self.rank_part(wanted)
        if known is None:
            pairs = np.concatenate([search(False), search(True)])
            ranking = self.ranker.rank(pairs, wanted, mirrored=np.array([row]), loops=False)
        else:
            ranking = self.ranker.rank(search(False), wanted, like=known, loops=False)
        if not allowed.all():
            ranking = self._with_more(
                ranking, self.ranker.score_alone(search(False, allowed), ranking.calibration)
            )
        if known is None:
            return ranking
        own = known.pairs[
            ((known.pairs["a"] == row) | (known.pairs["b"] == row)) & (known.pairs["group"] == 0)
        ]
        own = np.where(own["a"] == row, own, turned_round(own))
        places = PairIndex(own).find(ranking.pairs, self.prepared.library)
        return replace(
            ranking, pairs=best_first(np.concatenate([own[places[places >= 0]], ranking.pairs[places < 0]]))
        )

    def with_weak_candidates(self, ranking: Ranking, scope: Scope, top: int) -> Ranking:
        """Add to a fragment's ranked pairs the further partners that its texts, limits or long list bring."""
        rows = np.flatnonzero(scope.wanted)
        if top == self.lists.top and scope.allowed.all():
            self.lists.update(rows, exact=True)
            found = self.lists.read(rows)
        else:
            search = partial(search_row, self.prepared, options=self.options, allowed=scope.allowed, top=top)
            found = (search(row, hints=self.hints(row)) for row in rows.tolist())
        weak = not_among(np.concatenate(list(found)), ranking.pairs, self.ranker.bones)
        return self._with_more(ranking, self.ranker.score_alone(weak, ranking.calibration))

    def with_pairs_within(self, ranking: Ranking, scope: Scope, top: int) -> Ranking:
        """Add to a working set's ranked pairs those that its pieces find when they meet only each other."""
        read = self.weak_pairs_reader(ranking, scope, top)
        return self._with_more(ranking, read(np.flatnonzero(scope.wanted))) if read else ranking

    def _with_more(self, ranking: Ranking, scored: np.ndarray) -> Ranking:
        """Add the scored `PAIR`s of bones that a ranking does not pair yet."""
        more = not_among(scored, ranking.pairs, self.ranker.bones)
        return replace(ranking, pairs=best_first(np.concatenate([ranking.pairs, more])))

    def weak_pairs_reader(
        self, ranking: Ranking, scope: Scope, top: int
    ) -> Callable[[np.ndarray], np.ndarray] | None:
        """Return a function from rows to the `PAIR`s that fill up their lists; None if the ranked ones do."""
        lists = self.lists
        if top > lists.top or not scope.allowed.all():
            lists = replace(lists, top=top, allowed=scope.allowed)
            lists.update(np.flatnonzero(scope.wanted))
        elif not ranking.floors:
            return None
        score = partial(self.ranker.score_alone, calibration=ranking.calibration)
        return lambda rows: np.concatenate([np.empty(0, PAIR), *map(score, lists.read(rows))])

    def _stored_whole(self) -> Ranking | None:
        return self.store.layered([ALL_GROUPS, ALL_PIECES]) if self.is_ranked() else None

    def _stored_calibration(self) -> Ranking | None:
        """Return the stored ranking of all, or else of the sample, if little has changed since."""
        for name, origin in self.store.origins([ALL_PIECES, SAMPLE]).items():
            if len(self.collection.changed_since(origin.clock)) <= CALIBRATION_LASTS * len(self._all):
                return self.store.layered([name])
        return None

    def _rank_sample(self) -> Ranking:
        """Rank the sample for its calibration, and store that without the pairs."""
        ranking = self._rank_with_decoys(self._sample())
        self.store.put(
            SAMPLE, ranking := replace(ranking, pairs=ranking.pairs[:0], estimated=True), self.origin
        )
        return ranking

    def _rank_with_decoys(self, searched: np.ndarray) -> Ranking:
        """Rank some rows' candidates, and calibrate them by the mirror images of some of those rows."""
        ranker, rows, mirrored = self.ranker, np.flatnonzero(searched), self._rows_to_mirror(searched)
        self.lists.update(rows, mirrored.tolist())
        self._progress(tr("Ranking"), 0, 1)
        decoys = self._leading(self.lists.read(mirrored, mirror=True), [])
        are_enough = len(mirrored) >= min(ALL_MIRRORED_PIECES, len(searched))
        floors = ranker.floors(decoys, len(mirrored)) if are_enough else []
        pairs = ranker.merge(self._leading(self.lists.read(rows), floors), searched)
        pairs = np.concatenate([pairs, as_pairs(ranker.leading(decoys, floors))])
        ranking = ranker.rank(pairs, searched, mirrored=mirrored)
        self._progress(tr("Ranking"), 1, 1)
        return replace(ranking, floors=floors)

    def _rank_neighbourhood(self, wanted: np.ndarray, like: Ranking) -> Ranking:
        """Rank the wanted rows among their likely partners, whose own lists bring the rivals and the loops.

        What other pieces claim of these is taken from the pairs of `like`, which may be out of date.
        """
        ranker, searched, new, lists = self.ranker, wanted.copy(), np.flatnonzero(wanted), list[np.ndarray]()
        for least in (*NEIGHBOUR_PROBABILITIES, np.inf):
            self.lists.update(new, exact=not lists)
            lists.append(self._leading(self.lists.read(new), like.floors))
            stored = like.pairs[searched[like.pairs["a"]] | searched[like.pairs["b"]]]
            pairs = np.concatenate([ranker.score_alone(lists[-1], like.calibration), stored])
            likely = pairs[probability(pairs["score"]) >= least]
            new = np.setdiff1d([likely["a"], likely["b"]], np.flatnonzero(searched))
            searched[new] = True
        stored = stored[(searched[stored["a"]] != searched[stored["b"]]) & (stored["directions"] > 0)]
        pairs = not_among(ranker.merge(np.concatenate(lists), searched), stored)
        return ranker.rank(np.concatenate([pairs, ranker.leading(stored, [])]), searched, like=like)

    def _rank_groups(self, wanted: np.ndarray, singles: Ranking) -> Ranking:
        pairs = search_groups(self.collection, self.ranker, wanted, singles, self._progress)
        return replace(singles, pairs=best_first(pairs))

    def _leading(self, lists: Iterable[np.ndarray], floors: list[float]) -> np.ndarray:
        return np.concatenate([np.empty(0, CANDIDATE), *(self.ranker.leading(one, floors) for one in lists)])

    def _sample(self) -> np.ndarray:
        """Mark the first rows of each medium. Rows go by their scans' hashes, so that is a fair draw."""
        sample = np.zeros_like(self._all)
        for medium in range(len(MEDIA)):
            rows = np.flatnonzero(self.prepared.rows.medium == medium)
            sample[rows[np.cumsum(self.lists.costs[rows]) <= SAMPLE_PIECES]] = True
        return sample

    def _rows_to_mirror(self, searched: np.ndarray) -> np.ndarray:
        """Choose the first searched rows of each medium. They stay much the same as the collection grows."""
        media = (self.prepared.rows.medium == medium for medium in range(len(MEDIA)))
        chosen = [np.flatnonzero(own & searched)[: mirrored_count(int(own.sum()))] for own in media]
        return np.sort(np.concatenate(chosen))
