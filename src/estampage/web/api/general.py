"""What every view needs: its words, the jobs and the log."""

import json
from importlib.resources import files
from typing import Literal

from fastapi import APIRouter

from estampage.web.shapes import step_json
from estampage.web.workbench import Bench, Json

HISTORY_LENGTH = 100
POLL_S = 0.3

router = APIRouter()


@router.get("/words/{language}")
def words(language: Literal["zh-Hans", "zh-Hant"]) -> Json:
    """The Chinese for the `page`'s phrases and the `server`'s. Traditional forms derive from simplified."""
    import opencc

    spell = opencc.OpenCC("s2tw").convert if language == "zh-Hant" else str
    return {
        name: json.loads(spell((files("estampage.web") / "words" / f"{name}.json").read_text("utf-8")))
        for name in ("page", "server")
    }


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
def history(bench: Bench) -> list[Json]:
    return [step_json(step) for step in bench.collection.history(HISTORY_LENGTH)]


@router.delete("/history/{action}")
def undo(bench: Bench, action: int) -> Json:
    return step_json(bench.collection.undo(action, author=bench.author))
