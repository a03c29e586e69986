"""Searching what is written: for a sign, by its label or its picture, for a phrase, and for parallels."""

from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query, Response, UploadFile
from PIL import Image

from estampage.collection import Collection
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.imaging.opening import open_picture
from estampage.messages import tr, tr_later
from estampage.progress import Progress, silent
from estampage.web.api.files import download
from estampage.web.shapes import Name, Number, PageAsked, Paging, picture, scan_json
from estampage.web.workbench import Bench, Json
from estampage.workflows.scans.pictures import encoded
from estampage.workflows.signs import search as sign_search
from estampage.workflows.signs.results import boxes_of
from estampage.workflows.texts.search import TextHit, TextHits, find_parallels, find_phrase, signs_of_hit

CROP_PX = 480
AROUND_HIT_MM = 8

TextSearch = Literal["phrase", "parallels"]

router = APIRouter()


@router.get("/scans/{key}/crop")
def crop(bench: Bench, key: str, box: Annotated[list[Number], Query(min_length=4, max_length=4)]) -> Response:
    """A part of the original, by its pixels. What lies beyond its right and lower edges is white."""
    grey = scan_picture(bench.collection, bench.collection.scan(key)).grey
    x1, y1, x2, y2 = np.clip(box, 0, 2 * max(grey.shape)).round().astype(int).tolist()
    if not (inside := grey[y1:y2, x1:x2]).size:
        raise EstampageError(tr("This part lies outside the picture."))
    part = Image.new("L", (x2 - x1, y2 - y1), 255)
    part.paste(Image.fromarray(inside))
    part.thumbnail((CROP_PX, CROP_PX))
    return picture(encoded(part, "JPEG"))


@router.get("/signs/labelled")
def labelled(bench: Bench, label: Name, page: Paging, but: Name = "") -> Json:
    """`but` is the `id` of an occurrence to leave out."""
    found = [one for one in sign_search.occurrences_of_label(bench.collection, label) if _id(one) != but]
    return _occurrences(bench.collection, found, page) | {"total": len(found)}


@router.get("/scans/{key}/signs/{id_}/alike")
def alike(bench: Bench, key: str, id_: str, page: Paging) -> Json:
    found = sign_search.occurrences_of_sign(
        bench.collection, bench.collection.scan(key), id_, top=page.end + 1
    )
    return _occurrences(bench.collection, found, page)


@router.post("/signs/alike")
def like_picture(bench: Bench, file: UploadFile, page: Paging) -> Json:
    upload = bench.uploads.begin()
    with bench.uploads.using(upload) as folder:
        bench.uploads.receive(upload, name := file.filename or "", file.file)
        grey = open_picture(folder / name).grey
    return _occurrences(
        bench.collection, sign_search.occurrences_of_picture(bench.collection, grey, top=page.end + 1), page
    )


def _id(one: sign_search.Occurrence) -> str:
    return f"{one.scan.key} {one.sign.id}"


def _occurrences(collection: Collection, found: list[sign_search.Occurrence], page: PageAsked) -> Json:
    items = [
        {
            "id": _id(one),
            "scan": scan_json(collection, one.scan),
            "sign": one.sign.id,
            "written": one.sign.written,
            "box_px": one.sign.box_px,
        }
        for one in found[page.start : page.end]
    ]
    return {"items": items, "more": len(found) > page.end}


@router.post("/texts/{kind}")
def search(bench: Bench, kind: TextSearch, words: Name, page: Paging) -> Json:
    """A job, since the first search gathers all the texts."""

    def work(progress: Progress) -> Json:
        hits = _hits(bench.collection, kind, words, page.end + 1, progress)
        items = [
            _hit_json(bench.collection, hit) | {"id": place}
            for place, hit in enumerate(hits[page.start : page.end], page.start)
        ]
        if kind == "phrase":
            return page.answer(items, len(hits))
        own, side = bench.collection.fragment_and_side(words)
        sides = [own.side(side)] if side else own.sides
        return {
            "items": items,
            "more": len(hits) > page.end,
            "own": {
                "name": own.label(side) if side else own.id,
                "text": [line for one in sides for line in one.transcription],
            },
        }

    return bench.jobs.start(tr_later("Searching the texts"), work)


@router.get("/texts/{kind}/table")
def save(bench: Bench, kind: TextSearch, words: Name, page: Paging) -> Response:
    """Every hit of a phrase, or as many parallels as were shown."""
    return download("texts.xlsx", _hits(bench.collection, kind, words, page.end, silent).write_table)


def _hits(collection: Collection, kind: TextSearch, words: str, top: int, progress: Progress) -> TextHits:
    if kind == "phrase":
        return find_phrase(collection, words, progress=progress)
    return find_parallels(collection, words, top=top, progress=progress)


def _hit_json(collection: Collection, hit: TextHit) -> Json:
    """Where the matching signs have boxes, `frame_px` is the part of the scan that shows them."""
    fragments = [collection.fragment(name) for name in ([hit.scan_key] if hit.scan_key else hit.ids)]
    scans = (
        [collection.scan(hit.scan_key)]
        if hit.scan_key
        else [scan for one in fragments for scan in one.scans_of(hit.side)[:1]]
    )
    shown = {
        "name": hit.label,
        "fragment": fragments[0].id,
        "parts": hit.parts,
        "typed": hit.typed,
        "score": hit.score,
    }
    shown["scans"] = [scan_json(collection, scan) for scan in scans]
    try:
        signs = signs_of_hit(collection, hit)
    except EstampageError:  # A lost picture hides no text.
        return shown
    if not signs:
        return shown
    boxes, reach = boxes_of(signs), AROUND_HIT_MM / scans[0].mm_per_px
    frame = np.concatenate([boxes[:, :2].min(axis=0) - reach, boxes[:, 2:].max(axis=0) + reach]).clip(0)
    return shown | {"sign": signs[0].id, "boxes_px": boxes.tolist(), "frame_px": frame.round().tolist()}
