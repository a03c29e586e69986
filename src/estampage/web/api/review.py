"""Searching for joins and duplicates, the queue of what was found, and verdicts."""

from dataclasses import asdict
from itertools import groupby
from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import place_pair
from estampage.collection.kinds.kind import Matrix
from estampage.collection.kinds.pairs import Relation
from estampage.exchange.html import data_uri
from estampage.imaging.geometry import Pose
from estampage.messages import tr_later
from estampage.progress import Progress
from estampage.properties.values import in_words
from estampage.texts.splicing import spliced_text
from estampage.web.candidates import join_card
from estampage.web.queues import QueueName, present_card, queue_page, read_filters
from estampage.web.shapes import LONGEST_PAGE, JoinMethod, Name, Note, Paging, PoseNumbers, scan_json
from estampage.web.workbench import Bench, Json
from estampage.workflows.duplicates.links import compare_scans
from estampage.workflows.duplicates.methods import MethodName, duplicate_method
from estampage.workflows.duplicates.reports import duplicate_overlay
from estampage.workflows.duplicates.search import find_duplicates
from estampage.workflows.joins.options import queue_request
from estampage.workflows.joins.search import find_joins
from estampage.workflows.light_table.seams import measure_seams
from estampage.workflows.pairs import verdicts
from estampage.workflows.pairs.queue import PairFilter
from estampage.workflows.properties import fragment_properties
from estampage.workflows.signs.reading import scan_inscriptions
from estampage.workflows.texts.groups import text_as_laid

OVERLAY_PX = 1200

PairKind = Literal["join", "duplicate"]

router = APIRouter()


@router.get("/queue/{name}")
def queue(
    bench: Bench, name: QueueName, filters: Annotated[PairFilter, Depends(read_filters)], page: Paging
) -> Json:
    return queue_page(bench.collection, name, filters, page)


@router.get("/cards/{kind}/{a}/{b}")
def card(bench: Bench, kind: PairKind, a: str, b: str) -> Json | None:
    return present_card(bench.collection, kind, bench.collection.scan(a), bench.collection.scan(b))


class Search(BaseModel):
    book: Name = ""


class JoinSearch(Search, JoinMethod):
    working_set: Name = ""
    any_rotation: bool = False
    pictures_only: bool = False


@router.post("/search/joins")
def search_joins(bench: Bench, asked: JoinSearch) -> Json:
    return bench.jobs.start(
        tr_later("Searching for joins"),
        lambda progress: find_joins(bench.collection, progress=progress, **dict(asked)).pieces,
        keeps_results=True,
    )


class PartnerSearch(BaseModel):
    fragment: Name
    working_set: Name = ""
    count: Annotated[int, Field(ge=1, le=LONGEST_PAGE)] = 40


@router.post("/search/partners")
def search_partners(bench: Bench, asked: PartnerSearch) -> Json:
    def work(progress: Progress) -> Json:
        collection, count = bench.collection, asked.count
        queued = queue_request(collection)  # The same options give the queue's probabilities.
        results = find_joins(
            collection,
            fragment=asked.fragment,
            working_set=asked.working_set,
            any_rotation=queued.options.any_rotation,
            loops=queued.options.loops,
            pictures_only=queued.pictures_only,
            top=count + 1,
            progress=progress,
        )
        best, own = results.best(count + 1), collection.scans_named(asked.fragment)[0]
        return {
            "items": [join_card(collection, one) for one in best[:count]],
            "more": len(best) > count,
            "own": scan_json(collection, own),
            "by_text": [scan_json(collection, one.scan) for one in results.suggestions],
            "notices": results.notices(),
        }

    return bench.jobs.start(tr_later("Searching for partners"), work)


class DuplicateSearch(Search):
    method: MethodName = "learned"
    enhancement: Literal["stretch", "equalise"] | None = None
    every_pixel: bool = False


