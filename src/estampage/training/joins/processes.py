"""Running a job in a process of its own: torch and FAISS bring two OpenMP libraries, which abort on macOS."""

import json
import tempfile
from concurrent.futures import wait
from importlib import import_module
from pathlib import Path

from estampage.messages import current_language
from estampage.progress import Progress, silent

POLL_S = 0.3


def call_in_process(module: str, function: str, *arguments: object, progress: Progress | None = None) -> None:
    """Call a function of `estampage.training.joins.<module>` in a new process, which alone imports it.

    If `progress` is given, the function gets one as its last argument. The process ends if `progress` raises.
    """
    from joblib.externals.loky import ProcessPoolExecutor

    finished = False
    pool = ProcessPoolExecutor(1, env={"ESTAMPAGE_LANGUAGE": current_language()})
    with tempfile.TemporaryDirectory() as folder:
        (reports := Path(folder) / "progress").touch()
        try:
            job = pool.submit(_call, module, function, arguments, reports if progress else None)
            with reports.open(encoding="utf-8") as lines:
                unfinished = ""
                while not wait([job], POLL_S).done:
                    *whole, unfinished = (unfinished + lines.read()).split("\n")
                    for line in whole:
                        (progress or silent)(*json.loads(line))
            finished = True
            job.result()
        finally:
            pool.shutdown(kill_workers=not finished)


def _call(module: str, function: str, arguments: tuple[object, ...], reports: Path | None) -> None:
    work = getattr(import_module(f"estampage.training.joins.{module}"), function)
    if reports is None:
        work(*arguments)
        return
    with reports.open("a", encoding="utf-8", buffering=1) as file:
        work(*arguments, lambda *report: print(json.dumps(report), file=file))
