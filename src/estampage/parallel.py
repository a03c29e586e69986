"""Run blocks of work on every core, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_blocks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cut `items` into consecutive blocks of at most `size`."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def map_blocks(work: Callable[[Item], Result], blocks: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(block)` for each block, in order, using every core.

    The workers are threads: OpenCV, numba and ONNX Runtime release the interpreter lock, and threads
    share large indexes and start at once on Windows. Only a few blocks run ahead of the reader.
    """
    from joblib import Parallel, delayed

    parallel = Parallel(n_jobs=-1, backend="threading", return_as="generator", batch_size=1)
    yield from parallel(delayed(work)(block) for block in blocks)
