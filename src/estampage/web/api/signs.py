"""The signs on a scan, their readings, and the catalogue."""

import math
from pathlib import Path

from fastapi import APIRouter, Response
from PIL import Image
from pydantic import BaseModel

from estampage.collection import kinds
from estampage.errors import EstampageError
from estampage.exchange.html import data_uri
from estampage.exchange.sign_drawings import FONT_SUFFIXES
from estampage.exchange.sign_files import read_catalogue, read_corpus
from estampage.progress import Progress
from estampage.signs.order import Order
from estampage.web.shapes import Count, Line, Name, picture, scan_json
from estampage.web.uploads import as_known, files_in, tables_in
from estampage.web.workbench import Bench, Json
from estampage.workflows.scans.pictures import encoded, page_box_px
from estampage.workflows.signs import catalogue as sign_catalogue
from estampage.workflows.signs import edits as sign_edits
from estampage.workflows.signs import reading as signs
from estampage.workflows.signs import search as sign_search
from estampage.workflows.signs.identify import coverage
from estampage.workflows.signs.ordering import reorder_signs

OCCURRENCES = 12

router = APIRouter()


@router.get("/scans/{key}/signs")
def scan_signs(bench: Bench, key: str) -> Json:
    collection, scan = bench.collection, bench.collection.scan(key)
    order_version, settings = (
        collection.version(kinds.SIGN_ORDER, key),
        sign_catalogue.reading_settings(collection),
    )
    found = signs.scan_signs(collection, scan)
    return {
        "scan": scan_json(collection, scan) | {"box_px": page_box_px(collection, scan)},
        "catalogue": {"name": settings.name, "version": settings.archive},
        "order_version": order_version,
        "transcription": signs.transcription(found),
        "signs": [_sign_json(sign) for sign in found],
    }


class Reading(BaseModel):
    scan: Name = ""


@router.post("/signs/read")
def read(bench: Bench, asked: Reading) -> Json:
    """Find and identify the signs of one scan, or of all."""

    def work(progress: Progress) -> Json:
        scans = [bench.collection.scan(asked.scan)] if asked.scan else bench.collection.scans()
        count, failures = 0, []
        for scan, found in signs.read_scans(bench.collection, scans, progress):
            if isinstance(found, EstampageError):
                failures.append(f"{scan.label}: {found}")
            else:
                count += len(found)
        return {"lines": [f"Scans: {len(scans) - len(failures):,}. Signs: {count:,}."], "failures": failures}

    return bench.jobs.start("Finding signs" if asked.scan else "Reading all scans", work)


class Shape(BaseModel):
    polygon_px: Line


@router.post("/scans/{key}/signs")
def draw(bench: Bench, key: str, asked: Shape) -> Json:
    with bench.step() as answer:
        scan = bench.collection.scan(key)
        answer["sign"] = sign_edits.add_sign(bench.collection, scan, asked.polygon_px, author=bench.author)
    return answer


@router.put("/scans/{key}/signs/{id_}/polygon")
def move(bench: Bench, key: str, id_: str, asked: Shape) -> Json:
    with bench.step() as answer:
        sign_edits.move_sign(
            bench.collection, bench.collection.scan(key), id_, asked.polygon_px, author=bench.author
        )
    return answer


class Label(BaseModel):
    label: Name
    seen: Name
    """The confirmed label that the page showed."""


@router.put("/scans/{key}/signs/{id_}/label")
def confirm(bench: Bench, key: str, id_: str, asked: Label) -> Json:
    collection, scan = bench.collection, bench.collection.scan(key)
    with bench.step() as answer:
        now = next((sign.confirmed for sign in signs.placed_signs(collection, scan) if sign.id == id_), "")
        if now not in (asked.seen, ""):
            raise EstampageError(f"This sign was read as {now} elsewhere meanwhile.")
        sign_edits.confirm_sign(collection, scan, id_, asked.label, author=bench.author)
    return answer


@router.delete("/scans/{key}/signs/{id_}")
def delete(bench: Bench, key: str, id_: str) -> Json:
    with bench.step() as answer:
        sign_edits.delete_sign(bench.collection, bench.collection.scan(key), id_, author=bench.author)
    return answer


