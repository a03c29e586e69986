"""The signs on a scan, their readings and their order."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, Field

from estampage.cache import short_hash
from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_outlines
from estampage.errors import EstampageError
from estampage.messages import listing, tr, tr_later
from estampage.progress import Progress
from estampage.web.api.catalogue import choice_json
from estampage.web.shapes import Line, Name, Note, require_seen, scan_json
from estampage.web.workbench import Bench, Json, Workbench
from estampage.workflows.scans.pictures import page_box_px
from estampage.workflows.signs import edits, ordering
from estampage.workflows.signs.reading import pick_signs, placed_signs, read_scans, scan_signs
from estampage.workflows.signs.results import NO_EXAMPLE, ScanSign, inscriptions_of
from estampage.workflows.texts.edits import set_transcription

router = APIRouter()


@router.get("/scans/{key}/signs")
def signs_on(bench: Bench, key: str) -> Json:
    """`key` may be any name of a fragment or of one side."""
    collection, scan = bench.collection, bench.collection.scans_named(key)[0]
    inscriptions = [
        {
            "text": one.text,
            "ordered_by": one.ordered_by,
            "is_crack_note": one.is_crack_note,
            "signs": [_sign_json(sign) for sign in one.signs],
        }
        for one in inscriptions_of(scan_signs(collection, scan))
    ]
    return {
        "scan": scan_json(collection, scan)
        | {"box_px": page_box_px(collection, scan), "bone_px": _bone_px(collection, scan)},
        "choice": choice_json(collection, scan),
        "inscriptions": inscriptions,
        "typed": {"seen": collection.fragments([scan.fragment_key])[0].side(scan.side).transcription},
    }


def _bone_px(collection: Collection, scan: Scan) -> list[float] | None:
    """The box round the scan's outlines, unless they are doubtful."""
    outlined = scan_outlines(collection, scan)
    if outlined.doubt or not outlined.outlines:
        return None
    points = np.vstack([one.points_mm for one in outlined.outlines]) / scan.mm_per_px
    return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]


def _sign_json(sign: ScanSign) -> Json:
    fields: tuple[str, ...] = (
        "id",
        "polygon_px",
        "confirmed",
        "typed",
        "label",
        "written",
        "unfamiliar",
        "broken",
    )
    fields += ("gap_before", "gap_after")
    candidates = [
        {
            "label": one.label,
            "belief": math.exp(one.score),
            "example": None if one.example == NO_EXAMPLE else one.example,
        }
        for one in sign.candidates
    ]
    return {name: getattr(sign, name) for name in fields} | {"candidates": candidates, "seen": _token(sign)}


def _token(sign: ScanSign) -> str:
    """Names all that a person can decide about one sign, apart from its place in the order."""
    return short_hash([[float(x), float(y)] for x, y in sign.polygon_px], sign.confirmed)


class Reading(BaseModel):
    scan: Name = ""


@router.post("/signs/read")
def read(bench: Bench, asked: Reading) -> Json:
    """Find and identify the signs of one scan, or of all."""

    def work(progress: Progress) -> Json:
        scans = [bench.collection.scan(asked.scan)] if asked.scan else bench.collection.scans()
        count, failures = 0, []
        for scan, found in read_scans(bench.collection, scans, progress):
            if isinstance(found, EstampageError):
                failures.append(f"{scan.label}: {found}")
            else:
                count += len(found)
        line = tr("Scans: {scans:,}. Signs: {signs:,}.", scans=len(scans) - len(failures), signs=count)
        return {"lines": [line], "failures": failures}

    title = tr_later("Finding signs") if asked.scan else tr_later("Reading all scans")
    return bench.jobs.start(title, work, keeps_results=True)


class Shape(BaseModel):
    polygon_px: Line


class SignEdit(BaseModel):
    seen: Name


class Moving(Shape, SignEdit):
    pass


class Label(SignEdit):
    label: Name | None
    """None confirms the label that the sign shows. An empty one leaves it to the machine again."""


@router.post("/scans/{key}/signs")
def draw(bench: Bench, key: str, asked: Shape) -> Json:
    with bench.step() as answer:
        scan = bench.collection.scan(key)
        answer["notes"] += _giving_way(bench.collection, scan, asked)
        answer["sign"] = edits.add_sign(bench.collection, scan, asked.polygon_px, author=bench.author)
    return answer


