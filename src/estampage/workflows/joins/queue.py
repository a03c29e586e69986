"""The queue: the candidates of the searches so far, as the collection now stands."""

from typing import NamedTuple

from estampage.collection import Collection
from estampage.messages import tr
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.lists import search_cost
from estampage.workflows.joins.preparing import QUICKLY_SEARCHED_PIECES, Prepared, as_last_prepared, prepare
from estampage.workflows.joins.results import JoinResults
from estampage.workflows.joins.stored import Rankings, Search, past_searches
from estampage.workflows.joins.wide import WideSearch

UNASKED_SEARCHES = 300
"""So many pieces and mirror images take a few seconds, which the queue spends without being asked."""


def stored_joins(collection: Collection) -> JoinResults | None:
    """The candidates of the searches so far, or None if there were none.

    A search of one fragment or edge counts only while there has been no wider one. If the collection has
    changed, a small one is searched again. A larger one leaves out the changed pieces, and is `outdated`.
    """
    if not (searches := past_searches(collection)):
        return None
    if any(not one.narrow for one in searches) and _count_scans(collection) <= QUICKLY_SEARCHED_PIECES:
        prepared = prepare(collection)
        for search in searches:
            if not (search.narrow or (search.options.paper and search.options.paper.isn)):
                _catch_up(collection, prepared, search)
        searches = past_searches(collection)
    return _results(collection, [one for one in searches if not one.narrow] or searches)


class Proposal(NamedTuple):
    """A stored candidate, a phrase for the search that found it, and whether the queue shows it."""

    join: Join
    source: str
    queued: bool


def proposals(collection: Collection, a: str, b: str) -> list[Proposal]:
    """List every stored candidate for two named fragments. Nothing is searched."""
    searches = past_searches(collection)
    queue = [one for one in searches if not one.narrow]
    asked = [
        (queue, tr("the queue")),
        *(([one], tr("a search of one piece or edge")) for one in searches if one.narrow),
    ]
    return [
        Proposal(join, source, own is queue)
        for own, source in asked
        if own and (results := _results(collection, own)) and (join := results.between(a, b))
    ]


def _count_scans(collection: Collection) -> int:
    """Only as far as it matters."""
    query = "SELECT count(*) FROM (SELECT 1 FROM scans WHERE NOT removed LIMIT ?)"
    return int(collection.database.query(query, [QUICKLY_SEARCHED_PIECES + 1])[0][0])


def _catch_up(collection: Collection, prepared: Prepared, search: Search) -> None:
    wide = WideSearch(collection, prepared, search.options)
    if search_cost(prepared, wide.unsearched, search.options) <= UNASKED_SEARCHES:
        wide.run(asked=False)


def _results(collection: Collection, searches: list[Search]) -> JoinResults | None:
    prepared = as_last_prepared(collection)
    if prepared is None or (ranking := Rankings(collection, prepared).merged(searches)) is None:
        return None
    return JoinResults(
        collection,
        prepared,
        ranking.pairs,
        ranking.scales,
        ranking.witnesses,
        prepared.rows.current,
        by_paper=all(one.options.is_paper for one in searches),
        outdated=any(one.revision != collection.revision for one in searches),
    )
