"""Comparing the hands of a collection's signs."""

import secrets
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from estampage.errors import EstampageError
from estampage.messages import tr, tr_later
from estampage.progress import Progress
from estampage.web.api.files import download
from estampage.web.shapes import Count, Name, Note
from estampage.web.workbench import Bench, Json
from estampage.workflows.hands.collection_signs import column_label, value_label
from estampage.workflows.hands.compare import collection_choices, compare_collection, hands_json

router = APIRouter()


@router.get("/hands/choices")
def choices(bench: Bench) -> list[Json]:
    """As lists, since a browser would reorder the keys that look like numbers."""
    found = collection_choices(bench.collection)
    return [
        {
            "column": column,
            "label": column_label(column),
            "values": [(value, count, value_label(column, value)) for value, count in counts.items()],
        }
        for column, counts in found.items()
    ]


class Question(BaseModel):
    by: Name | None
    groups: list[Note] = []
    where: dict[Name, list[Note]] = {}
    method: Literal["strokes", "bone2vec"] = "strokes"
    dimensions: Count | None = None
    window: Count | None = None
    size_px: Count | None = None
    epochs: Count | None = None


@router.post("/hands/compare")
def compare(bench: Bench, asked: Question) -> Json:
    def work(progress: Progress) -> Json:
        result, token = (
            compare_collection(bench.collection, progress=progress, **dict(asked)),
            secrets.token_hex(6),
        )
        bench.last_hands = token, result
        found = hands_json(result)
        return found | {"groups": list(found["groups"].items()), "token": token}

    return bench.jobs.start(tr_later("Comparing hands"), work)


@router.get("/hands/{token}/{form}")
def save(bench: Bench, token: str, form: Literal["html", "xlsx"]) -> Response:
    kept, result = bench.last_hands
    if kept != token:
        raise EstampageError(tr("This comparison is no longer kept. Compare again, and then save it."))
    return download(f"hands.{form}", result.write_report if form == "html" else result.write_table)
