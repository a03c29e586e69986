"""Browsing the fragments, and changing who is who."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from estampage.collection import Collection, Scan
from estampage.collection.scans import view_order
from estampage.messages import Message, listing, tr, tr_later
from estampage.names import SIDE_SIGNS, Side
from estampage.progress import Progress, silent
from estampage.web.queues import read_filters
from estampage.web.shapes import Name, Note, Number, Paging, Point, require_seen, scan_json, stated_token
from estampage.web.workbench import Bench, Json, Workbench
from estampage.workflows.pairs.queue import PairFilter
from estampage.workflows.properties import fragments_having
from estampage.workflows.scans import edits as scan_edits
from estampage.workflows.scans import removing
from estampage.workflows.scans.adding.numbers import ID_DOUBTS
from estampage.workflows.scans.adding.summary import NAME_DOUBTS
from estampage.workflows.scans.browsing import (
    FoundFragments,
    book_sizes,
    find_fragments,
    in_order,
    scans_of_book,
)
from estampage.workflows.scans.numbering import correct_number, suggested_number
from estampage.workflows.scans.pictures import thumbnail_sizes_mm
from estampage.workflows.scans.restoring import restore
from estampage.workflows.scans.working_sets import set_keys
from estampage.workflows.texts.edits import set_transcription

Shown = Literal["live", "outline", "scale", "assumed", "number", "removed", "scanned", "unscanned"]
Names = Annotated[list[Name], Field(min_length=1)]

router = APIRouter()


@router.get("/fragments")
def fragments(
    bench: Bench,
    page: Paging,
    filters: Annotated[PairFilter, Depends(read_filters)],
    query: Name = "",
    show: Shown = "live",
    only: Annotated[list[Name] | None, Query()] = None,
) -> Json:
    """List fragments as tiles, or `only` those of some keys. The scans that matter to `show` come first."""
    collection = bench.collection
    doubts = bench.doubts.of_kind(show) if show == "outline" or show == "scale" else None
    found = _found(collection, filters, query, show, only or doubts, page.start, page.count)
    if show == "removed":
        return page.answer([_removed_tile(collection, key) for key in found.keys], found.total)

    def doubt_about(scan: Scan) -> str:
        if show == "number" or (show == "live" and scan.id_doubt in NAME_DOUBTS):
            return ID_DOUBTS.get(scan.id_doubt, "")
        return (doubts or {}).get(scan.fragment_key, {}).get(scan.key, "")

    tiles, shown = [], in_order(collection, found.keys)
    sizes_mm = thumbnail_sizes_mm(collection, [scan for fragment in shown for scan in fragment.scans])
    for fragment in shown:
        scans = sorted(fragment.scans, key=lambda one: (not doubt_about(one), view_order(one)))
        doubt = next(map(doubt_about, scans), "")
        tiles.append(
            _tile(collection, fragment.key, scans, sizes_mm)
            | {"aliases": fragment.aliases, "doubt": doubt and tr(doubt)}
            | {
                "doubted": list((doubts or {}).get(fragment.key, ())),
                "guess": suggested_number(scans[0]) if scans else "",
                "text": () if scans else fragment.transcription[:4],
            }
        )
    return page.answer(tiles, found.total)


@router.get("/fragments/keys")
def fragment_keys(
    bench: Bench,
    filters: Annotated[PairFilter, Depends(read_filters)],
    query: Name = "",
    show: Shown = "live",
) -> list[str]:
    """List the keys of all that `fragments` would show, for a working set."""
    doubts = bench.doubts.of_kind(show) if show == "outline" or show == "scale" else None
    return _found(bench.collection, filters, query, show, doubts, 0, -1).keys


def _found(
    collection: Collection,
    filters: PairFilter,
    query: str,
    show: Shown,
    keys: Iterable[str] | None,
    start: int,
    count: int,
) -> FoundFragments:
    """Find a page of the fragments that pass the filters, among all or among those of some keys."""
    if filters.working_set:
        members = set_keys(collection, filters.working_set)
        keys = members if keys is None else members.intersection(keys)
    if filters.limits and show != "removed":
        keys = fragments_having(collection, filters.limits, keys)
    mark = "live" if show == "outline" or show == "scale" else show
    return find_fragments(
        collection, query, book=filters.book, mark=mark, only=keys, start=start, count=count
    )


def _tile(
    collection: Collection, key: str, scans: list[Scan], sizes_mm: dict[str, tuple[float, float]]
) -> Json:
    shown = [scan_json(collection, scan) | {"size_mm": sizes_mm.get(scan.key)} for scan in scans]
    return {"id": key, "name": collection.own_id(key), "scans": shown, "aliases": [], "text": []}


def _removed_tile(collection: Collection, key: str) -> Json:
    scans = [scan for scan in collection.scans_held_by([key], removed=True) if scan.removed]
    return _tile(collection, key, scans, thumbnail_sizes_mm(collection, scans))


@router.get("/books")
def books(bench: Bench) -> list[tuple[str, int]]:
    """Each book and its number of fragments. As a list, since a browser reorders keys that are numbers."""
    return [(book, size) for book, size in book_sizes(bench.collection).items() if book]


@router.post("/fragments/check")
def check(bench: Bench) -> Json:
    """Work out the doubts ahead of a listing by them, which may mean outlining scans anew."""
    return bench.jobs.start(tr_later("Checking outlines and scales"), bench.doubts.update)


@contextmanager
def _restating(bench: Workbench, keys: list[str], seen: str | None) -> Iterator[Json]:
    """A step that changes what is stated of some scans. `seen` is the first one's `stated_token`."""
    with bench.step(name_replaced=True) as answer:
        if seen and keys:
            require_seen(stated_token(bench.collection.scan(keys[0])), seen)
        yield answer
        if seen and keys:
            answer["seen"] = stated_token(bench.collection.scan(keys[0]))


