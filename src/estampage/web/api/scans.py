"""One scan: its pictures, its pieces, its outline and its rim."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from estampage.collection import kinds
from estampage.imaging.geometry import Pose
from estampage.web.shapes import Count, Line, picture, posed_json, scan_json, shape_json
from estampage.web.workbench import Bench, Json
from estampage.workflows.joins.assemblies import Placement, assemblies
from estampage.workflows.joins.verdicts import JoinRecord
from estampage.workflows.light_table.other_side import other_side
from estampage.workflows.scans import outlines
from estampage.workflows.scans import pictures as scan_pictures
from estampage.workflows.scans.browsing import scan_book

router = APIRouter(prefix="/scans/{key}")


@router.get("")
def details(bench: Bench, key: str) -> Json:
    collection, scan = bench.collection, bench.collection.scan(key)
    # Read first: a version that lags behind what is shown can only cause a needless refusal.
    versions = {kind.name: collection.version(kind, key) for kind in (kinds.OUTLINE, kinds.RIM)}
    fragment, standing = collection.fragment(scan.fragment), JoinRecord(collection, [scan.fragment_key])
    outlined = outlines.scan_outlines(collection, scan)
    group = next((ids for ids in standing.groups() if fragment.id in ids), [])

    def firsts(ids: list[str]) -> list[Json]:
        return [scan_json(collection, collection.scans_of(id_)[0]) for id_ in ids if id_ != fragment.id]

    return scan_json(collection, scan) | {
        "scans": [scan_json(collection, one) for one in fragment.scans],
        "aliases": fragment.aliases,
        "metadata": fragment.metadata,
        "book": scan_book(scan),
        "joined": firsts(group),
        "duplicates": firsts(standing.duplicates_of(fragment.id)),
        "box_px": scan_pictures.page_box_px(collection, scan),
        "rings_px": [(one.points_mm / scan.mm_per_px).round(2).tolist() for one in outlined.outlines],
        "rim_px": [
            (line / scan.mm_per_px).round(2).tolist() for line in outlines.scan_rim_mm(collection, scan)
        ],
        "doubt": outlined.doubt,
        "versions": versions,
    }


@router.get("/thumbnail")
def thumbnail(bench: Bench, key: str) -> Response:
    return picture(scan_pictures.thumbnail(bench.collection, bench.collection.scan(key)))


@router.get("/picture")
def page(bench: Bench, key: str) -> Response:
    return picture(scan_pictures.page_picture(bench.collection, bench.collection.scan(key)))


@router.get("/group")
def group(bench: Bench, key: str) -> list[Json]:
    """The scan's pieces, and those that accepted joins hold to it, in the scan's own frame."""
    collection, scan = bench.collection, bench.collection.scan(key)
    for layout in assemblies(collection, [scan.fragment_key]):
        if own := next((one for one in layout if one.scan.key == key), None):
            moved = (Placement(one.scan, one.outline, own.pose.inverse() @ one.pose) for one in layout)
            return [posed_json(collection, one) for one in moved]
    parts = range(max(1, len(outlines.scan_outlines(collection, scan).outlines)))
    return [{"scan": key, "part": part, "pose": (0, 0, 0)} for part in parts]


@router.get("/pieces/{part}")
def shape(bench: Bench, key: str, part: int) -> Json:
    return shape_json(bench.collection, bench.collection.scan(key), part)


@router.get("/pieces/{part}/picture")
def piece(bench: Bench, key: str, part: int) -> Response:
    collection, scan = bench.collection, bench.collection.scan(key)
    outline = scan_pictures.scan_part(collection, scan, part)
    return picture(scan_pictures.piece_picture(collection, scan, outline), "webp")


@router.get("/pieces/{part}/back")
def back(bench: Bench, key: str, part: int) -> Json | None:
    """The piece's other side, posed in the scan's frame with x negated."""
    collection, scan = bench.collection, bench.collection.scan(key)
    front = Placement(scan, scan_pictures.scan_part(collection, scan, part), Pose())
    found = other_side(collection, front, "obverse" if scan.side == "reverse" else "reverse")
    return posed_json(collection, found.placement) if found else None


class Lines(BaseModel):
    lines_px: list[Line] | None
    version: Count


@router.put("/outline")
def correct_outline(bench: Bench, key: str, asked: Lines) -> Json:
    with bench.step() as answer:
        bench.collection.require_version(kinds.OUTLINE, key, asked.version)
        outlines.correct_outlines(
            bench.collection, bench.collection.scan(key), asked.lines_px, author=bench.author
        )
    return answer


@router.put("/rim")
def mark_rim(bench: Bench, key: str, asked: Lines) -> Json:
    with bench.step() as answer:
        bench.collection.require_version(kinds.RIM, key, asked.version)
        outlines.mark_rim(
            bench.collection, bench.collection.scan(key), asked.lines_px or [], author=bench.author
        )
    return answer