@router.put("/scans/{key}/signs/{id_}/polygon")
def move(bench: Bench, key: str, id_: str, asked: Moving) -> Json:
    with _editing(bench, key, id_, asked) as (scan, answer):
        answer["notes"] += _giving_way(bench.collection, scan, asked, id_)
        edits.move_sign(bench.collection, scan, id_, asked.polygon_px, author=bench.author)
    return answer


@router.put("/scans/{key}/signs/{id_}/label")
def confirm(bench: Bench, key: str, id_: str, asked: Label) -> Json:
    with _editing(bench, key, id_, asked) as (scan, answer):
        edits.confirm_sign(bench.collection, scan, id_, asked.label, author=bench.author)
    return answer


@router.post("/scans/{key}/signs/{id_}/delete")
def delete(bench: Bench, key: str, id_: str, asked: SignEdit) -> Json:
    with _editing(bench, key, id_, asked) as (scan, answer):
        edits.delete_sign(bench.collection, scan, id_, author=bench.author)
    return answer


@contextmanager
def _editing(bench: Workbench, key: str, id_: str, asked: SignEdit) -> Iterator[tuple[Scan, Json]]:
    with bench.step() as answer:
        scan = bench.collection.scan(key)
        [sign] = pick_signs(placed_signs(bench.collection, scan), [id_], scan)
        require_seen(_token(sign), asked.seen)
        yield scan, answer
        answer["seen"] = next(
            (_token(one) for one in placed_signs(bench.collection, scan) if one.id == id_), ""
        )


def _giving_way(collection: Collection, scan: Scan, shape: Shape, moving: str = "") -> list[str]:
    hidden = {sign.id for sign in edits.replaced_signs(collection, scan, shape.polygon_px, moving=moving)}
    if not hidden:
        return []
    signs = listing([sign.written for sign in scan_signs(collection, scan) if sign.id in hidden])
    return [tr("These found signs lie under it, and return if it is moved or deleted: {signs}", signs=signs)]


@router.post("/scans/{key}/signs/{id_}/order/{how}")
def reorder(
    bench: Bench, key: str, id_: str, how: Literal["earlier", "later", "split", "merge", "reverse", "release"]
) -> Json:
    """It applies to the order as it stands. A step from the end of an inscription leads into the next."""
    collection, author = bench.collection, bench.author
    with bench.step() as answer:
        signs = scan_signs(collection, scan := collection.scan(key))
        [sign] = pick_signs(signs, [id_], scan)
        before, after = signs[: signs.index(sign)], signs[signs.index(sign) + 1 :]
        if how == "earlier" and before:
            ordering.place_sign(
                collection, scan, id_, before[-1].id, before=before[-1].line == sign.line, author=author
            )
        elif how == "later" and after:
            ordering.place_sign(
                collection, scan, id_, after[0].id, before=after[0].line != sign.line, author=author
            )
        elif how == "merge" and (earlier := [one for one in before if one.line != sign.line]):
            ordering.merge_inscriptions(collection, scan, earlier[-1].id, id_, author=author)
        elif how == "split":
            ordering.split_inscription(collection, scan, id_, author=author)
        elif how == "reverse":
            ordering.reverse_inscription(collection, scan, id_, author=author)
        elif how == "release":
            ordering.release_inscription(collection, scan, id_, author=author)
    return answer


class Path(BaseModel):
    signs: Annotated[list[Name], Field(min_length=1, max_length=2000)]


@router.post("/scans/{key}/inscriptions")
def group(bench: Bench, key: str, asked: Path) -> Json:
    with bench.step() as answer:
        ordering.group_signs(bench.collection, bench.collection.scan(key), asked.signs, author=bench.author)
    return answer


class Transcription(BaseModel):
    lines: Annotated[list[Note], Field(max_length=2000)]
    seen: list[str]


@router.put("/scans/{key}/transcription")
def transcribe(bench: Bench, key: str, asked: Transcription) -> Json:
    with bench.step() as answer:
        answer["notes"] += set_transcription(
            bench.collection, key, asked.lines, seen=asked.seen, author=bench.author
        )
        fragment, side = bench.collection.fragment_and_side(key)
        answer["seen"] = fragment.side(side).transcription
    return answer
