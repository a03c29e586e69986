"""One scan: its pictures, its pieces, its outline and its rim."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from estampage.collection import Collection, Fragment, Scan, kinds
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.outlines import ruler_in, scan_outlines, scan_picture, scan_rim_mm
from estampage.collection.scans import view_order
from estampage.collection.verdicts import JoinRecord
from estampage.imaging.geometry import Outline, Pose
from estampage.messages import tr, tr_later
from estampage.names import book_key
from estampage.web.shapes import Count, Line, Number, picture, posed_json, scan_json, shape_json
from estampage.web.workbench import Bench, Json, Workbench
from estampage.workflows.joins.natural import proposed_edges
from estampage.workflows.light_table.other_side import other_side
from estampage.workflows.scans import pictures as scan_pictures
from estampage.workflows.scans import redrawing
from estampage.workflows.scans.adding.numbers import ID_DOUBTS
from estampage.workflows.scans.browsing import scan_book
from estampage.workflows.scans.doubts import NO_PIECE
from estampage.workflows.scans.edits import HAND_SET
from estampage.workflows.scans.numbering import namesake, suggested_number, surroundings

SCALE_SOURCES = {
    "assumed": tr_later("The scale is only assumed."),
    "tag": tr_later("The scale is the file's own."),
    "page": tr_later("The scale is the file's own."),
    "book": tr_later("The scale was set for the whole book."),
}
Window = Annotated[list[Number] | None, Query(min_length=4, max_length=4)]
"""x1, y1, x2, y2 in the scan's millimetres: so much of a large piece can be shown at full detail."""

router = APIRouter(prefix="/scans/{key}")


@router.get("")
def details(bench: Bench, key: str) -> Json:
    """Describe a scan and its fragment, or a fragment that has none. `key` may be any name of either."""
    collection = bench.collection
    scan = collection.scans_by_key([key], removed=True).get(key)
    if not scan:
        holder = collection.holders([key]).get(key)
        if holder and not collection.fragments([holder]):
            return {"key": holder, "label": collection.own_id(holder), "removed": True}
        named, side = collection.fragment_and_side(key)
        if not (scan := next(iter(named.scans_of(side or named.main_side) or named.scans), None)):
            return _fragment_json(collection, named) | {"key": named.key, "book": book_key(named.book)}
    if scan.removed:
        return scan_json(collection, scan)
    # Read first: a version that lags behind what is shown can only cause a needless refusal.
    seen = _versions(collection, scan.key)
    [fragment], record = (
        collection.fragments([scan.fragment_key]),
        JoinRecord(collection, [scan.fragment_key]),
    )
    outlined = scan_outlines(collection, scan)
    doubt = outlined.doubt if outlined.outlines else NO_PIECE
    group = next((ids for ids in record.groups() if fragment.id in ids), [])

    def firsts(ids: list[str]) -> list[Json]:
        return [scan_json(collection, collection.scans_of(id_)[0]) for id_ in ids if id_ != fragment.id]

    def in_px(lines_mm: list[np.ndarray]) -> list[list[float]]:
        return [(line / scan.mm_per_px).round(2).tolist() for line in lines_mm]

    return (
        scan_json(collection, scan)
        | _fragment_json(collection, fragment)
        | {
            "transcription": fragment.side(scan.side).transcription,
            "file_name": scan.file_name,
            "book": scan_book(scan),
            "joined": firsts(group),
            "duplicates": firsts(record.duplicates_of(fragment.id)),
            "box_px": scan_pictures.page_box_px(collection, scan),
            "rings_px": in_px([one.points_mm for one in outlined.outlines]),
            "holes_px": [in_px(list(one.holes_mm)) for one in outlined.outlines],
            "rim_px": in_px(scan_rim_mm(collection, scan)),
            "corrected": bool(collection.decision(kinds.OUTLINE, scan.key)),
            "rim_decided": bool(collection.decision(kinds.RIM, scan.key)),
            "doubt": doubt and tr(doubt),
            "assumed": scan.dpi_source == "assumed",
            "scale_source": tr(SCALE_SOURCES[scan.dpi_source]) if scan.dpi_source in SCALE_SOURCES else "",
            "number_doubt": tr(ID_DOUBTS[scan.id_doubt]) if scan.id_doubt in ID_DOUBTS else "",
            "guess": suggested_number(scan),
            "namesake": namesake(collection, scan),
            "seen": seen,
        }
    )


def _fragment_json(collection: Collection, fragment: Fragment) -> Json:
    """Describe a fragment and its sides. Cells go as lists, since a browser reorders numeric keys."""
    sides = fragment.sides or (fragment.side("obverse"),)
    return {
        "fragment": fragment.id,
        "fragment_key": fragment.key,
        "scans": [scan_json(collection, one) for one in sorted(fragment.scans, key=view_order)],
        "aliases": fragment.aliases,
        "former_ids": fragment.former_ids,
        "metadata": [cell for cell in fragment.metadata.items() if cell[0] not in sides[0].notes],
        "sides": [
            {
                "side": one.side,
                "text": one.transcription,
                "transcriptions": list(one.transcriptions.items()),
                "notes": list(one.notes.items()),
            }
            for one in sides
        ],
    }


@router.get("/scale-doubt")
def scale_doubt(bench: Bench, key: str) -> str:
    """Apart from the details, since other scans must be looked at."""
    doubt = bench.doubts.about_scale(bench.collection.scan(key))
    return doubt and tr(doubt)


