"""A search of everything, of a book or within limits, in stages that each skip what is stored."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from estampage.collection import Collection
from estampage.collection.cache import short_hash
from estampage.collection.verdicts import read_verdicts
from estampage.errors import EstampageError
from estampage.joins.search import CANDIDATE
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.grouped import search_groups
from estampage.workflows.joins.lists import Lists, rows_to_mirror
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.ranking import Ranker, Ranking
from estampage.workflows.joins.results import JoinResults
from estampage.workflows.joins.stored import Rankings, Search

MOST_HINTED_PIECES = 5000
"""Comparing every text with every other takes too long beyond this."""


class WideSearch:
    """Of the collection as it now is."""

    def __init__(self, collection: Collection, prepared: Prepared, options: JoinOptions) -> None:
        self._collection, self._prepared = collection, prepared
        rows = prepared.rows
        wanted = CollectionFacts(collection, prepared).within(options.limits) & (
            rows.where("book", options.book) if options.book else True
        )
        self._ranker = ranker = Ranker(collection, prepared, options, wanted)
        self._accepted = [one for one in read_verdicts(collection) if one.status == "accepted"]
        joins = [(one.subject, one.b_to_a_px) for one in self._accepted]
        stamps = ranker.stamp, short_hash(ranker.stamp, joins)
        self._search = Search(options, prepared.revision, stamps)
        self._rankings = Rankings(collection, prepared)
        self._lists = Lists(
            collection,
            ranker.prepared,
            options,
            ranker.hints if len(rows) <= MOST_HINTED_PIECES else lambda _: [],
        )
        self._mirrored = rows_to_mirror(prepared, ranker.wanted)

    @cached_property
    def unsearched(self) -> list[int]:
        """The rows, and as `~row` the mirror images, that `run` must search."""
        return [] if self._stored else self._lists.outdated(self._ranker.wanted, self._mirrored)

    def run(self, *, asked: bool = True, scheduler: str = "", progress: Progress = silent) -> None:
        """Search, rank and store. See `Rankings.note` for `asked`."""
        ranker, entries, (singles, groups) = self._ranker, self._rankings.entries, self._search.keys
        unsearched = self.unsearched
        if (ranking := self._stored) is None:
            self._lists.search(unsearched, scheduler, progress)
            progress(tr("Ranking"), 0, 1)
            decoys = np.concatenate([np.empty(0, CANDIDATE), *self._lists.read((~self._mirrored).tolist())])
            ranking = ranker.rank(
                self._lists.read(np.flatnonzero(ranker.wanted).tolist()), decoys, self._mirrored
            )
            entries.put({singles: ranking})
            progress(tr("Ranking"), 1, 1)
        if entries.get(groups) is None:
            pairs = search_groups(self._collection, ranker, self._accepted, ranking, progress)
            entries.put({groups: Ranking.of(pairs, ranking.scales, self._prepared.rows)})
        self._rankings.note(self._search, asked=asked)

    def results(self, top: int) -> JoinResults:
        """After `run`."""
        ranker, ranking = self._ranker, self._rankings.merged([self._search])
        if ranking is None:
            raise EstampageError(tr("The collection changed during the search. Search again."))

        def rest(rows: Sequence[int]) -> np.ndarray:
            return np.concatenate(
                [ranker.score_alone(block, ranking.scales) for block in self._lists.read(rows)]
            )

        return JoinResults(
            self._collection,
            self._prepared,
            ranking.pairs,
            ranking.scales,
            ranking.witnesses,
            ranker.wanted,
            top=top,
            by_paper=ranker.options.is_paper,
            searched=sum(row >= 0 for row in self.unsearched),
            _rest=None if ranking.complete else rest,
        )

    @cached_property
    def _stored(self) -> Ranking | None:
        return self._rankings.entries.get(self._search.keys[0])
