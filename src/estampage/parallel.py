"""Run blocks of work on every core, or on a cluster."""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from estampage.errors import EstampageError
from estampage.messages import Language, current_language, speaking, tr

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_PROCESSES = 60  # Windows cannot wait on more.
PICTURE_PROCESSES = 4
"""For jobs that open pictures. Each process may hold a colour folio, which takes most of a gigabyte."""
_BLOCKS_AHEAD_PER_WORKER = 8
_THREAD_VARIABLES = (
    *(f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")),
    *("VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM", "LOKY_MAX_CPU_COUNT"),
)


def in_blocks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cut `items` into consecutive blocks of at most `size`."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def attempt_each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result | EstampageError]:
    """An item that fails gets its error, and stops no other."""
    results: list[Result | EstampageError] = []
    for item in items:
        try:
            results.append(work(item))
        except EstampageError as error:
            results.append(error)
    return results


def map_blocks(work: Callable[[Item], Result], blocks: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(block)` for each block, in order, from a thread on every core.

    OpenCV, numba and ONNX Runtime release the interpreter lock. Only a few blocks run ahead of the reader,
    and a reader that stops waits for those that are running: exiting under them would abort the process.
    """
    from joblib import cpu_count

    workers = cpu_count()
    pool = ThreadPoolExecutor(workers)
    try:
        yield from _in_order((pool.submit(copy_context().run, work, block) for block in blocks), workers)
    finally:
        pool.shutdown(cancel_futures=True)


def map_on_workers(
    work: Callable[[Item], Result],
    blocks: Iterable[Item],
    *,
    scheduler: str = "",
    most_processes: int = MAX_PROCESSES,
    worth_processes: bool = True,
) -> Generator[Result, None, None]:
    """Like `map_blocks` for long jobs: in a process on every core, or on the workers of a Dask scheduler.

    The processes end with the job, so that they hold no file open afterwards. Where one process would do, or
    the job is too short to be `worth_processes`, threads do it. Dask hands a dead worker's blocks to others.
    """
    from joblib import cpu_count

    if scheduler:
        with _dask_client(scheduler) as client:
            futures = deque(
                client.map(partial(_in_language, current_language(), work), list(blocks), pure=False)
            )
            while futures:
                yield futures.popleft().result()
    elif worth_processes and (processes := min(cpu_count(), most_processes, MAX_PROCESSES)) > 1:
        yield from _map_in_processes(work, blocks, processes, threads_each=cpu_count() // processes)
    else:
        yield from map_blocks(work, blocks)


def _in_language(language: Language, work: Callable[[Item], Result], block: Item) -> Result:
    with speaking(language):
        return work(block)


def _map_in_processes(
    work: Callable[[Item], Result], blocks: Iterable[Item], processes: int, threads_each: int
) -> Iterator[Result]:
    # Not joblib.Parallel, which crashes if the path of the temporary folder is not ASCII.
    from joblib.externals.loky import ProcessPoolExecutor

    environment = dict.fromkeys(_THREAD_VARIABLES, str(threads_each))
    environment["ESTAMPAGE_LANGUAGE"] = current_language()
    # Else the C library of Linux hands each picture's memory back, and must be given it afresh for the next.
    environment |= {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
    pool, finished = ProcessPoolExecutor(processes, initializer=_keep_alive, env=environment), False
    try:
        yield from _in_order((pool.submit(work, block) for block in blocks), processes)
        finished = True
    except BrokenExecutor as error:
        raise EstampageError(
            tr("A worker process stopped, perhaps for lack of memory. Close other programs and try again.")
        ) from error
    finally:
        pool.shutdown(kill_workers=not finished)


def _keep_alive() -> None:
    """Loky replaces a worker that grows by 300 MB as leaking, and counts the pages of mapped files too."""
    from joblib.externals.loky import process_executor

    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize


def _in_order(futures: Iterator[Future[Result]], workers: int) -> Iterator[Result]:
    """The results of futures that are submitted as they are drawn, a few ahead of the reader."""
    ahead = deque[Future[Result]]()
    for future in futures:
        ahead.append(future)
        if len(ahead) > _BLOCKS_AHEAD_PER_WORKER * workers:
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


def _dask_client(scheduler: str) -> Any:
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
        client.wait_for_workers(1, timeout=60)
        return client
    except ImportError as error:
        raise EstampageError(
            tr("A cluster needs Dask: install Estampage with the extra `cluster`.")
        ) from error
    except (OSError, ValueError) as error:
        raise EstampageError(
            tr(
                "Cannot reach a Dask scheduler with workers at {address}: {cause}",
                address=scheduler,
                cause=error,
            )
        ) from error
