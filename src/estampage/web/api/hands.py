"""Comparing the hands of a collection's signs."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from estampage.web.shapes import Name, Note
from estampage.web.workbench import Bench, Json
from estampage.workflows.hands.compare import collection_choices, compare_collection, hands_json

router = APIRouter()


@router.get("/hands/choices")
def choices(bench: Bench) -> list[Json]:
    """As lists, since a browser would reorder the keys that look like numbers."""
    found = collection_choices(bench.collection)
    return [{"column": column, "values": list(counts.items())} for column, counts in found.items()]


class Question(BaseModel):
    by: Name | None
    groups: list[Note] = []
    where: dict[Name, list[Note]] = {}
    method: Literal["strokes", "bone2vec"] = "strokes"


@router.post("/hands/compare")
def compare(bench: Bench, asked: Question) -> Json:
    return bench.jobs.start(
        "Comparing hands",
        lambda progress: hands_json(compare_collection(bench.collection, progress=progress, **dict(asked))),
    )
