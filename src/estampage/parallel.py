"""Run blocks of work on every core, or on a cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from estampage.errors import EstampageError

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_blocks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cut `items` into consecutive blocks of at most `size`."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def map_blocks(work: Callable[[Item], Result], blocks: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(block)` for each block, in order, from a thread on every core.

    OpenCV, numba and ONNX Runtime release the interpreter lock. Only a few blocks run ahead of the reader,
    and a reader that stops waits for those that are running: exiting under them would abort the process.
    """
    from joblib import cpu_count

    workers = cpu_count()
    pool, ahead = ThreadPoolExecutor(workers), deque[Future[Result]]()
    try:
        for block in blocks:
            ahead.append(pool.submit(copy_context().run, work, block))
            if len(ahead) > 8 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_on_workers(
    work: Callable[[Item], Result], blocks: Iterable[Item], *, scheduler: str = "", most_processes: int = 64
) -> Iterator[Result]:
    """Like `map_blocks` for long jobs: in a process on every core, or on the workers of a Dask scheduler.

    Dask hands a dead worker's blocks to the others.
    """
    from joblib import Parallel, cpu_count, delayed

    if scheduler:
        with _dask_client(scheduler) as client:
            futures = deque(client.map(work, list(blocks), pure=False))
            while futures:
                yield futures.popleft().result()
        return
    parallel = Parallel(max(1, min(cpu_count(), most_processes)), return_as="generator", batch_size=1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of blocks that were cancelled.
        yield from parallel(delayed(work)(block) for block in blocks)


def _dask_client(scheduler: str) -> Any:
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
        client.wait_for_workers(1, timeout=60)
        return client
    except ImportError as error:
        raise EstampageError("A cluster needs Dask: install Estampage with the extra `cluster`.") from error
    except (OSError, ValueError) as error:
        raise EstampageError(f"Cannot reach a Dask scheduler with workers at {scheduler}: {error}") from error
