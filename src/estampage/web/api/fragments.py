"""Browsing the fragments, and changing who is who."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from estampage.collection import Collection, Scan
from estampage.messages import listing, tr, tr_later
from estampage.names import Side
from estampage.progress import Progress, silent
from estampage.web.shapes import Name, Number, Paging, Point, require_seen, scan_json, stated_token
from estampage.web.workbench import Bench, Json, Workbench
from estampage.workflows.scans import edits as scan_edits
from estampage.workflows.scans import removing
from estampage.workflows.scans.adding.numbers import ID_DOUBTS
from estampage.workflows.scans.browsing import book_sizes, find_fragments, in_order, scans_of_book
from estampage.workflows.scans.numbering import correct_number
from estampage.workflows.scans.restoring import restore

Shown = Literal["live", "outline", "scale", "assumed", "number", "removed"]
Names = Annotated[list[Name], Field(min_length=1)]

router = APIRouter()


@router.get("/fragments")
def fragments(bench: Bench, page: Paging, query: Name = "", book: Name = "", show: Shown = "live") -> Json:
    """A fragment's scans stand in the order in which they matter to what is shown."""
    collection = bench.collection
    doubts = bench.doubts.of_kind(show) if show == "outline" or show == "scale" else None
    mark = "live" if show == "outline" or show == "scale" else show
    found = find_fragments(
        collection, query, book=book, mark=mark, only=doubts, start=page.start, count=page.count
    )
    if show == "removed":
        return page.answer([_removed_tile(collection, key) for key in found.keys], found.total)

    def doubt_about(scan: Scan) -> str:
        if show == "number":
            return ID_DOUBTS.get(scan.id_doubt, "")
        return (doubts or {}).get(scan.fragment_key, {}).get(scan.key, "")

    tiles = []
    for fragment in in_order(collection, found.keys):
        scans = sorted(
            fragment.scans, key=lambda one: (not doubt_about(one), one.side not in ("obverse", ""))
        )
        doubt = doubt_about(scans[0])
        tiles.append(
            _tile(collection, scans)
            | {"aliases": fragment.aliases, "doubt": doubt and tr(doubt), "guess": scans[0].id_guess}
        )
    return page.answer(tiles, found.total)


def _tile(collection: Collection, scans: list[Scan]) -> Json:
    shown = [scan_json(collection, scan) for scan in scans]
    return {"id": scans[0].fragment_key, "name": scans[0].fragment, "scans": shown, "aliases": []}


def _removed_tile(collection: Collection, key: str) -> Json:
    return _tile(collection, [scan for scan in collection.scans_held_by([key], removed=True) if scan.removed])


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
    """A fragment is named by the key of a scan, which no rename elsewhere can give to another bone."""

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
        hidden = removing.work_on(
            collection, [one for name in asked.names for one in collection.scans_named(name)]
        )
        removing.remove(collection, asked.names, author=bench.author)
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
                labels = listing([scan.label for scan in kept])
                answer["notes"].append(
                    tr("These keep the side or scale that they were given: {scans}.", scans=labels)
                )
        return answer

    return bench.jobs.start(tr_later("Changing scans"), work) if asked.book else work(silent)