@router.post("/search/duplicates")
def search_duplicates(bench: Bench, asked: DuplicateSearch) -> Json:
    def work(progress: Progress) -> int:
        method = duplicate_method(asked.method, enhancement=asked.enhancement, every_pixel=asked.every_pixel)
        found = find_duplicates(bench.collection, book=asked.book, method=method, progress=progress)
        return len(found.searched or ())

    return bench.jobs.start(tr_later("Searching for duplicates"), work, keeps_results=True)


@router.get("/overlays/{a}/{b}")
def overlay(bench: Bench, a: str, b: str) -> Json | None:
    """Two scans laid on each other, each alone and the lines of both, if they can be; and how they agree."""
    collection = bench.collection
    pair = compare_scans(collection, collection.scan(a), collection.scan(b))
    if not pair.match:
        return None
    laid = duplicate_overlay(collection, pair, longest_px=OVERLAY_PX)
    return {
        "pictures": {name: data_uri(image, longest_px=OVERLAY_PX) for name, image in vars(laid).items()},
        "size": laid.a.shape[::-1],
        "evidence": asdict(pair.match.evidence),
        "relation": pair.relation,
        "scale_note": pair.scale_note,
    }


class Pair(BaseModel):
    kind: PairKind
    a: Name
    b: Name
    b_to_a: PoseNumbers | None = None

    def scans(self, collection: Collection) -> tuple[Scan, Scan]:
        return collection.scan(self.a), collection.scan(self.b)

    @property
    def pose(self) -> Pose | None:
        return Pose(*self.b_to_a) if self.b_to_a else None


@router.post("/pairs/context")
def context(bench: Bench, asked: Pair) -> Json:
    """Give each piece's catalogue entry and text, and the inscriptions that run across their seam."""
    collection = bench.collection
    a, b = asked.scans(collection)

    def draft(scan: Scan) -> list[str]:
        return [one.text for one in scan_inscriptions(collection, scan) if not one.is_crack_note]

    def entry(scan: Scan) -> Json:
        [fragment] = collection.fragments([scan.fragment_key])
        traits = in_words(fragment_properties(collection, [fragment.key])[fragment.key])
        return {"traits": traits, "text": fragment.side(scan.side).transcription or draft(scan)}

    if asked.pose and (seams := measure_seams(collection, place_pair(collection, a, b, asked.pose))):
        joined = seams[0].text
    else:
        joined = list(text_as_laid(collection, [(a, None), (b, None)])) if asked.kind == "join" else []
    crossing = [
        {
            "by_place": one.by_place,
            "parts": [
                {"side": "a" if id_ == a.fragment else "b", "text": spliced_text(list(run))}
                for id_, run in groupby(one.signs, key=lambda sign: sign.piece)
            ],
        }
        for one in joined
        if len(one.ids) > 1
    ]
    return {"a": entry(a), "b": entry(b), "crossing": crossing}


class Overlay(BaseModel):
    b_to_a_px: Matrix
    relation: Relation
    verified: bool


class Verdict(Pair):
    ruling: Literal["accepted", "rejected", "deferred", "retracted"]
    overlay: Overlay | None = None
    """For duplicates, that of the card."""
    seen: Name
    """The `view_token` of the card."""
    note: Note = ""


@router.post("/verdicts")
def rule(bench: Bench, asked: Verdict) -> Json:
    collection, ruling = bench.collection, asked.ruling
    logged: Json = {"author": bench.author, "note": asked.note}
    with bench.step(name_replaced=ruling != "retracted") as answer:
        a, b = asked.scans(collection)
        verdicts.require_view(collection, [a, b], asked.seen)
        if asked.kind == "duplicate":
            shown = verdicts.Overlay(**dict(asked.overlay)) if asked.overlay else None
            verdicts.rule_on_duplicate(
                collection, a, b, None if ruling == "retracted" else ruling, shown, **logged
            )
        elif ruling == "accepted":
            verdicts.accept_join(collection, a, b, asked.pose, **logged)
        elif ruling == "rejected":
            verdicts.reject_join(collection, a, b, asked.pose, **logged)
        elif ruling == "deferred":
            verdicts.defer_join(collection, a, b, asked.pose, **logged)
        else:
            verdicts.retract_join(collection, a.key, b.key, **logged)
    return answer
