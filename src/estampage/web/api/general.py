"""What every view needs: its words and rules, the jobs and the history."""

from fastapi import APIRouter

from estampage.cache import short_hash
from estampage.imaging.scale import DPI_RANGE
from estampage.messages import page_phrases, tr
from estampage.names import MEDIUM_NAMES, SIDE_NAMES
from estampage.properties import PROPERTIES
from estampage.web.api.catalogue import ORDERS
from estampage.web.candidates import REASONS
from estampage.web.shapes import (
    LONGEST_NAME,
    LONGEST_NOTE,
    LONGEST_PAGE,
    MOST_PIECES,
    Count,
    Paging,
    step_json,
)
from estampage.web.workbench import Bench, Json
from estampage.workflows.pairs.queue import PAIRS_AHEAD

POLL_S = 0.3

router = APIRouter()


@router.get("/setup")
def setup(bench: Bench) -> Json:
    """The page's phrases in the language asked for, and every limit and choice that it shows."""
    folder = bench.collection.folder.resolve()
    return {
        "phrases": page_phrases(),
        "collection": {"name": folder.name, "token": short_hash(ascii(folder))},
        "limits": {
            "name": LONGEST_NAME,
            "note": LONGEST_NOTE,
            "page": LONGEST_PAGE,
            "pieces": MOST_PIECES,
            "ahead": PAIRS_AHEAD,
            "dpi": DPI_RANGE,
        },
        "sides": [(side, tr(name).capitalize()) for side, name in SIDE_NAMES.items()],
        "media": [(medium, tr(name).capitalize()) for medium, name in MEDIUM_NAMES.items()],
        "orders": [(order, tr(name)) for order, name in ORDERS.items()],
        "properties": [
            {"name": prop.name, "key": prop.key, "label": tr(prop.label), "choices": prop.choices()}
            for prop in PROPERTIES
        ],
        "reasons": [(tr(label), tr(sentence)) for label, sentence in REASONS],
    }


@router.get("/clock")
def clock(bench: Bench) -> int:
    """Rises with every change, so that a tab can tell whether it has missed any."""
    return bench.collection.clock


@router.get("/jobs")
def running_jobs(bench: Bench) -> list[Json]:
    return [job.to_json() for job in bench.jobs.running()]


@router.get("/jobs/{id_}")
def job_state(bench: Bench, id_: str) -> Json:
    """Answers the moment that the job ends, or else in time to show its progress."""
    job = bench.jobs.get(id_)
    job.ended.wait(POLL_S)
    return job.to_json()


@router.delete("/jobs/{id_}")
def cancel_job(bench: Bench, id_: str) -> None:
    bench.jobs.get(id_).stopping = True


@router.get("/history")
def history(bench: Bench, page: Paging, before: Count = 0) -> Json:
    """Paged by the number of the last step shown, since new steps shift every place."""
    steps = bench.collection.history(page.count + 1, before=before or None)
    return {"items": [step_json(step) for step in steps[: page.count]], "more": len(steps) > page.count}


@router.post("/history/{number}/undo")
def undo(bench: Bench, number: Count) -> Json:
    return step_json(bench.collection.undo(number, author=bench.author))


@router.post("/history/{number}/redo")
def redo(bench: Bench, number: Count) -> Json:
    return step_json(bench.collection.redo(number, author=bench.author))
