"""A scan's hand copy: showing it, drawing and erasing on it, confirming it, and saving it."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from estampage.collection import kinds
from estampage.collection.assemblies import assemblies
from estampage.collection.outlines import scan_outlines
from estampage.copies.drawing import LAYER_NAMES, PEN_MM, Layer, path_data
from estampage.messages import tr
from estampage.web.api.files import download
from estampage.web.shapes import Line, Name, Number, scan_json
from estampage.web.workbench import Bench, Json
from estampage.workflows.copies import edits
from estampage.workflows.copies.drawings import copied_scan, copy_edits, scan_copy, tracing_notes
from estampage.workflows.exporting.copies import export_copy
from estampage.workflows.scans.pictures import page_box_px

router = APIRouter(prefix="/scans/{key}/copy")


@router.get("")
def hand_copy(bench: Bench, key: str) -> Json:
    """Give each layer as one SVG path in the scan's millimetres. `key` may be any name of the scan."""
    collection = bench.collection
    scan = copied_scan(collection, key)
    copy, decided = scan_copy(collection, scan), copy_edits(collection, [scan])[scan.key]
    confirmation = collection.decision(kinds.COPY_CONFIRMED, scan.key)
    corrected = collection.decision(kinds.OUTLINE, scan.key)
    notes = [] if confirmation else tracing_notes(scan_outlines(collection, scan))
    if confirmation and corrected and corrected.id > confirmation.id:
        notes.append(tr("The outline has been corrected since. Withdraw the confirmation to follow it."))
    return {
        "scan": scan_json(collection, scan) | {"box_px": page_box_px(collection, scan)},
        "box_px": [mm / scan.mm_per_px for mm in copy.box_mm] if copy.lines() else None,
        "layers": [
            {
                "name": layer,
                "label": tr(name),
                "pen_mm": PEN_MM[layer],
                "path": "".join(map(path_data, lines)),
            }
            for layer, name in LAYER_NAMES.items()
            for lines in [copy.lines_mm[layer]]
        ],
        "confirmed": copy.confirmed,
        "confirmation": confirmation and {"author": confirmation.step.author, "at": confirmation.step.at},
        "unconfirmed_edits": len(decided.unconfirmed()),
        "in_group": bool(assemblies(collection, [scan.fragment_key])),
        "notes": notes,
        "seen": edits.copy_version(copy),
    }


class Stroke(BaseModel):
    line_px: Line
    layer: Layer


@router.post("/strokes")
def draw(bench: Bench, key: str, asked: Stroke) -> Json:
    with bench.step() as answer:
        edits.draw_stroke(bench.collection, key, asked.line_px, asked.layer, author=bench.author)
    return answer


class Erasure(BaseModel):
    path_px: Line
    radius_mm: Number
    layers: Annotated[list[Layer], Field(max_length=len(LAYER_NAMES))]


@router.post("/erasures")
def erase(bench: Bench, key: str, asked: Erasure) -> Json:
    with bench.step() as answer:
        edits.erase_strokes(bench.collection, key, **dict(asked), author=bench.author)
    return answer


class Shown(BaseModel):
    seen: Name


@router.put("/confirmation")
def confirm(bench: Bench, key: str, asked: Shown) -> Json:
    with bench.step() as answer:
        edits.confirm_copy(bench.collection, key, seen=asked.seen, author=bench.author)
    return answer


@router.delete("/confirmation")
def withdraw(bench: Bench, key: str) -> Json:
    with bench.step(name_replaced=True) as answer:
        edits.unconfirm_copy(bench.collection, key, author=bench.author)
    return answer


@router.delete("")
def reset(bench: Bench, key: str) -> Json:
    with bench.step(name_replaced=True) as answer:
        edits.reset_copy(bench.collection, key, author=bench.author)
    return answer


@router.get("/svg")
def save(bench: Bench, key: str, alone: bool = True) -> Response:
    return download("copy.svg", lambda path: export_copy(bench.collection, key, path, alone=alone))
