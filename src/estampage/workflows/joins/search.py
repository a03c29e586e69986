"""Searching a collection for joins."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from estampage.collection import Collection, Scan
from estampage.collection.requests import requests
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.joins.search import SearchSettings
from estampage.messages import enumeration, tr
from estampage.names import book_key
from estampage.progress import Progress, silent
from estampage.properties.limits import wanted_values
from estampage.workflows.joins.groundwork import read_and_check_duplicates
from estampage.workflows.joins.join import TextSuggestion
from estampage.workflows.joins.lists import search_row
from estampage.workflows.joins.options import JoinRequest, Method, join_options
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.joins.results import JoinResults
from estampage.workflows.joins.scopes import Scope, chosen_edge, require_pieces, scope_of
from estampage.workflows.joins.searcher import Searcher
from estampage.workflows.pairs.results import OPEN
from estampage.workflows.scans.browsing import book_sizes
from estampage.workflows.scans.working_sets import set_named

SUGGESTIONS = 10


def find_joins(
    collection: Collection,
    *,
    fragment: str = "",
    book: str = "",
    working_set: str = "",
    method: Method = "learned",
    any_rotation: bool = False,
    equal_pixel: bool = False,
    eem_limit_mm: float | None = None,
    eem_samples: int | None = None,
    eem_step_mm: float | None = None,
    isn: Path | str | None = None,
    top: int = 50,
    loops: bool = True,
    pictures_only: bool = False,
    scheduler: str = "",
    progress: Progress = silent,
    **limits: str,
) -> JoinResults:
    """Search one fragment, one book or everything against the whole collection.

    First the signs are read and duplicates looked for, where that is still undone, unless `pictures_only`.
    With `working_set`, partners are sought only in that set; without a fragment, both pieces are of it.
    `limits` such as `period="1"` leave out the fragments that are on record as something else.
    `loops` is the evidence of three pieces that agree. `scheduler` is the address of a Dask cluster.
    `equal_pixel`, `eem_limit_mm` (1.2 unless given), `eem_samples` (12), `eem_step_mm` (so that they span
    the edge) and the ONNX file `isn` belong to the method `eem`.
    Photographs are searched at any turn, whatever `any_rotation` says.
    Raises `EstampageError` if the options make no sense, or if nothing answers to the fragment or book.
    """
    if fragment and book:
        raise EstampageError(tr("Search either one fragment or one book, not both."))
    options = join_options(
        method, any_rotation, equal_pixel, eem_limit_mm, isn, loops, eem_samples, eem_step_mm
    )
    if book and not (book_key(book) and book_key(book) in book_sizes(collection)):
        raise EstampageError(tr("No fragment belongs to the book {book}.", book=book))
    limits = _checked(limits)
    scans = [scan.key for scan in collection.scans_named(fragment)] if fragment else []
    working_set = working_set and set_named(collection, working_set)
    request = JoinRequest(options, book_key(book), scans, [], limits, top, pictures_only, working_set)
    results = run_request(collection, request, progress, scheduler)
    request.record(collection)
    return results


def find_edge_partners(
    collection: Collection,
    scan: Scan | str,
    line_px: Sequence[Sequence[float]],
    *,
    working_set: str = "",
    method: Method = "learned",
    any_rotation: bool = False,
    equal_pixel: bool = False,
    eem_limit_mm: float | None = None,
    eem_samples: int | None = None,
    eem_step_mm: float | None = None,
    isn: Path | str | None = None,
    top: int = 50,
    loops: bool = True,
    pictures_only: bool = False,
    progress: Progress = silent,
    **limits: str,
) -> JoinResults:
    """Search one stretch of the edge of a scan, given itself or by a name such as `合集5549正`.

    `line_px` are (x, y) in the original: the stretch's two ends, clockwise, or more points along it.
    `working_set` and `limits`, such as `script_group="賓組"`, restrict the partners as in `find_joins`.
    Raises `EstampageError` if the name fits several scans, or the line marks too little free edge.
    """
    options = join_options(
        method, any_rotation, equal_pixel, eem_limit_mm, isn, loops, eem_samples, eem_step_mm
    )
    if len(line_px) < 2 or any(len(point) != 2 for point in line_px) or not np.isfinite(line_px).all():
        raise EstampageError(tr("An edge needs at least two points, each an x and a y."))
    line, limits = np.array(line_px, float).tolist(), _checked(limits)
    request = JoinRequest(
        options,
        scans=[one_scan(collection, scan).key],
        line_px=line,
        limits=limits,
        top=top,
        pictures_only=pictures_only,
        working_set=working_set and set_named(collection, working_set),
    )
    results = run_request(collection, request, progress)
    request.record(collection)
    return results


def one_scan(collection: Collection, scan: Scan | str) -> Scan:
    """Look up a scan, given itself or by a name. Raises `EstampageError` if the name fits several."""
    scans = collection.scans_named(scan) if isinstance(scan, str) else [collection.scan(scan.key)]
    if len(scans) > 1:
        values = {"name": scan, "choices": enumeration(f"{one.label} ({one.key})" for one in scans)}
        raise EstampageError(
            tr("{name} has several scans. Name one by its side or key: {choices}.", **values)
        )
    return scans[0]


def _checked(limits: dict[str, str]) -> dict[str, str]:
    """Drop the empty limits. Raises `EstampageError` if one names no property."""
    wanted_values(limits)
    return {name: text for name, text in limits.items() if text}


def warm_up(collection: Collection, progress: Progress = silent) -> None:
    """Encode the collection's edges and load the compiled search, so that the first real one is quick."""
    if len((prepared := prepare(collection, progress=progress)).rows):
        progress(tr("Searching"), 0, 1)
        search_row(prepared, 0, JoinRequest().options)


