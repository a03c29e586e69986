"""Long work in the background, with progress, that can be cancelled."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any, Literal

from estampage.collection import Step
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.progress import Progress
from estampage.web.faults import in_words

KEPT_JOBS = 20

State = Literal["running", "done", "failed", "cancelled"]
Work = Callable[[Progress], Any]
Recording = Callable[[], AbstractContextManager[list[Step]]]
"""Gathers the steps that a block takes, as `Collection.recording` does."""


def step_name(step: Step) -> dict[str, Any]:
    """Name a step for the page. After a backup is restored, the number alone could mean another."""
    return {"id": step.id, "uid": step.uid}


class _Cancelled(Exception):
    pass


@dataclass(eq=False)
class Job:
    title: str
    """A template, so that each tab reads it in its own language."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    state: State = "running"
    step: tuple[str, int, int] = ("", 0, 0)
    result: Any = None
    error: str = ""
    steps: list[dict[str, Any]] = field(default_factory=list)
    """What it added to the history, even if it failed or was cancelled."""
    keeps_results: bool = False
    stopping: bool = False
    ended: threading.Event = field(default_factory=threading.Event)

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.stopping:
            raise _Cancelled
        self.step = stage, int(done), int(total)

    def to_json(self) -> dict[str, Any]:
        shown = {name: value for name, value in vars(self).items() if name != "ended"}
        return shown | {"title": tr(self.title)}


class Jobs:
    """Each job has a thread, so a quick one never waits for a slow one. Those of one title take turns."""

    def __init__(self, recording: Recording = lambda: nullcontext([])) -> None:
        self._recording = recording
        self._jobs: dict[str, Job] = {}
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._listing = threading.Lock()
        self.last_results = ""
        """The id of the last job to end of those with `keeps_results`."""

    def start(self, title: str, work: Work, *, keeps_results: bool = False) -> dict[str, Any]:
        """Start a job. If it `keeps_results` that views show, every tab is refreshed when it ends."""
        job = Job(title, step=(tr("Waiting"), 0, 0), keeps_results=keeps_results)
        with self._listing:
            for old in [one for one in self._jobs.values() if one.ended.is_set()][:-KEPT_JOBS]:
                del self._jobs[old.id]
            self._jobs[job.id], turn = job, self._turns[title]
        threading.Thread(target=copy_context().run, args=[self._run, job, work, turn], daemon=True).start()
        return job.to_json()

    def get(self, id_: str) -> Job:
        if (job := self._jobs.get(id_)) is None:
            raise EstampageError(tr("This job is no longer known. The server may have been restarted."))
        return job

    def running(self) -> list[Job]:
        with self._listing:
            return [job for job in self._jobs.values() if not job.ended.is_set()]

    def stop_all(self, *, wait_s: float = 5.0) -> None:
        for job in (running := self.running()):
            job.stopping = True
        for job in running:
            job.ended.wait(wait_s)

    def _run(self, job: Job, work: Work, turn: threading.Lock) -> None:
        """Do a job's work in its turn, and note how it ended."""
        taken: list[Step] = []
        state: State = "done"
        try:
            while not turn.acquire(timeout=0.1):
                job.progress(tr("Waiting"), 0, 0)
            try:
                job.progress(tr("Starting"), 0, 0)
                with self._recording() as taken:
                    job.result = work(job.progress)
            finally:
                turn.release()
        except _Cancelled:
            state = "cancelled"
        except Exception as error:
            job.error, state = in_words(error), "failed"
        job.steps = [step_name(step) for step in taken]
        self.last_results = job.id if job.keeps_results else self.last_results
        job.state = state  # Last, since the page stops asking once it has seen this.
        job.ended.set()
