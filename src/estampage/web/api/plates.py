"""Plates, with their preview, and the join note."""

from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from estampage.collection import Collection
from estampage.collection.assemblies import Placement
from estampage.exchange.html import data_uri
from estampage.exchange.plates import plate_picture
from estampage.imaging.geometry import MM_PER_INCH
from estampage.messages import Language, speaking
from estampage.web.api.files import download
from estampage.web.api.tables import Arrangement
from estampage.web.shapes import MOST_PIECES, Name, Note
from estampage.web.workbench import Bench, Json
from estampage.workflows.exporting.note import export_note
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


@router.post("/plates/preview")
def preview(bench: Bench, asked: PlateAsked) -> Json:
    pieces = asked.placements(bench.collection)
    size_mm = np.ptp(np.vstack([one.pose.apply(one.outline.points_mm) for one in pieces]), axis=0).max()
    dpi = round(np.clip(PREVIEW_PX / 2 / size_mm * MM_PER_INCH, *PREVIEW_DPI))
    with speaking(asked.language):
        plate = draw_plate(bench.collection, pieces, dpi=dpi, caption=asked.caption)
    return {
        "picture": data_uri(np.asarray(plate_picture(plate)), longest_px=PREVIEW_PX),
        "caption": plate.caption,
    }


@router.post("/plates/{form}")
def plate(bench: Bench, form: Literal["pdf", "png", "tif", "ora"], asked: PlateAsked) -> Response:
    collection, pieces = bench.collection, asked.placements(bench.collection)
    return download(
        f"plate.{form}",
        lambda path: export_placements(
            collection, pieces, path, caption=asked.caption, language=asked.language
        ),
    )


class NoteAsked(BaseModel):
    names: Annotated[list[Name], Field(min_length=1, max_length=MOST_PIECES)]
    language: Language


@router.post("/notes")
def note(bench: Bench, asked: NoteAsked) -> Response:
    return download(
        "note.docx",
        lambda path: export_note(
            bench.collection, asked.names, path, language=asked.language, author=bench.author
        ),
    )
