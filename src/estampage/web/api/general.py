"""What every view needs: its words and rules, the jobs and the history."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from estampage.cache import short_hash
from estampage.collection.database import AMONG, listed
from estampage.collection.log import Reversal
from estampage.collection.wording import values_set
from estampage.errors import EstampageError
from estampage.imaging.scale import DPI_RANGE
from estampage.messages import listing, page_phrases, tr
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
    Name,
    Paging,
    step_json,
)
from estampage.web.workbench import Bench, Json
from estampage.workflows.exporting.catalogue.export import FRAGMENTS_IN_A_VOLUME
from estampage.workflows.pairs.queue import PAIRS_AHEAD
from estampage.workflows.properties import filter_choices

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
            "volume": FRAGMENTS_IN_A_VOLUME,
            "ahead": PAIRS_AHEAD,
            "dpi": DPI_RANGE,
        },
        "sides": [(side, tr(name).capitalize()) for side, name in SIDE_NAMES.items()],
        "media": [(medium, tr(name).capitalize()) for medium, name in MEDIUM_NAMES.items()],
        "orders": [(order, tr(name)) for order, name in ORDERS.items()],
        "properties": [
            {
                "name": prop.name,
                "key": prop.key,
                "label": tr(prop.label),
                "choices": filter_choices(bench.collection, prop),
            }
            for prop in PROPERTIES
        ],
        "reasons": [(tr(label), tr(sentence)) for label, sentence in REASONS],
    }


@router.get("/stamp")
def stamp(bench: Bench) -> str:
    """Name the present state, so that a tab can tell whether it has missed a change."""
    return bench.stamp()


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
    items = [step_json(step) | {"values": values_set(bench.collection, step)} for step in steps[: page.count]]
    return {"items": items, "more": len(steps) > page.count}


class NamedStep(BaseModel):
    id: Count
    uid: Name


class Deed(BaseModel):
    """The steps, oldest first, of one thing that was done on the page. An import has many."""

    steps: Annotated[list[NamedStep], Field(min_length=1)]


@router.post("/history/{how}")
def reverse(bench: Bench, how: Reversal, asked: Deed) -> Json:
    """Undo or redo all the steps, or none. Those that are that way already are passed over."""
    collection, numbers = bench.collection, listed(one.id for one in asked.steps)
    # One step passes the gate by itself, where its refusal can name the step that is in the way.
    with collection.gate() if asked.steps[1:] else collection.database.transaction():
        steps = collection.log.steps(f"id {AMONG}", numbers)
        if {(step.id, step.uid) for step in steps} != {(one.id, one.uid) for one in asked.steps}:
            raise EstampageError(tr("This was changed elsewhere meanwhile. Look again at how it now stands."))
        due = [step for step in steps if step.reverses or step.undone == (how == "redo")] or steps
        for step in due if how == "undo" else reversed(due):
            (collection.undo if how == "undo" else collection.redo)(step.id, author=bench.author)
    return {"summary": listing([step.summary for step in reversed(due)], 3)}
