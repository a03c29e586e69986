"""Run blocks of work on every core, or on a cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from estampage.errors import EstampageError
from estampage.messages import Language, current_language, speaking, tr

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_PROCESSES = 60
PICTURE_PROCESSES = 4
"""For jobs that open pictures. Each process may hold a colour folio, which takes most of a gigabyte."""
_BLOCKS_AHEAD_PER_WORKER = 8


def in_blocks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cut `items` into consecutive blocks of at most `size`."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def attempt_each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result | EstampageError]:
    """Call `work` on each item. One that fails gets its error in place of a result, and stops no other."""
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
    if isinstance(blocks, Sized) and len(blocks) <= 1:
        yield from map(work, blocks)
        return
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
    """Map a long job as `map_blocks` does: in a process on every core, or on a Dask scheduler's workers.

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
    """Call `work` on a cluster's worker, in the language of whoever asked."""
    with speaking(language):
        return work(block)


def _map_in_processes(
    work: Callable[[Item], Result], blocks: Iterable[Item], processes: int, threads_each: int
) -> Iterator[Result]:
    """Yield `work(block)` for each block, in order, from so many workers. A thread waits on each."""
    from estampage.workers import Worker

    pool, idle = ThreadPoolExecutor(processes), SimpleQueue[Worker]()

    def call(block: Item) -> Result:
        worker = idle.get()
        try:
            result: Result = worker.call(block)
            return result
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        stack.callback(pool.shutdown, cancel_futures=True)  # Last, when no thread has a worker to wait for.
        for _ in range(processes):
            idle.put(stack.enter_context(Worker(work, threads_each)))
        yield from _in_order((pool.submit(copy_context().run, call, block) for block in blocks), processes)


def _in_order(futures: Iterator[Future[Result]], workers: int) -> Iterator[Result]:
    """Yield the results of futures that are submitted as they are drawn, a few ahead of the reader."""
    ahead = deque[Future[Result]]()
    for future in futures:
        ahead.append(future)
        if len(ahead) > _BLOCKS_AHEAD_PER_WORKER * workers:
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


def _dask_client(scheduler: str) -> Any:
    """Connect to a scheduler and wait for a worker. Raises `EstampageError` if there is none."""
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
