"""Searching for joins and duplicates, the queue of what was found, and verdicts."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from estampage.collection import Collection, kinds
from estampage.exchange.html import data_uri
from estampage.imaging.geometry import Pose
from estampage.progress import Progress
from estampage.web.candidates import duplicate_card, group_card, join_card, verdict_card
from estampage.web.shapes import Name, Note, PoseNumbers
from estampage.web.workbench import Bench, Json
from estampage.workflows import review
from estampage.workflows.duplicates.links import compare_scans
from estampage.workflows.duplicates.reports import duplicate_overlay
from estampage.workflows.duplicates.search import find_duplicates
from estampage.workflows.joins.assemblies import assemblies
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.proposals import propose_groups
from estampage.workflows.joins.queue import stored_joins
from estampage.workflows.joins.search import find_joins
from estampage.workflows.joins.verdicts import read_verdicts

OVERLAY_PX = 1200
PROPOSING_JOINS = 500

router = APIRouter()


@router.get("/queue/{name}")
def queue(
    bench: Bench, name: Literal["open", "join", "duplicate", "deferred", "decided", "groups"]
) -> list[Json]:
    collection = bench.collection
    if name == "decided":
        return _decided(collection)
    if name == "groups":
        return _groups(collection)
    found = (
        review.deferred_candidates(collection)
        if name == "deferred"
        else review.open_candidates(collection, "" if name == "open" else name)
    )
    return [
        join_card(collection, one) if isinstance(one, Join) else duplicate_card(collection, one)
        for one in found
    ]


class JoinSearch(BaseModel):
    fragment: Name = ""
    book: Name = ""
    method: Literal["learned", "eem"] = "learned"
    any_rotation: bool = False


@router.post("/search/joins")
def search_joins(bench: Bench, asked: JoinSearch) -> Json:
    """The result of a search for one fragment is its partners."""

    def work(progress: Progress) -> list[Json]:
        results = find_joins(bench.collection, progress=progress, **dict(asked))
        return [
            join_card(bench.collection, one) for one in results.best(results.top if asked.fragment else 0)
        ]

    return bench.jobs.start("Searching for partners" if asked.fragment else "Searching for joins", work)


@router.post("/search/duplicates")
def search_duplicates(bench: Bench) -> Json:
    return bench.jobs.start(
        "Searching for duplicates",
        lambda progress: len(find_duplicates(bench.collection, progress=progress).searched or ()),
    )


@router.get("/overlays/{a}/{b}")
def overlay(bench: Bench, a: str, b: str) -> Json:
    """Two scans laid on each other: each alone, and the lines of both."""
    collection = bench.collection
    pair = compare_scans(collection, collection.scan(a), collection.scan(b))
    laid = duplicate_overlay(collection, pair, longest_px=OVERLAY_PX)
    pictures = {name: data_uri(image, longest_px=OVERLAY_PX) for name, image in vars(laid).items()}
    return pictures | {"size": laid.a.shape[::-1]}


class Verdict(BaseModel):
    kind: Literal["join", "duplicate"]
    a: Name
    b: Name
    b_to_a: PoseNumbers | None = None
    ruling: review.Ruling
    seen: Name
    note: Note = ""


@router.post("/verdicts")
def rule(bench: Bench, asked: Verdict) -> Json:
    collection, a, b = bench.collection, bench.collection.scan(asked.a), bench.collection.scan(asked.b)
    logged = {"seen": asked.seen, "author": bench.author, "note": asked.note}
    if asked.kind == "duplicate":
        compare_scans(
            collection, a, b
        )  # It may start threads that read the collection, so not under the lock.
    with bench.step() as answer:
        if asked.kind == "duplicate":
            review.rule_on_duplicate(collection, a, b, asked.ruling, **logged)
        else:
            pose = Pose(*asked.b_to_a) if asked.b_to_a else None
            review.rule_on_join(collection, a, b, pose, asked.ruling, **logged)
    return answer


def _decided(collection: Collection) -> list[Json]:
    verdicts = [
        (kind.name, one)
        for kind in (kinds.JOIN, kinds.DUPLICATE)
        for one in read_verdicts(collection, kind)
        if one.status in ("accepted", "rejected") and len(one.pair) == 2
    ]
    verdicts.sort(key=lambda one: -one[1].step.id)
    return [verdict_card(collection, *one) for one in verdicts[: 5 * review.QUEUE_LENGTH]]


def _groups(collection: Collection) -> list[Json]:
    results = stored_joins(collection)
    proposed = propose_groups(collection, results.best(PROPOSING_JOINS)) if results else []
    return [group_card(collection, one.placements, one.joins) for one in proposed] + [
        group_card(collection, layout, []) for layout in assemblies(collection)
    ]
