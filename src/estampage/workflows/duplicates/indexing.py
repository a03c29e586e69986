"""The index of a collection's scans. It depends on what that holds now, never on the order of adding."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from estampage.cache import Files, Index, Job, Key, Results, Stage
from estampage.collection import Collection, Scan
from estampage.collection.outlines import PICTURE
from estampage.duplicates.features import DuplicateMethod, Features
from estampage.duplicates.index import PointIndex, Quantiser, index_files
from estampage.duplicates.search import encode, train_quantiser
from estampage.errors import EstampageError
from estampage.messages import tr, tr_later
from estampage.progress import Progress
from estampage.workflows.duplicates.features import METHODS_KEPT, features_stage

QUANTISER = Index("duplicate-quantiser", 3, keep=METHODS_KEPT)
INDEX = Index("duplicate-index", 3, keep=METHODS_KEPT)
_KEY = np.dtype([("subject", "S16"), ("stamp", "S16")])


@dataclass(frozen=True, eq=False)
class IndexedScans:
    """A collection ready to be searched. A scan's place is the same in `scans` and in the index."""

    revision: str
    """Of the collection, when the scans were listed."""
    method: DuplicateMethod
    features: Stage[Features | None]
    results: Results[Scan]
    scans: list[Scan]
    """In order of key."""
    files: Files | None
    """None if no scan shows a bone."""
    unreadable: list[tuple[Scan, str]]
    """The scans that were passed over, and why."""

    @property
    def point_counts(self) -> np.ndarray:
        """The number of indexed keypoints of each scan; 0 for a blank one."""
        if self.files is None:
            return np.zeros(len(self.scans), int)
        return np.diff(np.frombuffer(self.files.read("ends"), np.int64), prepend=0)


def index_scans(
    collection: Collection, method: DuplicateMethod, *, scheduler: str = "", progress: Progress
) -> IndexedScans:
    """Describe and index a collection's scans. One whose picture cannot be opened is passed over."""
    features, revision, scans = features_stage(method), collection.revision, collection.scans()
    results = Results(collection, scans, features)
    results.compute(progress, scheduler)
    # Also where the features are still stored, or the answer would depend on the cache.
    lost = [scan for scan in scans if not collection.original_path(scan.original).is_file()]
    errors = {scan.key: one for scan, one in results.values(PICTURE, lost) if isinstance(one, EstampageError)}
    failures = results.failures | errors
    readable = sorted((scan for scan in scans if scan.key not in failures), key=lambda scan: scan.key)
    results = results.extended(readable, features)
    quantiser = _quantiser(collection, method, features, results, progress)
    files = quantiser and _index(collection, method, features, results, quantiser, progress)
    unreadable = [(scan, str(failures[scan.key])) for scan in scans if scan.key in failures]
    return IndexedScans(revision, method, features, results, readable, files, unreadable)


@lru_cache(maxsize=1)
def open_index(files: Files) -> PointIndex:
    """Open an index, once in each process that works on it."""
    return PointIndex.from_files({name: files.read(name) for name in ("vectors", "points", "ends")})


def feature_keys(files: Files, places: Sequence[int]) -> list[Key]:
    """Return the keys of the features of the scans in some places of an index."""
    keys = np.frombuffer(files.read("keys"), _KEY)[list(places)]
    return [Key(subject.decode(), stamp.decode()) for subject, stamp in keys.tolist()]


def _quantiser(
    collection: Collection,
    method: DuplicateMethod,
    features: Stage[Features | None],
    results: Results[Scan],
    progress: Progress,
) -> Files | None:
    """Train on the first scans by key, which are as good as a random sample. None if all are blank."""
    if not (scans := results.subjects):
        return None
    rounded_count = 2 ** int(math.log2(len(scans)))  # So that most small changes keep the quantiser.
    for sample in (scans[: math.ceil(8 * math.sqrt(rounded_count))], scans):

        def described(sample: Sequence[Scan] = sample) -> Iterator[Features]:
            return (one for _, one in results.values(features, sample) if isinstance(one, Features))

        def build() -> Iterator[dict[str, bytes | memoryview]]:
            progress(tr("Preparing the index"), 0, 1)
            yield {"quantiser": train_quantiser(method, described(), rounded_count * 3 // 2).packed}
            progress(tr("Preparing the index"), 1, 1)

        if next(described(), None):
            inputs = [results.key(features, scan) for scan in sample], rounded_count
            return collection.cache.index(QUANTISER, method.key).fetch(inputs, build)
    return None


def _index(
    collection: Collection,
    method: DuplicateMethod,
    features: Stage[Features | None],
    results: Results[Scan],
    trained: Files,
    progress: Progress,
) -> Files:
    """Put the index together from each scan's own codes."""
    keys = [results.key(features, scan) for scan in results.subjects]

    def build() -> Iterator[dict[str, np.ndarray]]:
        quantiser = Quantiser(bytes(trained.read("quantiser")))

        def encode_scan(_: Scan, job: Job) -> bytes:
            return encode(method, quantiser, own) if (own := job.get(features)) else b""

        codes = Stage(
            "duplicate-codes",
            3,
            encode_scan,
            title=tr_later("Indexing"),
            needs=(features,),
            settings=lambda: trained.stamp,
            pack=bytes,
            unpack=bytes,
            keep=METHODS_KEPT,
            most_processes=1,  # FAISS releases the interpreter lock.
        )
        encoded = results.extended(results.subjects, codes)
        encoded.compute(progress)
        yield index_files(quantiser, (one for _, one in encoded.sound_values(codes)))
        yield {"keys": np.array(list(map(tuple, keys)), _KEY).view(np.uint8)}

    return collection.cache.index(INDEX, method.key).fetch([trained.stamp, keys], build)