@router.get("/ruler")
def ruler(bench: Bench, key: str) -> Json | None:
    """Return the stretch of a photograph's ruler that was measured, until a person gives its scale."""
    collection, scan = bench.collection, bench.collection.scan(key)
    if scan.medium != "photograph" or scan.dpi_source in HAND_SET:
        return None
    found = ruler_in(scan, scan_picture(collection, scan), scan_outlines(collection, scan))
    if not found:
        return None
    is_used = not scan.unscaled and found.agrees_with(scan.dpi)
    return vars(found) | {"length": found.printed_length, "dpi": found.dpi, "is_used": is_used}


@router.get("/proposed-rim")
def proposed_rim(bench: Bench, key: str) -> list[Json]:
    """What looks like natural rim or a suture, unless a person has said that the scan has none."""
    marked = bench.collection.decision(kinds.RIM, key)
    if marked and not marked.value:
        return []
    return [vars(edge) for edge in proposed_edges(bench.collection, bench.collection.scan(key))]


@router.get("/thumbnail")
def thumbnail(bench: Bench, key: str) -> Response:
    scan = bench.collection.scans_by_key([key], removed=True).get(key) or bench.collection.scan(key)
    return picture(scan_pictures.thumbnail(bench.collection, scan))


@router.get("/picture")
def page(bench: Bench, key: str) -> Response:
    return picture(scan_pictures.page_picture(bench.collection, bench.collection.scan(key)))


@router.get("/surroundings")
def with_its_number(bench: Bench, key: str) -> Response:
    return picture(scan_pictures.encoded(surroundings(bench.collection, bench.collection.scan(key)), "JPEG"))


@router.get("/group")
def group(bench: Bench, key: str) -> list[Json]:
    """The scan's pieces, and those that accepted joins hold to it, in the scan's own frame."""
    collection, scan = bench.collection, bench.collection.scan(key)
    for layout in assemblies(collection, [scan.fragment_key]):
        if own := next((one for one in layout if one.scan.key == key), None):
            moved = (Placement(one.scan, one.outline, own.pose.inverse() @ one.pose) for one in layout)
            return [posed_json(collection, one) for one in moved]
    parts = range(max(1, len(scan_outlines(collection, scan).outlines)))
    return [{"scan": key, "part": part, "pose": (0, 0, 0), "dpi": scan.dpi} for part in parts]


@router.get("/pieces/{part}")
def shape(bench: Bench, key: str, part: int, window: Window = None) -> Json:
    collection, scan = bench.collection, bench.collection.scan(key)
    return shape_json(collection, scan, _part(collection, scan, part, window))


@router.get("/pieces/{part}/picture")
def piece(bench: Bench, key: str, part: int, window: Window = None) -> Response:
    collection, scan = bench.collection, bench.collection.scan(key)
    return picture(
        scan_pictures.piece_picture(collection, scan, _part(collection, scan, part, window)), "webp"
    )


def _part(collection: Collection, scan: Scan, part: int, window_mm: list[float] | None) -> Outline:
    outline = scan_pictures.scan_part(collection, scan, part)
    return outline.mapped(lambda ring: ring.clip(window_mm[:2], window_mm[2:])) if window_mm else outline


@router.get("/pieces/{part}/back")
def back(bench: Bench, key: str, part: int) -> Json | None:
    """The piece's other side, posed in the scan's frame with x negated."""
    collection, scan = bench.collection, bench.collection.scan(key)
    front = Placement(scan, scan_pictures.scan_part(collection, scan, part), Pose())
    found = other_side(collection, front, "obverse" if scan.side == "reverse" else "reverse")
    return posed_json(collection, found.placement) if found else None


class EdgeEdit(BaseModel):
    seen: tuple[Count, Count]
    """The versions of the outline and of the rim that the page showed."""


class Lines(EdgeEdit):
    lines_px: list[Line] | None


class Stroke(EdgeEdit):
    stroke_px: Line


@router.post("/outline")
def redraw_outline(bench: Bench, key: str, asked: Stroke) -> Json:
    with _editing_edge(bench, key, asked) as (scan, answer):
        redrawing.redraw_outline(bench.collection, scan, asked.stroke_px, author=bench.author)
    return answer


@router.put("/outline")
def set_outlines(bench: Bench, key: str, asked: Lines) -> Json:
    with _editing_edge(bench, key, asked) as (scan, answer):
        redrawing.set_outlines(bench.collection, scan, asked.lines_px, author=bench.author)
    return answer


@router.put("/rim")
def mark_rim(bench: Bench, key: str, asked: Lines) -> Json:
    with _editing_edge(bench, key, asked) as (scan, answer):
        redrawing.set_rim(bench.collection, scan, asked.lines_px, author=bench.author)
    return answer


@contextmanager
def _editing_edge(bench: Workbench, key: str, asked: EdgeEdit) -> Iterator[tuple[Scan, Json]]:
    collection = bench.collection
    with bench.step() as answer:
        collection.require_version(kinds.OUTLINE, key, asked.seen[0])
        collection.require_version(kinds.RIM, key, asked.seen[1])
        scan = collection.scan(key)
        stretches = len(scan_rim_mm(collection, scan))
        yield scan, answer
        answer["seen"] = _versions(collection, key)
        if answer["seen"][0] != asked.seen[0] and len(scan_rim_mm(collection, scan)) < stretches:
            answer["notes"].append(tr("The rim that was marked on that edge has gone with it."))


def _versions(collection: Collection, key: str) -> tuple[int, int]:
    return collection.version(kinds.OUTLINE, key), collection.version(kinds.RIM, key)