# Every core has a worker and the matrices are small, so more threads would only wait for each other.
@threadpool_limits.wrap(limits=1, user_api="blas")
def run_request(
    collection: Collection, request: JoinRequest, progress: Progress = silent, scheduler: str = ""
) -> JoinResults:
    """Do whatever a request still needs, store what it shows, and return that."""
    if request.options.weighs_context and not request.pictures_only:
        read_and_check_duplicates(collection, scheduler=scheduler, progress=progress)
    prepared = prepare(collection, progress=progress)
    require_pieces(collection, prepared, request)
    searcher = Searcher(collection, prepared, request.options, progress, scheduler)
    scope, top = scope_of(collection, prepared, request), max(request.top, SearchSettings.top)
    if request.line_px:
        edge = chosen_edge(collection, prepared, request)
        ranking = searcher.rank_edge(*edge, top, scope.allowed)
    else:
        ranking = searcher.rank_part(scope.wanted) if request.scope else searcher.rank_all()
    if request.scope:
        ranking = replace(ranking, pairs=ranking.pairs[scope.holds(ranking.pairs)])
    if request.scans and not request.line_px:
        ranking = searcher.with_weak_candidates(ranking, scope, top)
    elif request.working_set and not request.scans:
        ranking = searcher.with_pairs_within(ranking, scope, top)
    searcher.store.keep_only([one["scope"] for one in requests(collection, "joins")])
    if request.scope:
        searcher.store.put(request.scope, ranking, searcher.origin)
    wanted = scope.wanted.copy()
    wanted[ranking.pairs["a"][np.isin(ranking.pairs["group"], scope.groups)]] = True
    return JoinResults(
        collection,
        prepared,
        ranking.pairs,
        wanted,
        top=request.top,
        searched=int(np.sum(scope.wanted & ~prepared.rows.is_hole))
        if request.scans
        else searcher.lists.searched,
        suggestions=_suggestions(searcher, scope) if request.scans and not request.line_px else (),
        estimated=ranking.estimated,
        by_paper=bool(request.options.paper),
        _weak_pairs=None
        if request.scans or request.working_set
        else searcher.weak_pairs_reader(ranking, scope, top),
    )


def _suggestions(searcher: Searcher, scope: Scope) -> tuple[TextSuggestion, ...]:
    """List the undecided partners that a fragment's text alone suggests, best first."""
    collection, ranker, rows = searcher.collection, searcher.ranker, searcher.prepared.rows
    wanted = np.flatnonzero(scope.wanted).tolist()
    found = sorted(
        (-log_odds, rows.scan_key(row), rows.scan_key(other))
        for row, partners in zip(wanted, ranker.facts.text_partners(wanted, 2 * SUGGESTIONS), strict=True)
        for other, log_odds in partners.items()
        if scope.allowed[other] and ranker.may_join(np.array(row), np.array(other))
    )
    scans = collection.scans_by_key({key for _, *keys in found for key in keys})
    record = JoinRecord(collection, {scans[own].fragment_key for _, own, _ in found})
    best: dict[str, TextSuggestion] = {}
    for against, own, other in found:
        if record.status(scans[own].fragment, scans[other].fragment) in OPEN:
            best.setdefault(scans[other].fragment, TextSuggestion(scans[other], -against))
    return tuple(best.values())[:SUGGESTIONS]
