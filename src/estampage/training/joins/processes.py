"""Running a job in a process of its own: torch and FAISS bring two OpenMP libraries, which abort on macOS."""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from importlib import import_module
from pathlib import Path

from estampage.progress import Progress, silent
from estampage.workers import Worker

POLL_S = 0.3


def call_in_process(module: str, function: str, *arguments: object, progress: Progress | None = None) -> None:
    """Call a function of `estampage.training.joins.<module>` in a new process, which alone imports it.

    If `progress` is given, the function gets one as its last argument. The process ends if `progress` raises.
    """
    from joblib import cpu_count

    with tempfile.TemporaryDirectory() as folder:
        (reports := Path(folder) / "progress").touch()
        work = partial(_call, module, function, arguments)
        with (
            reports.open(encoding="utf-8") as lines,
            ThreadPoolExecutor(1) as waiter,
            Worker(work, cpu_count()) as worker,
        ):
            job, unfinished = (
                waiter.submit(copy_context().run, worker.call, reports if progress else None),
                "",
            )
            while not wait([job], POLL_S).done:
                *whole, unfinished = (unfinished + lines.read()).split("\n")
                for line in whole:
                    (progress or silent)(*json.loads(line))
            job.result()


def _call(module: str, function: str, arguments: tuple[object, ...], reports: Path | None) -> None:
    work = getattr(import_module(f"estampage.training.joins.{module}"), function)
    if reports is None:
        work(*arguments)
        return
    with reports.open("a", encoding="utf-8", buffering=1) as file:
        work(*arguments, lambda *report: print(json.dumps(report), file=file))
