"""Browsing the fragments, and changing who is who."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from estampage.collection import Fragment, Scan
from estampage.names import Side
from estampage.progress import Progress, silent
from estampage.web.shapes import Name, Number, Point, scan_json
from estampage.web.workbench import Bench, Json, Workbench
from estampage.workflows.scans import edits as scan_edits
from estampage.workflows.scans import removing
from estampage.workflows.scans.browsing import Doubt, scan_book

router = APIRouter()


@router.get("/fragments")
def fragments(
    bench: Bench,
    query: Name = "",
    book: Name = "",
    doubt: Doubt | None = None,
    start: Annotated[int, Query(ge=0)] = 0,
    count: Annotated[int, Query(ge=0, le=500)] = 48,
) -> Json:
    index = bench.index
    found = index.find(query, book=book, doubt=doubt)
    reasons = index.doubts()[doubt] if doubt else {}

    def tile(fragment: Fragment) -> Json:
        scans = sorted(
            fragment.scans, key=lambda scan: (scan.key not in reasons, scan.side not in ("obverse", ""))
        )
        return {
            "id": fragment.id,
            "aliases": fragment.aliases,
            "scans": [scan_json(bench.collection, scan) for scan in scans],
            "doubt": reasons.get(scans[0].key, ""),
        }

    return {
        "collection": bench.collection.folder.resolve().name,
        "all": len(index.fragments),
        "books": index.books,
        "found": len(found),
        "fragments": [tile(fragment) for fragment in found[start : start + count]],
    }


@router.post("/fragments/check")
def check(bench: Bench) -> Json:
    """Work out the doubts ahead of a listing by them, which may mean outlining scans anew."""
    return bench.jobs.start(
        "Checking outlines and scales", lambda progress: len(bench.index.doubts(progress))
    )


class Renaming(BaseModel):
    id: Name
    new_id: Name


@router.post("/fragments/rename")
def rename(bench: Bench, asked: Renaming) -> Json:
    with bench.step() as answer:
        scan_edits.rename(bench.collection, asked.id, asked.new_id, author=bench.author)
    return answer


class Splitting(BaseModel):
    scan: Name
    new_id: Name


@router.post("/fragments/split")
def split(bench: Bench, asked: Splitting) -> Json:
    with bench.step() as answer:
        scan_edits.split(
            bench.collection, bench.collection.scan(asked.scan), asked.new_id, author=bench.author
        )
    return answer


class Names(BaseModel):
    names: Annotated[list[Name], Field(min_length=1)]


@router.post("/fragments/merge")
def merge(bench: Bench, asked: Names) -> Json:
    with bench.step() as answer:
        scan_edits.merge(bench.collection, asked.names, author=bench.author)
    return answer


@router.post("/fragments/remove")
def remove(bench: Bench, asked: Names) -> Json:
    with bench.step() as answer:
        removing.remove(bench.collection, asked.names, author=bench.author)
    return answer


class Aliases(BaseModel):
    id: Name
    aliases: list[Name]


@router.post("/fragments/aliases")
def aliases(bench: Bench, asked: Aliases) -> Json:
    with bench.step() as answer:
        scan_edits.set_aliases(bench.collection, asked.id, asked.aliases, author=bench.author)
    return answer


class Ruler(BaseModel):
    start_px: Point
    end_px: Point
    length_mm: Number


class Description(BaseModel):
    """What to set on the named `scans`, and on all those of a `book`."""

    scans: list[Name] = []
    book: Name = ""
    side: Side | None = None
    medium: Literal["rubbing", "copy", "photograph"] | None = None
    dpi: Number | None = None
    ruler: Ruler | None = None


@router.post("/fragments/describe")
def describe(bench: Bench, asked: Description) -> Json:
    """A whole book is changed by a job."""
    dpi = scan_edits.ruler_dpi(**dict(asked.ruler)) if asked.ruler else asked.dpi
    fields: Json = {"side": asked.side, "medium": asked.medium, "dpi": dpi, "author": bench.author}

    def work(progress: Progress) -> Json:
        scans = list(bench.collection.scans_by_key(asked.scans).values())
        book = _scans_of_book(bench, asked.book) if asked.book else []
        with bench.step() as answer:
            scan_edits.describe_scans(bench.collection, scans, rest_of_book=book, progress=progress, **fields)
        return answer

    return bench.jobs.start("Changing scans", work) if asked.book else work(silent)


def _scans_of_book(bench: Workbench, book: str) -> list[Scan]:
    return [scan for one in bench.index.find(book=book) for scan in one.scans if scan_book(scan) == book]