class Ordering(BaseModel):
    lines: list[list[Name]]
    version: Count


@router.put("/scans/{key}/order")
def reorder(bench: Bench, key: str, asked: Ordering) -> Json:
    with bench.step() as answer:
        bench.collection.require_version(kinds.SIGN_ORDER, key, asked.version)
        reorder_signs(bench.collection, bench.collection.scan(key), asked.lines, author=bench.author)
    return answer


@router.get("/scans/{key}/signs/{id_}/occurrences")
def occurrences(bench: Bench, key: str, id_: str) -> Json:
    """The other signs that have this one's label, and those that look most like it."""
    collection, scan = bench.collection, bench.collection.scan(key)
    label = signs.scan_sign(collection, scan, id_).label
    labelled = sign_search.occurrences_of_label(collection, label) if label else []
    others = [one for one in labelled if (one.scan.key, one.sign.id) != (key, id_)]
    alike = sign_search.occurrences_of_sign(collection, scan, id_, top=OCCURRENCES)

    def shown(found: list[sign_search.Occurrence]) -> list[Json]:
        return [
            {
                "scan": scan_json(collection, one.scan),
                "sign": _sign_json(one.sign),
                "picture": data_uri(sign_search.sign_picture(collection, one.scan, one.sign), longest_px=128),
            }
            for one in found
        ]

    return {"count": len(others), "labelled": shown(others[: 2 * OCCURRENCES]), "alike": shown(alike)}


@router.get("/catalogue/examples/{number}")
def example(bench: Bench, number: int) -> Response:
    return picture(encoded(Image.fromarray(sign_catalogue.example_picture(bench.collection, number)), "JPEG"))


class Choice(BaseModel):
    corpus: Name = ""
    """The upload of a corpus, if there is one."""
    order: Order = "right-to-left"


@router.post("/uploads/{upload}/catalogue")
def choose_catalogue(bench: Bench, upload: str, asked: Choice) -> Json:
    def work(progress: Progress) -> Json:
        corpus: list[str] = []
        if asked.corpus:
            with bench.uploads.using(asked.corpus) as folder:
                corpus = [line for path in files_in(folder) for line in read_corpus(path)]
        warnings: list[str] = []
        with bench.uploads.using(upload) as folder:
            source = _catalogue_in(folder)
            catalogue = read_catalogue(source, lambda warning: warnings.append(as_known(warning, folder)))
        progress("Indexing the catalogue", 0, 0)
        name = next(iter(source.relative_to(folder).parts), "catalogue")
        sign_catalogue.choose_catalogue(
            bench.collection, catalogue, name, corpus=corpus, order=asked.order, author=bench.author
        )
        identifier = sign_catalogue.collection_identifier(bench.collection)
        assert identifier
        counts = f"Pictures: {len(catalogue.signs):,}. Labels: {len(catalogue.labels):,}."
        return {"lines": [counts, coverage(identifier)], "failures": warnings}

    return bench.jobs.start("Reading the catalogue", work)


def _catalogue_in(folder: Path) -> Path:
    """The table of pictures or the font, if one was chosen; else the chosen folder."""
    tables = [table for table, named in tables_in(folder).items() if named]
    found = tables or [path for path in files_in(folder) if path.suffix.lower() in FONT_SUFFIXES]
    if len(found) > 1:
        raise EstampageError(
            f"Which is the catalogue: {' or '.join(path.name for path in found)}? Choose one."
        )
    chosen = list(folder.iterdir())
    return found[0] if found else chosen[0] if len(chosen) == 1 and chosen[0].is_dir() else folder


def _sign_json(sign: signs.ScanSign) -> Json:
    fields = ("id", "polygon_px", "confirmed", "label", "written", "line", "unfamiliar")
    candidates = [
        {"label": one.label, "belief": math.exp(one.score), "example": one.example} for one in sign.candidates
    ]
    return {name: getattr(sign, name) for name in fields} | {"candidates": candidates}
