"""Searching a collection for joins."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.joins.pieces import near_lines
from estampage.joins.search import SearchSettings, search_piece
from estampage.names import book_key
from estampage.progress import Progress, silent
from estampage.workflows.joins.lists import Lists, rows_within
from estampage.workflows.joins.preparing import Prepared, prepare
from estampage.workflows.joins.ranking import load_ranking, rank_lists, store_ranking
from estampage.workflows.joins.results import JoinResults
from estampage.workflows.joins.verdicts import JoinRecord

MAX_TOP = 1000
SHORTEST_EDGE_MM = 8


def find_joins(
    collection: Collection,
    *,
    fragment: str = "",
    book: str = "",
    method: Literal["learned", "eem"] = "learned",
    any_rotation: bool = False,
    equal_pixel: bool = False,
    top: int = 50,
    material: str = "",
    period: str = "",
    findspot: str = "",
    loops: bool = True,
    scheduler: str = "",
    progress: Progress = silent,
) -> JoinResults:
    """Search one fragment, one book or everything against the whole collection, and store the result.

    `material`, `period` and `findspot` leave out the fragments that are on record as something else.
    `loops` is the evidence of three pieces that agree. `scheduler` is the address of a Dask cluster.
    """
    if fragment and book:
        raise EstampageError("Search either one fragment or one book, not both.")
    settings = _settings(method, any_rotation, equal_pixel, top)
    fragment = fragment and collection.fragment(fragment).id
    limits = {
        name: text
        for name, text in (("material", material), ("period", period), ("findspot", findspot))
        if text
    }
    prepared = prepare(collection, progress=progress)
    within = rows_within(prepared.roster, limits)
    wanted = _wanted(collection, prepared, fragment, book) & (True if fragment else within)

    lists = Lists(collection, prepared, settings, limits)
    if fragment:
        searched = np.flatnonzero(wanted).tolist()
        lists.search(searched, scheduler, progress)
        # Its partners' own lists show their rivals.
        lists.load({row for own in lists.found.values() for row in own["b"].tolist()})
    else:
        lists.load(np.flatnonzero(within).tolist())
        searched = lists.outdated(wanted, within)
        lists.search(searched, scheduler, progress)

    progress("Ranking", 0, 1)
    ranking = rank_lists(
        collection, prepared, lists.found, wanted, within | wanted, settings, loops=loops, whole=not fragment
    )
    store_ranking(collection, prepared, ranking, wanted)
    progress("Ranking", 1, 1)
    return JoinResults(collection, prepared, ranking, wanted, top=top, searched=len(searched))


def find_edge_partners(
    collection: Collection,
    scan: Scan,
    line_px: Sequence[Sequence[float]],
    *,
    method: Literal["learned", "eem"] = "learned",
    any_rotation: bool = False,
    equal_pixel: bool = False,
    top: int = 50,
    progress: Progress = silent,
) -> JoinResults:
    """Search one stretch of a scan's edge, and store the result.

    `line_px` are (x, y) in the original: the stretch's two ends, clockwise, or more points along it.
    """
    settings = _settings(method, any_rotation, equal_pixel, top)
    if len(line_px) < 2 or any(len(point) != 2 for point in line_px) or not np.isfinite(line_px).all():
        raise EstampageError("An edge needs at least two points, each an x and a y.")
    prepared = prepare(collection, progress=progress)
    roster, library = prepared.roster, prepared.finder.library
    line_mm = np.array(line_px, float) * scan.mm_per_px
    stretches = [
        (row, _chosen(library.ring_mm(row), pose.apply(line_mm)))
        for row in np.flatnonzero(roster.rows_where("fragment", scan.fragment)).tolist()
        for member, pose in roster.members_of(row)
        if roster.rows["scan"][member].decode() == scan.key
    ]
    row, chosen = max(stretches, key=lambda stretch: stretch[1].sum(), default=(0, np.zeros(0, bool)))
    if chosen.sum() < SHORTEST_EDGE_MM:
        raise EstampageError(f"Choose at least {SHORTEST_EDGE_MM} mm along a free edge of {scan.label}.")
    found = {
        row: search_piece(
            prepared.finder, row, roster.partners_of(row), settings, prepared.models, chosen=chosen
        )
    }
    wanted = np.arange(len(library)) == row
    ranking = rank_lists(
        collection, prepared, found, wanted, roster.current, settings, loops=False, whole=False
    )
    store_ranking(collection, prepared, ranking, np.zeros_like(wanted))
    return JoinResults(collection, prepared, ranking, wanted, top=top, searched=1)


def stored_joins(collection: Collection) -> JoinResults | None:
    """The best candidates of the searches so far, if there were any."""
    if (stored := load_ranking(collection)) is None:
        return None
    prepared, ranking = stored
    return JoinResults(
        collection, prepared, ranking, np.ones(len(prepared.roster.rows), bool), top=50, searched=0
    )


def _settings(
    method: Literal["learned", "eem"], any_rotation: bool, equal_pixel: bool, top: int
) -> SearchSettings:
    if method not in ("learned", "eem"):
        raise EstampageError(f"There is no method {method}: choose learned or eem.")
    if equal_pixel and method != "eem":
        raise EstampageError("The equal-pixel variant belongs to the method eem.")
    if not 1 <= top <= MAX_TOP:
        raise EstampageError(f"The number of partners must be from 1 to {MAX_TOP}.")
    # A short list is cut from the usual one, so that its scores are the same.
    return SearchSettings(method, any_rotation, equal_pixel, max(top, SearchSettings.top))


def _wanted(collection: Collection, prepared: Prepared, fragment: str, book: str) -> np.ndarray:
    roster = prepared.roster
    if fragment:
        wanted, missing = roster.rows_where("fragment", fragment), f"{fragment} has no outline."
    elif book:
        wanted, missing = (
            roster.rows_where("book", book_key(book)),
            f"No fragment belongs to the book {book}.",
        )
    else:
        wanted, missing = roster.current, "The collection has no fragments. `estampage add` adds some."
    if not wanted.any():
        raise EstampageError(missing)
    # A fragment's joins are its duplicates' too.
    bones = roster.shared_numbers(JoinRecord(collection).bones)[roster.rows["fragment"]]
    return np.isin(bones, bones[wanted]) & roster.current


def _chosen(ring_mm: np.ndarray, line_mm: np.ndarray) -> np.ndarray:
    """The points of a ring that a user's line means."""
    if len(line_mm) > 2:
        return near_lines(ring_mm, [line_mm], reach_mm=2.5)
    distances = np.linalg.norm(ring_mm[:, None] - line_mm, axis=2)
    first, last = distances.argmin(axis=0)
    on_edge = distances.min(axis=0).max() < 8
    return np.asarray(
        on_edge & ((np.arange(len(ring_mm)) - first) % len(ring_mm) <= (last - first) % len(ring_mm))
    )
