"""The queue of joins: what the searches so far have asked for, as the collection now stands."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from estampage.collection import Collection
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.joins.ranking.pairs import pair_codes
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.lists import EXACT_PIECES
from estampage.workflows.joins.options import JoinRequest, join_requests
from estampage.workflows.joins.preparing import as_last_prepared, prepare
from estampage.workflows.joins.results import JoinResults
from estampage.workflows.joins.scopes import scope_of
from estampage.workflows.joins.search import run_request
from estampage.workflows.joins.searcher import SAMPLE_PIECES, Searcher
from estampage.workflows.joins.stored import ALL_GROUPS, ALL_PIECES, Ranking, RankingStore, layer


class Proposal(NamedTuple):
    """A stored candidate, a phrase for the search that found it, and whether the queue shows it."""

    join: Join
    source: str
    queued: bool


def stored_joins(
    collection: Collection, *, wait: bool = True, progress: Progress = silent
) -> JoinResults | None:
    """Return the candidates of the searches so far, or None if there were none.

    A search of one fragment or edge counts only while there has been no wider one. If the collection has
    changed, a small one is searched again. A larger one leaves out the changed pieces, and is `outdated`.
    What the cache has lost is searched again; without `wait`, a large collection gives None instead.
    """
    asked = join_requests(collection)
    shown = [one for one in asked if not one.scans] or asked
    if shown and not shown[0].scans and _has_at_most(collection, EXACT_PIECES):
        prepared = prepare(collection, progress=progress)
        for request in reversed(shown):
            searcher = Searcher(collection, prepared, request.options)
            if not (request.options.is_slow or searcher.is_ranked()) and searcher.is_quick():
                _run_again(collection, request, progress)
    return _read_or_run_again(collection, shown, asked, wait, progress) if shown else None


def proposals(collection: Collection, a: str, b: str) -> list[Proposal]:
    """List every candidate that the searches so far have for two named fragments, the queue's first."""
    asked, queue = join_requests(collection), stored_joins(collection, wait=False)
    is_wide = any(not one.scans for one in asked)
    queued = queue.between(a, b) if queue and is_wide else None
    found = [Proposal(queued, tr("the queue"), True)] if queued else []
    ends = {collection.fragment(name).key for name in (a, b)}
    record = JoinRecord(collection, ends)
    ends |= {scan.fragment_key for one in record.verdicts + record.duplicates for scan in (one.a, one.b)}
    near = {scan.key: scan for scan in collection.scans_held_by(ends)}
    for request in asked:
        scan = next((near[key] for key in request.scans if key in near), None)
        results = scan and _read_or_run_again(collection, [request], asked, False, silent)
        if scan and results and (join := results.between(a, b)):
            by_edge = tr("the search of an edge of {scan}", scan=scan.label)
            source = by_edge if request.line_px else tr("the search of {id}", id=scan.fragment)
            found.append(Proposal(join, source, False))
    return found


def _has_at_most(collection: Collection, scans: int) -> bool:
    return not collection.database.query("SELECT 1 FROM scans WHERE NOT removed LIMIT 1 OFFSET ?", [scans])


def _run_again(collection: Collection, request: JoinRequest, progress: Progress) -> None:
    with suppress(EstampageError):  # Its fragment, its edge or its network may be gone.
        run_request(collection, request, progress)


def _read_or_run_again(
    collection: Collection,
    shown: Sequence[JoinRequest],
    asked: Sequence[JoinRequest],
    wait: bool,
    progress: Progress,
) -> JoinResults | None:
    """Read what some requests show, after running those again whose results are not in the cache."""
    results, missing = _read(collection, shown, asked)
    if missing and (wait or _has_at_most(collection, SAMPLE_PIECES)):
        for request in reversed(missing):
            _run_again(collection, request, progress)
        results, _ = _read(collection, shown, asked)
    return results


def _read(
    collection: Collection, shown: Sequence[JoinRequest], asked: Sequence[JoinRequest]
) -> tuple[JoinResults | None, list[JoinRequest]]:
    """Read what some requests show, the latest winning a pair, and list those that have nothing stored."""
    if (prepared := as_last_prepared(collection)) is None:
        return None, list(shown)
    rankings, missing, revisions, by_paper = list[Ranking](), [], set(), bool(shown[0].options.paper)
    # The paper's scores cannot stand in one list with the others.
    for request in (one for one in shown if bool(one.options.paper) == by_paper):
        store = RankingStore(collection, prepared, request.options)
        names = [request.scope] if request.scans else _layers(store, request, asked)
        names += [request.scope] * bool(request.working_set)
        origins = store.origins(names)
        own = [origins[name] for name in (request.scope, ALL_GROUPS) if name in origins]
        if not own or (ranking := store.layered(names)) is None:
            missing.append(request)
            continue
        if request.working_set and not request.scans:
            # The set may have been changed or renamed since. The queue keeps the pairs that were found.
            if (found := store.layered([request.scope])) is None:
                missing.append(request)
                continue
            codes = (pair_codes(one.pairs["a"], one.pairs["b"]) for one in (ranking, found))
            ranking = replace(ranking, pairs=ranking.pairs[np.isin(next(codes), next(codes))])
        elif request.scope and not request.scans:
            ranking = replace(
                ranking, pairs=ranking.pairs[scope_of(collection, prepared, request).holds(ranking.pairs)]
            )
        rankings.append(ranking)
        revisions.add(max(own, key=lambda origin: origin.clock).revision)
    if not rankings:
        return None, missing
    ranking, everyone = layer(rankings), np.ones(len(prepared.rows), bool)
    results = JoinResults(collection, prepared, ranking.pairs, everyone, estimated=ranking.estimated)
    return replace(results, outdated=revisions != {collection.revision}, by_paper=by_paper), missing


def _layers(store: RankingStore, request: JoinRequest, asked: Sequence[JoinRequest]) -> list[str]:
    """Name the parts that were ranked since all was, the latest first, and then the ranking of all."""
    scopes = [one.scope for one in asked if one.scope and one.options == request.options and not one.line_px]
    parts, whole = store.origins(scopes), store.origins([ALL_GROUPS]).get(ALL_GROUPS)
    newer = [
        name
        for name, one in parts.items()
        if not whole or (one.clock >= whole.clock and one.stamp != whole.stamp)
    ]
    return [*newer, ALL_GROUPS, ALL_PIECES]
