"""The join library in the cache: flat files that grow at the end, and the index over them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from estampage.cache.files import Files
from estampage.collection.cache import FileSet, FileShelf, pack_json
from estampage.joins.edges.index import SMALLEST_INDEX_CODES, Finder, fill_index, new_index
from estampage.joins.edges.library import ITEM_TYPES, LIBRARY_VERSION, Library
from estampage.workflows.joins.library_rows import ROW, LibraryRows

LIBRARY = FileShelf("join-library", version=200 + LIBRARY_VERSION)
ROWS_COPIED_AT_ONCE = 5000


@dataclass(frozen=True)
class LibraryState:
    """What the files describe."""

    revision: str = ""
    """Of the collection. Empty while an update is under way."""
    generation: str = ""
    epoch: int = 0
    first_rows: int = 0
    """How many rows the generation began with."""
    left_out: dict[str, list[int]] = field(default_factory=dict)
    """Under the key of each scan that could not be read: its original's size and time, if it exists."""


class StoredLibrary:
    """One state of the files, mapped read-only. Only what a search touches is read."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.state = LibraryState(**json.loads(bytes(files.read("state"))))
        texts = json.loads(bytes(files.read("texts")))
        rows = np.frombuffer(files.read("rows"), ROW)
        self.rows = LibraryRows(rows, texts, self.state.generation, self.state.epoch)
        self.library = Library(*(np.frombuffer(files.read(name), kind) for name, kind in ITEM_TYPES.items()))
        self._index = files.read("index")

    def read_index(self) -> Any:
        """A copy of the FAISS index, or None if there is none."""
        if not len(self._index):
            return None
        import faiss

        return faiss.deserialize_index(np.frombuffer(self._index, np.uint8))

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.library, self.read_index())


open_library = lru_cache(maxsize=1)(StoredLibrary)
"""Once in each process that works on it."""


def start_library(shelf: FileSet) -> Files:
    """Begin anew, with no pieces."""
    empty = dict.fromkeys([*ITEM_TYPES, "rows", "index"], b"")
    return shelf.put(write=empty | {"texts": pack_json([""]), "state": pack_json({})})


def append_pieces(shelf: FileSet, base: Files, pieces: Sequence[Library], rows: np.ndarray) -> Files:
    """Add pieces with their `ROW`s, which are not yet current."""
    rows["items"] = [[len(getattr(piece, name)) for name in ITEM_TYPES] for piece in pieces]
    addition = Library.joined(pieces)
    arrays = {name: getattr(addition, name).tobytes() for name in ITEM_TYPES}
    return shelf.put(base=base, append=arrays | {"rows": rows.tobytes()})


def copy_rows(shelf: FileSet, old: StoredLibrary, kept: np.ndarray) -> Files:
    """Begin anew with some of the old rows, in that order."""
    files, items = start_library(shelf), old.rows.rows["items"]
    ends = np.cumsum(items, axis=0)
    for start in range(0, len(kept), ROWS_COPIED_AT_ONCE):
        block = kept[start : start + ROWS_COPIED_AT_ONCE]
        pieces = [
            Library(
                *(
                    getattr(old.library, name)[end - count : end]
                    for name, count, end in zip(ITEM_TYPES, items[row], ends[row], strict=True)
                )
            )
            for row in block
        ]
        files = append_pieces(shelf, files, pieces, old.rows.rows[block])
    return files


def finish_library(
    shelf: FileSet, stored: StoredLibrary, rows: np.ndarray, texts: Sequence[str], state: LibraryState
) -> Files:
    """Store the described rows, with the index brought up to date. A new generation gets a new index."""
    written = {"rows": rows.tobytes(), "texts": pack_json(texts), "state": pack_json(asdict(state))}
    renewed = state.generation != stored.state.generation
    if len(stored.library.codes) < SMALLEST_INDEX_CODES:
        written["index"] = b""
    elif renewed or state.epoch != stored.state.epoch:
        import faiss

        index = (None if renewed else stored.read_index()) or new_index(stored.library)
        fill_index(index, stored.library)
        written["index"] = faiss.serialize_index(index)
    return shelf.put(base=stored.files, write=written)
