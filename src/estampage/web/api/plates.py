"""Plates, with their preview, the join note and the catalogue."""

from pathlib import Path
from typing import Literal

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.background import BackgroundTask

from estampage.collection import Collection
from estampage.collection.assemblies import Placement
from estampage.errors import EstampageError
from estampage.exchange.html import data_uri
from estampage.exchange.openraster import merged_picture
from estampage.exchange.plates import Plate, plate_picture
from estampage.imaging.geometry import MM_PER_INCH
from estampage.messages import Language, speaking, tr, tr_later
from estampage.progress import Progress
from estampage.web.api.files import download
from estampage.web.api.tables import Arrangement
from estampage.web.shapes import Name, Note
from estampage.web.workbench import Bench, Json
from estampage.workflows.exporting.captions import record_caption
from estampage.workflows.exporting.catalogue.export import export_catalogue
from estampage.workflows.exporting.copies import export_posed_copy
from estampage.workflows.exporting.note import note_title, write_note
from estampage.workflows.exporting.note_layout import describe_pieces
from estampage.workflows.exporting.plates import copy_face, draw_plate, export_placements, upright

PREVIEW_PX = 1400
PREVIEW_DPI = (20, 200)

router = APIRouter()


class Printing(BaseModel):
    language: Language
    font: Name = ""
    """The font for rare signs, if any is named."""

    @property
    def fonts(self) -> list[str]:
        return [self.font] if self.font.strip() else []


class PlateAsked(Arrangement, Printing):
    caption: Note | None = None
    """None says what is on record."""
    upright: bool = False
    """Whether to turn the pieces so that the largest stands as in its scan. Else they stay as they lie."""
    hand_copy: bool = False

    def placements(self, collection: Collection) -> list[Placement]:
        pieces = super().placements(collection)
        return upright(pieces) if self.upright else pieces


class PreviewAsked(PlateAsked):
    form: Literal["pdf", "png", "tif", "ora", "svg", "docx"] = "pdf"


@router.post("/plates/preview")
def preview(bench: Bench, asked: PreviewAsked) -> Json:
    """Draw what the file of that form will show, or refuse as its export would."""
    collection, pieces = bench.collection, asked.placements(bench.collection)
    size_mm = np.ptp(np.vstack([one.laid.points_mm for one in pieces]), axis=0).max()
    dpi = round(np.clip(PREVIEW_PX / 2 / size_mm * MM_PER_INCH, *PREVIEW_DPI))
    layout = describe_pieces(collection, pieces) if asked.form == "docx" else None
    with speaking(asked.language):
        caption = note_title(collection, layout) if layout else asked.caption
        if asked.form == "svg":
            face = copy_face(collection, pieces, dpi)
            caption = record_caption(collection, pieces) if caption is None else caption
            plate = Plate([face], caption, notes=[face.title], scale_bar=False)
        else:
            copy = asked.hand_copy or bool(layout)
            plate = draw_plate(collection, pieces, dpi=dpi, caption=caption, fonts=asked.fonts, copy=copy)
    picture = merged_picture(plate.faces).convert("RGB") if asked.form == "ora" else plate_picture(plate)
    return {
        "picture": data_uri(np.asarray(picture), longest_px=PREVIEW_PX),
        "caption": plate.caption,
        "notices": plate.lettering.notices(),
    }


@router.post("/plates/svg")
def hand_copy(bench: Bench, asked: PlateAsked) -> Response:
    collection, pieces = bench.collection, asked.placements(bench.collection)

    def write(path: Path) -> None:
        with speaking(asked.language):
            export_posed_copy(collection, pieces, path, caption=asked.caption)

    return download("copy.svg", write)


@router.post("/plates/{form}")
def plate(bench: Bench, form: Literal["pdf", "png", "tif", "ora"], asked: PlateAsked) -> Response:
    collection, pieces = bench.collection, asked.placements(bench.collection)
    return download(
        f"plate.{form}",
        lambda path: export_placements(
            collection,
            pieces,
            path,
            caption=asked.caption,
            language=asked.language,
            fonts=asked.fonts,
            copy=asked.hand_copy,
        ),
    )


@router.post("/notes")
def note(bench: Bench, asked: PlateAsked) -> Response:
    collection, pieces = bench.collection, asked.placements(bench.collection)
    return download(
        "note.docx",
        lambda path: write_note(
            collection, pieces, path, language=asked.language, author=bench.author, fonts=asked.fonts
        ),
    )


class CatalogueAsked(Printing):
    form: Literal["pdf", "docx"] = "pdf"
    book: Name = ""
    working_set: Name = ""
    volume: int | None = None
    title: Note = ""
    author: Name = ""
    copies: bool = True
    drafts: bool = True


@router.post("/catalogues")
def print_catalogue(bench: Bench, asked: CatalogueAsked) -> Json:
    """Start a job that writes the file. Its result names the `path` from which to fetch that, once."""

    def work(progress: Progress) -> Json:
        id_, options = bench.uploads.begin(), asked.model_dump(exclude={"form", "font"})
        try:
            path = bench.uploads.path(id_, f"catalogue.{asked.form}")
            printed = export_catalogue(
                bench.collection, path, fonts=asked.fonts, progress=progress, **options
            )
        except BaseException:
            bench.uploads.discard(id_)
            raise
        return {"path": f"catalogues/{id_}/{asked.form}", "title": printed.title, "lines": printed.lines()}

    return bench.jobs.start(tr_later("Printing the catalogue"), work)


@router.get("/catalogues/{id_}/{form}")
def fetch_catalogue(bench: Bench, id_: str, form: Literal["pdf", "docx"]) -> Response:
    if not (path := bench.uploads.path(id_, f"catalogue.{form}")).is_file():
        raise EstampageError(tr("This job is no longer known. The server may have been restarted."))
    return FileResponse(path, filename=path.name, background=BackgroundTask(bench.uploads.discard, id_))
