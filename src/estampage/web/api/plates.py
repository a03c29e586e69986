"""Plates, with their preview, and the join note."""

from typing import Literal

import numpy as np
from fastapi import APIRouter, Response

from estampage.collection import Collection
from estampage.collection.assemblies import Placement
from estampage.exchange.html import data_uri
from estampage.exchange.openraster import merged_picture
from estampage.exchange.plates import plate_picture
from estampage.imaging.geometry import MM_PER_INCH
from estampage.messages import Language, speaking
from estampage.web.api.files import download
from estampage.web.api.tables import Arrangement
from estampage.web.shapes import Note
from estampage.web.workbench import Bench, Json
from estampage.workflows.exporting.note import note_title, write_note
from estampage.workflows.exporting.note_layout import describe_pieces
from estampage.workflows.exporting.plates import draw_plate, export_placements, upright

PREVIEW_PX = 1400
PREVIEW_DPI = (20, 200)

router = APIRouter()


class PlateAsked(Arrangement):
    language: Language
    caption: Note | None = None
    """None says what is on record."""
    upright: bool = False
    """Whether to turn the pieces so that the largest stands as in its scan. Else they stay as they lie."""

    def placements(self, collection: Collection) -> list[Placement]:
        pieces = super().placements(collection)
        return upright(pieces) if self.upright else pieces


class PreviewAsked(PlateAsked):
    form: Literal["pdf", "png", "tif", "ora", "docx"] = "pdf"


@router.post("/plates/preview")
def preview(bench: Bench, asked: PreviewAsked) -> Json:
    """Draw what the file of that form will show, or refuse as its export would."""
    collection, pieces = bench.collection, asked.placements(bench.collection)
    size_mm = np.ptp(np.vstack([one.laid.points_mm for one in pieces]), axis=0).max()
    dpi = round(np.clip(PREVIEW_PX / 2 / size_mm * MM_PER_INCH, *PREVIEW_DPI))
    layout = describe_pieces(collection, pieces) if asked.form == "docx" else None
    with speaking(asked.language):
        caption = note_title(collection, layout) if layout else asked.caption
        plate = draw_plate(collection, pieces, dpi=dpi, caption=caption)
    picture = merged_picture(plate.faces).convert("RGB") if asked.form == "ora" else plate_picture(plate)
    return {"picture": data_uri(np.asarray(picture), longest_px=PREVIEW_PX), "caption": plate.caption}


@router.post("/plates/{form}")
def plate(bench: Bench, form: Literal["pdf", "png", "tif", "ora"], asked: PlateAsked) -> Response:
    collection, pieces = bench.collection, asked.placements(bench.collection)
    return download(
        f"plate.{form}",
        lambda path: export_placements(
            collection, pieces, path, caption=asked.caption, language=asked.language
        ),
    )


@router.post("/notes")
def note(bench: Bench, asked: PlateAsked) -> Response:
    collection, pieces = bench.collection, asked.placements(bench.collection)
    return download(
        "note.docx",
        lambda path: write_note(collection, pieces, path, language=asked.language, author=bench.author),
    )
