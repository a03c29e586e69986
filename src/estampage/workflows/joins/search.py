"""Searching a collection for joins."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from secrets import token_hex
from typing import Literal

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.joins.groups import distances_mm
from estampage.joins.pieces import near_lines
from estampage.messages import enumeration, tr
from estampage.names import book_key
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.joins.candidates import OPEN
from estampage.workflows.joins.explaining import left_out_notice
from estampage.workflows.joins.grouped import accepted_groups, search_groups
from estampage.workflows.joins.join import TextSuggestion
from estampage.workflows.joins.lists import search_row
from estampage.workflows.joins.options import JoinOptions, method_options
from estampage.workflows.joins.preparing import Prepared, prepare
from estampage.workflows.joins.ranking import Ranker, Ranking
from estampage.workflows.joins.results import JoinResults
from estampage.workflows.joins.stored import Rankings, Search
from estampage.workflows.joins.wide import WideSearch

SUGGESTIONS = 10
SHORTEST_EDGE_MM = 8
TAKEN_EDGE_MM = 3.0
"""So near to an accepted neighbour, an edge is no longer free."""


def find_joins(
    collection: Collection,
    *,
    fragment: str = "",
    book: str = "",
    method: Literal["learned", "eem"] = "learned",
    any_rotation: bool = False,
    equal_pixel: bool = False,
    eem_limit_mm: float | None = None,
    isn: Path | str | None = None,
    top: int = 50,
    loops: bool = True,
    scheduler: str = "",
    progress: Progress = silent,
    **limits: str,
) -> JoinResults:
    """Search one fragment, one book or everything against the whole collection.

    `limits` such as `period="1"` leave out the fragments that are on record as something else.
    `loops` is the evidence of three pieces that agree. `scheduler` is the address of a Dask cluster.
    `equal_pixel`, `eem_limit_mm` (1.2 unless given) and the ONNX file `isn` belong to the method `eem`.
    Photographs are searched at any turn, whatever `any_rotation` says.
    Raises `EstampageError` if the options make no sense, or if nothing answers to the fragment or book.
    """
    if fragment and book:
        raise EstampageError(tr("Search either one fragment or one book, not both."))
    options = replace(
        method_options(method, any_rotation, top, equal_pixel, eem_limit_mm, isn),
        book=book_key(book),
        limits={trait: text for trait, text in limits.items() if text},
        loops=loops,
    )
    scans = collection.scans_named(fragment) if fragment else ()
    prepared = prepare(collection, progress=progress)
    if fragment:
        return _search_narrowly(collection, prepared, options, _rows_of(prepared, scans), top)
    if not prepared.rows.current.any():
        raise EstampageError(tr("The collection has no pieces to search. Add some scans first."))
    if book and not (options.book and prepared.rows.where("book", options.book).any()):
        raise EstampageError(tr("No fragment belongs to the book {book}.", book=book))
    search = WideSearch(collection, prepared, options)
    search.run(scheduler=scheduler, progress=progress)
    return search.results(top)


def find_edge_partners(
    collection: Collection,
    scan: Scan | str,
    line_px: Sequence[Sequence[float]],
    *,
    method: Literal["learned", "eem"] = "learned",
    any_rotation: bool = False,
    equal_pixel: bool = False,
    eem_limit_mm: float | None = None,
    isn: Path | str | None = None,
    top: int = 50,
    progress: Progress = silent,
) -> JoinResults:
    """Search one stretch of the edge of a scan, given itself or by a name such as `合集5549正`.

    `line_px` are (x, y) in the original: the stretch's two ends, clockwise, or more points along it.
    Raises `EstampageError` if the name fits several scans, or the line marks too little free edge.
    """
    options = replace(method_options(method, any_rotation, top, equal_pixel, eem_limit_mm, isn), loops=False)
    if len(line_px) < 2 or any(len(point) != 2 for point in line_px) or not np.isfinite(line_px).all():
        raise EstampageError(tr("An edge needs at least two points, each an x and a y."))
    scan = _one_scan(collection, scan) if isinstance(scan, str) else collection.scan(scan.key)
    prepared = prepare(collection, progress=progress)
    line_mm = np.array(line_px, float) * scan.mm_per_px
    stretches = {
        row: _chosen(prepared.library.ring_mm(row), line_mm) & _free_edge(collection, prepared, scan, row)
        for row in np.flatnonzero(_rows_of(prepared, [scan])).tolist()
    }
    row = max(stretches, key=lambda row: stretches[row].sum())
    if stretches[row].sum() < SHORTEST_EDGE_MM:
        raise EstampageError(
            tr(
                "Choose at least {least} mm along a free edge of {scan}.",
                least=SHORTEST_EDGE_MM,
                scan=scan.label,
            )
        )
    return _search_narrowly(
        collection, prepared, options, np.arange(len(prepared.rows)) == row, top, stretches[row]
    )


def warm_up(collection: Collection, progress: Progress = silent) -> None:
    """Encode the collection's edges and load the compiled search, so that the first real one is quick."""
    prepared = prepare(collection, progress=progress)
    for row in np.flatnonzero(prepared.rows.current)[:1].tolist():
        progress(tr("Searching"), 0, 1)
        search_row(prepared, row, JoinOptions(), prepared.rows.current)


