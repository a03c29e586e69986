"""The index of a collection's scans. It depends on what that holds now, never on earlier searches."""

import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import TypeVar

import numpy as np

from estampage.cache.files import Files
from estampage.collection import Collection, Scan
from estampage.collection.cache import FileShelf, Key, Shelf, short_hash
from estampage.collection.outlines import scan_picture
from estampage.duplicates.features import DuplicateMethod
from estampage.duplicates.index import PointIndex, Quantiser, index_files
from estampage.duplicates.search import encode, train_quantiser
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.parallel import PICTURE_PROCESSES, in_blocks, map_blocks, map_on_workers
from estampage.progress import Progress
from estampage.workflows.duplicates.features import METHODS_KEPT, FeatureStore, feature_keys

Item = TypeVar("Item")
Result = TypeVar("Result")

QUANTISER = FileShelf("duplicate-quantiser", 1, keep=METHODS_KEPT)
CODES = Shelf("duplicate-codes", 1, bytes, bytes, per_scan=True, keep=METHODS_KEPT, flushed=False)
INDEX = FileShelf("duplicate-index", 1, keep=METHODS_KEPT)
SCANS_PER_BLOCK = 16
SCANS_WORTH_PROCESSES = 400


@dataclass(frozen=True, eq=False)
class IndexedScans:
    """A collection ready to be searched. A scan's place is the same in `scans`, `keys` and the index."""

    store: FeatureStore
    scans: list[Scan]
    keys: list[Key]
    files: Files | None
    """None if no scan shows a bone."""
    unreadable: list[tuple[Scan, str]]
    """The scans that were passed over, and why."""

    @property
    def point_counts(self) -> np.ndarray:
        """Of each scan; 0 for a blank one."""
        if self.files is None:
            return np.zeros(len(self.scans), int)
        return np.diff(np.frombuffer(self.files.read("ends"), np.int64), prepend=0)


def index_scans(
    collection: Collection, method: DuplicateMethod, *, scheduler: str = "", progress: Progress
) -> IndexedScans:
    """Describe and index what is new or edited. A scan whose picture cannot be opened is passed over."""
    store, scans = FeatureStore.of(collection, method), {scan.key: scan for scan in collection.scans()}
    keys = feature_keys(collection, list(scans.values()))
    faults = _describe(collection, store, scans, keys, scheduler, progress)
    oldest_first = [keys[key] for key in collection.scan_keys() if key in keys and key not in faults]
    ordered = sorted(oldest_first)
    quantiser = _quantiser(collection, store, oldest_first, progress)
    return IndexedScans(
        store,
        [scans[key.subject] for key in ordered],
        ordered,
        quantiser and _index(collection, store, quantiser, ordered, progress),
        [(scan, faults[key]) for key, scan in scans.items() if key in faults],
    )


@lru_cache(maxsize=1)
def open_index(files: Files) -> tuple[PointIndex, np.ndarray]:
    """An index and the (scans, 2) texts of its keys, opened once in each process that works on it."""
    index = PointIndex.from_files({name: files.read(name) for name in ("vectors", "points", "ends")})
    return index, np.load(io.BytesIO(files.read("keys")))


def map_scans(
    work: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    scheduler: str,
    most_processes: int,
) -> Iterator[Result]:
    """Work on blocks of items: on a cluster if one is named, else in processes if those repay their start."""
    return map_on_workers(
        work,
        in_blocks(items, SCANS_PER_BLOCK),
        scheduler=scheduler if items else "",
        most_processes=most_processes,
        worth_processes=len(items) >= SCANS_WORTH_PROCESSES,
    )


def _describe(
    collection: Collection,
    store: FeatureStore,
    scans: dict[str, Scan],
    keys: dict[str, Key],
    scheduler: str,
    progress: Progress,
) -> dict[str, str]:
    """Store the features that are missing. Return why some scans have none, by their keys."""
    faults = {}
    # Also where the features are still stored, or the answer would depend on the cache.
    for scan in scans.values():
        if not collection.original_path(scan.original).is_file():
            try:
                scan_picture(collection, scan)
            except EstampageError as error:
                faults[scan.key] = str(error)
    waiting = [key for key in store.entries.missing(keys.values()) if key.subject not in faults]
    # The pieces of one page stand together, so that it is opened once.
    waiting.sort(key=lambda key: (scans[key.subject].original, scans[key.subject].page))
    done = 0
    for described in map_scans(store.describe, waiting, scheduler, PICTURE_PROCESSES):
        store.entries.put({key: packed for key, packed in described.items() if isinstance(packed, bytes)})
        faults |= {key.subject: str(one) for key, one in described.items() if not isinstance(one, bytes)}
        progress(tr("Describing"), done := done + len(described), len(waiting))
    store.entries.keep_only(scans)
    return faults


def _quantiser(
    collection: Collection, store: FeatureStore, oldest_first: Sequence[Key], progress: Progress
) -> Files | None:
    """Trained on a sample of the oldest scans, so that it lasts until the collection has doubled."""
    if not oldest_first:
        return None
    pool = sorted(oldest_first[: 2 ** int(math.log2(len(oldest_first)))])
    shelf = collection.cache.open_files(QUANTISER, *store.settings)
    with shelf.lock():
        for sample in (pool[: math.ceil(8 * math.sqrt(len(pool)))], sorted(oldest_first)):
            if files := shelf.get(sample, len(pool)):
                return files
            progress(tr("Preparing the index"), 0, 1)
            described = (
                one for block in in_blocks(sample, SCANS_PER_BLOCK) for one in store.load(block) if one
            )
            if first := next(described, None):
                trained = train_quantiser(store.method, chain([first], described), len(pool) * 3 // 2)
                progress(tr("Preparing the index"), 1, 1)
                return shelf.put(sample, len(pool), write={"quantiser": trained.packed})
    return None


def _index(
    collection: Collection, store: FeatureStore, trained: Files, keys: Sequence[Key], progress: Progress
) -> Files:
    """Put together from each scan's own codes, which is quick, whenever any scan has changed."""
    shelf, inputs = collection.cache.open_files(INDEX, *store.settings), short_hash(trained.stamp, keys)
    with shelf.lock():
        if files := shelf.get(inputs):
            return files
        quantiser = Quantiser(bytes(trained.read("quantiser")))
        codes = collection.cache.open(CODES, *store.settings)

        def encode_block(block: Sequence[Key]) -> Iterable[bytes]:
            own = [Key.of(key.subject, key.stamp, trained.stamp) for key in block]
            found = codes.get_many(own)
            new = {own_key: key for own_key, key in zip(own, block, strict=True) if key.subject not in found}
            for key, features in zip(new, store.load(list(new.values())), strict=True):
                found[key.subject] = encode(store.method, quantiser, features) if features else b""
            codes.put({key: found[key.subject] for key in new})
            return [found[key.subject] for key in block]

        def encoded() -> Iterator[bytes]:
            blocks = map_blocks(encode_block, in_blocks(keys, 4 * SCANS_PER_BLOCK))
            for done, one in enumerate(chain.from_iterable(blocks), 1):
                progress(tr("Indexing"), done, len(keys))
                yield one

        listed = io.BytesIO()
        np.save(listed, np.array(keys, bytes))
        arrays = index_files(quantiser, encoded())
        codes.keep_only({key.subject for key in keys})
        return shelf.put(inputs, write={**arrays, "keys": listed.getvalue()})
