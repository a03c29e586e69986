"""Run blocks of work on every core, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from estampage.errors import EstampageError

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_blocks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cut `items` into consecutive blocks of at most `size`."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def map_blocks(work: Callable[[Item], Result], blocks: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(block)` for each block, in order, using every core.

    The workers are threads: OpenCV, numba and ONNX Runtime release the interpreter lock, and threads
    share large indexes and start at once on Windows.
    """
    from joblib import Parallel, delayed

    parallel = Parallel(n_jobs=-1, backend="threading", return_as="generator", batch_size=1)
    yield from parallel(delayed(work)(block) for block in blocks)


def map_on_cluster(
    work: Callable[[Item], Result], blocks: Iterable[Item], scheduler: str
) -> Iterator[Result]:
    """Like `map_blocks`, on the workers of a Dask scheduler, which hands a dead worker's blocks to the others."""
    from joblib import Parallel, delayed, parallel_config

    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError as error:
        raise EstampageError("A cluster needs Dask: install Estampage with the extra `cluster`.") from error
    except (OSError, ValueError) as error:
        raise EstampageError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client, parallel_config(backend="dask", wait_for_workers_timeout=60):
        yield from Parallel(return_as="generator", batch_size=1)(delayed(work)(block) for block in blocks)