def _search_narrowly(
    collection: Collection,
    prepared: Prepared,
    options: JoinOptions,
    wanted: np.ndarray,
    top: int,
    chosen: np.ndarray | None = None,
) -> JoinResults:
    """Search a few rows, or the `chosen` points of one. Nothing that other searches found is used."""
    ranker = Ranker(collection, prepared, options, wanted)
    prepared = ranker.prepared
    if chosen is not None:
        ranker.wanted = wanted
    rows = np.flatnonzero(ranker.wanted)
    hints = {row: ranker.hints(row) for row in rows.tolist()}
    _ = prepared.finder

    def search(row: int) -> np.ndarray:
        return search_row(
            prepared, row, options, ranker.within, chosen=chosen, suggested=hints[max(row, ~row)]
        )

    found = list(map_blocks(search, [*rows.tolist(), *(~rows).tolist()]))
    ranking = ranker.rank(found[: len(rows)], np.concatenate(found[len(rows) :]), rows)
    suggestions: tuple[TextSuggestion, ...] = ()
    if chosen is None:
        around = {prepared.rows.texts[number] for number in prepared.rows.rows["fragment"][rows]}
        record = JoinRecord(collection, around)
        suggestions = _suggestions(collection, ranker, record)
        grouped = search_groups(collection, ranker, record.verdicts, ranking)
        everything = Ranking.of(np.concatenate([ranking.pairs, grouped]), ranking.scales, prepared.rows)
        ranking = replace(everything, witnesses=ranking.witnesses)
        ranker.wanted[grouped["a"]] = True

    name = " ".join(["fragment" if chosen is None else "edge", *map(prepared.rows.scan_key, rows.tolist())])
    search_ = Search(options, prepared.revision, (token_hex(8),), narrow=name)
    rankings = Rankings(collection, prepared)
    rankings.entries.put({search_.keys[0]: ranking})
    rankings.note(search_)
    return JoinResults(
        collection,
        prepared,
        ranking.pairs,
        ranking.scales,
        ranking.witnesses,
        ranker.wanted,
        top=top,
        searched=len(rows),
        by_paper=options.is_paper,
        suggestions=suggestions,
    )


def _suggestions(collection: Collection, ranker: Ranker, record: JoinRecord) -> tuple[TextSuggestion, ...]:
    rows = ranker.prepared.rows
    found = sorted(
        (-log_odds, rows.scan_key(row), rows.scan_key(other))
        for row in np.flatnonzero(ranker.wanted).tolist()
        for other, log_odds in ranker.given.text_partners(row, 2 * SUGGESTIONS).items()
        if ranker.within[other] and ranker.bones[other] != ranker.bones[row]
    )
    scans = collection.scans_by_key({key for _, *keys in found for key in keys})
    best: dict[str, TextSuggestion] = {}
    for against, own, other in found:
        if record.status(scans[own].fragment, scans[other].fragment) in OPEN:
            best.setdefault(scans[other].fragment, TextSuggestion(scans[other], -against))
    return tuple(best.values())[:SUGGESTIONS]


def _rows_of(prepared: Prepared, scans: Sequence[Scan]) -> np.ndarray:
    rows = np.isin(prepared.rows.rows["scan"], [scan.key.encode() for scan in scans]) & prepared.rows.current
    if rows.any():
        return rows
    if unread := [scan for scan in scans if scan.key in prepared.left_out]:
        raise EstampageError(left_out_notice(unread))
    raise EstampageError(tr("{scan} has no outline.", scan=scans[0].label))


def _one_scan(collection: Collection, name: str) -> Scan:
    scan, *others = collection.scans_named(name)
    if others:
        choices = enumeration(f"{one.label} ({one.key})" for one in (scan, *others))
        raise EstampageError(
            tr(
                "{name} has several scans. Name one by its side or key: {choices}.",
                name=name,
                choices=choices,
            )
        )
    return scan


def _free_edge(collection: Collection, prepared: Prepared, scan: Scan, row: int) -> np.ndarray:
    """The points of a row's ring that no accepted neighbour touches."""
    ring_mm = prepared.library.ring_mm(row)
    groups = accepted_groups(
        collection, prepared, JoinRecord(collection, [scan.fragment_key]).verdicts
    ).values()
    free = np.ones(len(ring_mm), bool)
    for group in (group for group in groups if row in group):
        for other in group.keys() - {row}:
            other_mm = (group[row].inverse() @ group[other]).apply(prepared.library.ring_mm(other))
            free &= distances_mm(ring_mm, other_mm) > TAKEN_EDGE_MM
    return free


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
