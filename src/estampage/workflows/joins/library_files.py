"""The join library in the cache: all scans' encoded pieces end to end, and the index of their edge codes."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice

import numpy as np

from estampage.cache import Files, Index, Key, Results, Stage
from estampage.cache.files import Content
from estampage.collection import Scan
from estampage.joins.edges.encoder import CODE_STEP
from estampage.joins.edges.index import SMALLEST_INDEX_CODES, Finder, fill_index, new_index
from estampage.joins.edges.library import ITEM_TYPES, LIBRARY_VERSION, Library
from estampage.joins.edges.packed import PIECE
from estampage.mapped import packed_index, unpacked_index
from estampage.messages import tr
from estampage.progress import Progress

LIBRARY = Index("join-library", 200 + LIBRARY_VERSION, keep=2)  # By tuned networks, and by the shipped.
SCAN = np.dtype([("key", "S16"), ("stamp", "S16"), ("items", [(name, "<i8") for name in ITEM_TYPES])])
"""One scan of a library: the stamp of its edges, and how many items of each array are its own."""
ORIGIN = np.dtype([("scan", "S16"), ("stamp", "S16"), ("piece", "<i4")])
"""One piece of a library: its scan's key and stamp, and which of that scan's pieces and holes it is."""
SCANS_COPIED_AT_ONCE = 256
QUICKLY_INDEXED_CODES = 500_000
LARGEST_CHANGED_SHARE = 0.02
"""An index of more than `QUICKLY_INDEXED_CODES` is only extended, until so many codes have come or gone."""


@lru_cache(maxsize=1)
def open_library(files: Files) -> Library:
    """Map a library read-only, once in each process. Only what a search touches is read."""
    return Library(*(np.frombuffer(files.read(name), kind) for name, kind in ITEM_TYPES.items()))


@lru_cache(maxsize=1)
def open_finder(files: Files) -> Finder:
    """Load a library's index, once in each process."""
    if "index" not in files:
        return Finder(open_library(files))
    return Finder(
        open_library(files),
        unpacked_index(files.read("index")),
        np.frombuffer(files.read("code_numbers"), "<i4"),
    )


def encoded_stamps(files: Files | None) -> dict[str, int]:
    """Return the place of each scan in a library, under the stamp of its edges."""
    stamps = np.frombuffer(files.read("scans"), SCAN)["stamp"].astype(str).tolist() if files else []
    return {stamp: place for place, stamp in enumerate(stamps)}


def read_origins(files: Files) -> np.ndarray:
    """Return the `ORIGIN` of each piece of a library."""
    return _origins(np.frombuffer(files.read("scans"), SCAN))


def build_library(
    results: Results[Scan], edges: Stage[Library], last: Files | None, progress: Progress
) -> Iterator[Mapping[str, Content]]:
    """Yield the files of a library of the scans in `results`, in their order."""
    listed, codes, pieces = [], bytearray(), bytearray()
    encoded = _encoded_scans(results, edges, last)
    yield dict.fromkeys(ITEM_TYPES, b"")
    while block := list(islice(encoded, SCANS_COPIED_AT_ONCE)):
        listed += [(*key, tuple(map(len, arrays))) for key, arrays in block]
        columns = zip(ITEM_TYPES, zip(*(arrays for _, arrays in block), strict=True), strict=True)
        joined = {name: b"".join(arrays) for name, arrays in columns}
        codes += joined["codes"]
        pieces += joined["pieces"]
        yield joined
        progress(tr("Indexing edges"), len(listed), len(results.subjects) + 1)
    scans, code_counts = np.array(listed, SCAN), np.frombuffer(pieces, PIECE)["points"] // CODE_STEP
    yield {"scans": scans.tobytes()}
    if code_counts.sum() >= SMALLEST_INDEX_CODES:
        yield _index_files(np.frombuffer(codes, ITEM_TYPES["codes"]), _origins(scans), code_counts, last)
    progress(tr("Indexing edges"), len(listed) + 1, len(listed) + 1)


def _encoded_scans(
    results: Results[Scan], edges: Stage[Library], last: Files | None
) -> Iterator[tuple[Key, list[np.ndarray]]]:
    """Yield each scan's key and arrays: from the `last` library if it is there, and else from the stage."""
    places = encoded_stamps(last)
    new = results.sound_values(
        edges, [scan for scan in results.subjects if results.key(edges, scan).stamp not in places]
    )
    old = list(open_library(last).arrays().values()) if last else []
    items = np.frombuffer(last.read("scans") if last else b"", SCAN)["items"]
    counts = np.column_stack([items[name] for name in ITEM_TYPES])
    starts = np.cumsum(counts, axis=0) - counts
    for scan in results.subjects:
        key = results.key(edges, scan)
        if (place := places.get(key.stamp)) is None:
            yield key, list(next(new)[1].arrays().values())
        else:
            spans = zip(old, starts[place].tolist(), counts[place].tolist(), strict=True)
            yield key, [array[start : start + count] for array, start, count in spans]


def _origins(scans: np.ndarray) -> np.ndarray:
    """Make an `ORIGIN` for each piece of some `SCAN`s."""
    counts = scans["items"]["pieces"]
    origins = np.empty(counts.sum(), ORIGIN)
    origins["scan"], origins["stamp"] = np.repeat(scans["key"], counts), np.repeat(scans["stamp"], counts)
    origins["piece"] = np.arange(len(origins)) - np.repeat(np.cumsum(counts) - counts, counts)
    return origins


def _index_files(
    codes: np.ndarray, origins: np.ndarray, code_counts: np.ndarray, last: Files | None
) -> dict[str, Content]:
    """Index the codes: afresh, or by extending the `last` library's index if that is large and much alike."""
    index, numbers, fitted = None, np.empty(0, "<i4"), len(codes)
    if last and "index" in last and len(codes) > QUICKLY_INDEXED_CODES:
        kept, first_count = _renumbered(last, origins, code_counts), int.from_bytes(last.read("fitted"))
        unchanged = np.count_nonzero(kept[:first_count] >= 0)
        entries = np.count_nonzero(kept < 0) + len(codes)
        if entries - unchanged <= LARGEST_CHANGED_SHARE * len(codes):
            index, numbers, fitted = unpacked_index(last.read("index")), kept, first_count
    index = index or new_index(codes)
    numbers = fill_index(index, numbers, codes)
    return {"index": packed_index(index), "code_numbers": numbers, "fitted": fitted.to_bytes(8)}


def _renumbered(last: Files, origins: np.ndarray, code_counts: np.ndarray) -> np.ndarray:
    """Return, for each entry of the `last` index, the number of its code in the new library, or -1."""
    starts = dict(zip(origins.tolist(), (np.cumsum(code_counts) - code_counts).tolist(), strict=True))
    new_starts = np.array([starts.get(origin, -1) for origin in read_origins(last).tolist()], "<i4")
    old_starts = (open_library(last).starts // CODE_STEP).astype("<i4")
    old_numbers = np.frombuffer(last.read("code_numbers"), "<i4")
    rows = np.repeat(np.arange(len(new_starts), dtype="<i4"), np.diff(old_starts))[old_numbers]
    moved = new_starts[rows] + old_numbers - old_starts[rows]
    return np.where((old_numbers >= 0) & (new_starts[rows] >= 0), moved, np.int32(-1))
