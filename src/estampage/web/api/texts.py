"""Searching what is written: for a sign, by its label or its picture, and in the texts."""

from dataclasses import asdict
from itertools import permutations
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Depends, Query, Request, Response, UploadFile
from PIL import Image
from pydantic import BaseModel

from estampage.collection import Collection
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.imaging.opening import open_picture
from estampage.messages import tr, tr_later
from estampage.progress import Progress, silent
from estampage.properties import PROPERTIES
from estampage.texts.parts import PART_NAMES
from estampage.web.api.files import download
from estampage.web.shapes import LONGEST_NAME, Name, Number, PageAsked, Paging, picture, scan_json
from estampage.web.workbench import Bench, Json
from estampage.workflows.scans.pictures import encoded
from estampage.workflows.signs import search as sign_search
from estampage.workflows.signs.results import boxes_of
from estampage.workflows.signs.variants import change_variants, typed_group, variant_groups
from estampage.workflows.texts.corpus import obverses
from estampage.workflows.texts.partners import TextPartner, find_text_partners
from estampage.workflows.texts.restoring import restore_text
from estampage.workflows.texts.search import TextHit, TextHits, find_parallels, find_phrase, signs_of_hit

CROP_PX = 480
AROUND_HIT_MM = 8

TextSearch = Literal["phrase", "parallels", "partners", "restore"]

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


@router.get("/signs/labelled/fragments")
def fragments_with_label(bench: Bench, label: Name) -> list[str]:
    """List every fragment that has the sign, for a working set."""
    return sorted(
        {one.scan.fragment_key for one in sign_search.occurrences_of_label(bench.collection, label)}
    )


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


def _read_filters(request: Request) -> dict[str, str]:
    """Read the filters of a phrase. Each property has a parameter under its key."""
    names = ("diviner", "date", "book", "working_set", *(prop.key for prop in PROPERTIES))
    return {name: request.query_params.get(name, "")[:LONGEST_NAME] for name in names}


Filters = Annotated[dict[str, str], Depends(_read_filters)]


class VariantList(BaseModel):
    """The groups as they were shown, and as they are to be."""

    seen: list[Name]
    groups: list[Name]


@router.get("/variants")
def list_variants(bench: Bench) -> Json:
    return {"groups": list(map(typed_group, variant_groups(bench.collection)))}


@router.put("/variants")
def set_variants(bench: Bench, asked: VariantList) -> Json:
    added, removed = (
        [one for one in own if one not in other] for own, other in permutations((asked.groups, asked.seen))
    )
    with bench.step() as answer:
        change_variants(bench.collection, added, removed, author=bench.author)
    return answer


@router.post("/texts/{kind}")
def search(bench: Bench, kind: TextSearch, page: Paging, filters: Filters, words: Name = "") -> Json:
    """A job, since the first search gathers all the texts."""

    def work(progress: Progress) -> Json:
        collection, end = bench.collection, page.end + 1
        if kind == "restore":
            items = [
                asdict(one)
                | {"formula": [(tr(PART_NAMES[name]), text) for name, text in one.formula.items()]}
                for one in restore_text(collection, words, progress=progress)
            ]
            return page.answer(_numbered(items[page.start : page.end], page), len(items))
        if kind == "partners":
            partners = list(find_text_partners(collection, [words], top=end, progress=progress))
            count, items = (
                len(partners),
                [_partner_json(collection, one) for one in partners[page.start : page.end]],
            )
        else:
            hits = _hits(collection, kind, words, filters, end, progress)
            count, items = len(hits), [_hit_json(collection, hit) for hit in hits[page.start : page.end]]
        if kind == "phrase":
            return page.answer(_numbered(items, page), count)
        own, side = collection.fragment_and_side(words)
        sides = [own.side(side)] if side else own.sides
        return {
            "items": _numbered(items, page),
            "more": count > page.end,
            "own": {
                "name": own.label(side) if side else own.id,
                "text": [line for one in sides for line in one.transcription],
            },
        }

    return bench.jobs.start(tr_later("Searching the texts"), work)


@router.get("/texts/phrase/fragments")
def fragments_with_phrase(bench: Bench, filters: Filters, words: Name = "") -> list[str]:
    """List every fragment that has a hit, for a working set."""
    return _hits(bench.collection, "phrase", words, filters, 0, silent).fragments()


@router.get("/texts/{kind}/table")
def save(
    bench: Bench,
    kind: Literal["phrase", "parallels", "partners"],
    page: Paging,
    filters: Filters,
    words: Name = "",
) -> Response:
    """Every hit of a phrase, or as many parallels or partners as were shown."""
    if kind == "partners":
        return download("texts.xlsx", find_text_partners(bench.collection, [words], top=page.end).write_table)
    return download("texts.xlsx", _hits(bench.collection, kind, words, filters, page.end, silent).write_table)


def _hits(
    collection: Collection,
    kind: TextSearch,
    words: str,
    filters: dict[str, str],
    top: int,
    progress: Progress,
) -> TextHits:
    if kind == "phrase":
        return find_phrase(collection, words, progress=progress, **filters)
    return find_parallels(collection, words, top=top, progress=progress)


def _numbered(items: list[Json], page: PageAsked) -> list[Json]:
    return [item | {"id": place} for place, item in enumerate(items, page.start)]


def _partner_json(collection: Collection, partner: TextPartner) -> Json:
    scans = obverses(collection.fragment(partner.b))[:1]
    return {
        "name": partner.b,
        "fragment": partner.b,
        "scans": [scan_json(collection, scan) for scan in scans],
        "text": partner.b_text,
        "score": partner.score,
        "reasons": partner.reasons,
    }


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
        "aligned": hit.aligned,
        "source": hit.source,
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