class Naming(BaseModel):
    """A fragment is named by its key or a scan's, which no rename elsewhere can give to another bone."""

    scan: Name
    name: Name
    seen: Name | None = None


@router.post("/fragments/rename")
def rename(bench: Bench, asked: Naming) -> Json:
    with _restating(bench, [asked.scan], asked.seen) as answer:
        scan_edits.rename(bench.collection, asked.scan, asked.name, author=bench.author)
    return answer


@router.post("/fragments/number")
def number(bench: Bench, asked: Naming) -> Json:
    with _restating(bench, [asked.scan], asked.seen) as answer:
        correct_number(bench.collection, bench.collection.scan(asked.scan), asked.name, author=bench.author)
    return answer


@router.post("/fragments/split")
def split(bench: Bench, asked: Naming) -> Json:
    with _restating(bench, [asked.scan], asked.seen) as answer:
        scan_edits.split(bench.collection, bench.collection.scan(asked.scan), asked.name, author=bench.author)
    return answer


class Chosen(BaseModel):
    names: Names


class Merging(Chosen):
    seen: dict[Name, Name] = {}
    """The `stated_token` of each scan that names a fragment, which may since belong to another bone."""


@router.post("/fragments/merge")
def merge(bench: Bench, asked: Merging) -> Json:
    with bench.step() as answer:
        for key, seen in asked.seen.items():
            require_seen(stated_token(bench.collection.scan(key)), seen)
        scan_edits.merge(bench.collection, asked.names, author=bench.author)
    return answer


@router.post("/fragments/remove")
def remove(bench: Bench, asked: Chosen) -> Json:
    collection = bench.collection
    with bench.step() as answer:
        hidden = removing.work_on(collection, removing.remove(collection, asked.names, author=bench.author))
        if hidden:
            steps = listing([step.summary for step in hidden], 5)
            answer["notes"].append(
                tr("This work is out of sight until they are restored: {steps}.", steps=steps)
            )
    return answer


@router.post("/fragments/restore")
def restore_scans(bench: Bench, asked: Chosen) -> Json:
    with bench.step() as answer:
        restore(bench.collection, asked.names, author=bench.author)
    return answer


class Aliases(BaseModel):
    scan: Name
    aliases: list[Name]
    seen: list[Name]


@router.post("/fragments/aliases")
def aliases(bench: Bench, asked: Aliases) -> Json:
    with bench.step() as answer:
        scan_edits.set_aliases(
            bench.collection, asked.scan, asked.aliases, seen=asked.seen, author=bench.author
        )
    return answer


class EditedCell(BaseModel):
    column: Name
    cell: Note
    seen: str


class SideEdit(BaseModel):
    """The text of a side, unless `lines` is None, and those of its notes that were changed."""

    fragment: Name
    side: Literal["obverse", "reverse", "socket"]
    lines: Annotated[list[Note], Field(max_length=2000)] | None = None
    seen: list[str] = []
    cells: list[EditedCell] = []


@router.post("/fragments/side")
def edit_side(bench: Bench, asked: SideEdit) -> Json:
    collection, name = bench.collection, asked.fragment + SIDE_SIGNS[asked.side]
    cells, seen = {one.column: one.cell for one in asked.cells}, {one.column: one.seen for one in asked.cells}
    with bench.step() as answer:
        label = collection.fragment(name).label(asked.side)
        with collection.step(Message("Edit the text and notes of {id}", {"id": label}), author=bench.author):
            if asked.lines is not None:
                answer["notes"] += set_transcription(collection, name, asked.lines, seen=asked.seen)
            scan_edits.set_notes(collection, name, cells, seen=seen)
    return answer


class Ruler(BaseModel):
    start_px: Point
    end_px: Point
    length_mm: Number


class Description(BaseModel):
    """What to set on the named `scans`, and on the others of a `book`."""

    scans: list[Name] = []
    book: Name = ""
    side: Side | None = None
    medium: Literal["rubbing", "copy", "photograph"] | None = None
    dpi: Number | None = None
    ruler: Ruler | None = None
    seen: Name | None = None


@router.post("/fragments/describe")
def describe(bench: Bench, asked: Description) -> Json:
    """A whole book is changed by a job."""
    collection = bench.collection
    dpi = scan_edits.ruler_dpi(**dict(asked.ruler)) if asked.ruler else asked.dpi
    fields: Json = {"side": asked.side, "medium": asked.medium, "dpi": dpi, "author": bench.author}

    def work(progress: Progress) -> Json:
        scans = [collection.scan(key) for key in asked.scans]
        book = scans_of_book(collection, asked.book) if asked.book else []
        with _restating(bench, asked.scans, asked.seen) as answer:
            kept = scan_edits.describe_scans(
                collection, scans, rest_of_book=book, progress=progress, **fields
            )
            if kept:
                labels = listing([scan.label_with_medium for scan in kept])
                answer["notes"].append(tr("These keep their own side or scale: {scans}.", scans=labels))
        return answer

    return bench.jobs.start(tr_later("Changing scans"), work) if asked.book else work(silent)
