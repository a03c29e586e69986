"""Known joins: their poses and sources, the search measured by them, and tuning on them."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from estampage.collection.join_sources import JoinSource
from estampage.errors import EstampageError
from estampage.messages import tr, tr_later
from estampage.progress import Progress
from estampage.web.api.files import download
from estampage.web.queues import known_pair_card
from estampage.web.shapes import Count, Name, Note, scan_json
from estampage.web.workbench import Bench, Json
from estampage.workflows.joins.known.contacts import known_poses
from estampage.workflows.joins.known.evaluating import evaluate
from estampage.workflows.joins.known.evaluation import MISSES_SHOWN, recall_columns
from estampage.workflows.joins.known.importing import withdraw_join_source
from estampage.workflows.joins.options import queue_request
from estampage.workflows.joins.tuning import forget_tuning, tune_joins

router = APIRouter()


@router.post("/known/poses")
def find_poses(bench: Bench) -> Json:
    return bench.jobs.start(
        tr_later("Posing the known joins"),
        lambda progress: len(known_poses(bench.collection, progress=progress)),
    )


@router.get("/known/cards/{a}/{b}")
def other_pose(bench: Bench, a: str, b: str, pose: Count = 0) -> Json | None:
    """Show a known join, by two of its scans, in its best pose or in one of the next best."""
    return known_pair_card(bench.collection, bench.collection.scan(a), bench.collection.scan(b), pose)


class CitedPair(BaseModel):
    a: Name
    b: Name
    joined_by: Note
    published_in: Note


@router.post("/known/sources/withdraw")
def withdraw_source(bench: Bench, asked: CitedPair) -> Json:
    with bench.step() as answer:
        source = JoinSource(asked.joined_by, asked.published_in)
        withdraw_join_source(bench.collection, asked.a, asked.b, source, author=bench.author)
    return answer


@router.post("/known/evaluation")
def measure(bench: Bench) -> Json:
    """Start `evaluate`, with the options of the last search."""

    def work(progress: Progress) -> Json:
        asked = queue_request(bench.collection)
        found = bench.last_evaluation = evaluate(
            bench.collection,
            any_rotation=asked.options.any_rotation,
            pictures_only=asked.pictures_only,
            progress=progress,
        )
        misses = [
            {
                "title": f"{one.a} + {one.b}",
                "scans": [scan_json(bench.collection, it) for it in one.shown_scans],
            }
            for one in found.misses[:MISSES_SHOWN]
        ]
        recalls = [[heading, [one._asdict() for one in own]] for heading, own in found.recalls().items()]
        return {"lines": found.lines(), "columns": recall_columns(), "recalls": recalls, "misses": misses}

    return bench.jobs.start(tr_later("Testing the search"), work)


@router.get("/known/evaluation/{form}")
def save(bench: Bench, form: Literal["html", "xlsx"]) -> Response:
    if not (found := bench.last_evaluation):
        raise EstampageError(tr("Test the search first."))
    return download(f"evaluation.{form}", found.write_report if form == "html" else found.write_table)


@router.post("/known/tuning")
def tune(bench: Bench) -> Json:
    return bench.jobs.start(
        tr_later("Learning from the joins"),
        lambda progress: {"lines": tune_joins(bench.collection, progress=progress).lines(), "failures": []},
        keeps_results=True,
    )


@router.delete("/known/tuning")
def untune(bench: Bench) -> str:
    forget_tuning(bench.collection)
    return tr("The collection uses the shipped models.")
