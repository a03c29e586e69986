"""The join library on disk: flat files that grow at the end, and the index over them."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.joins.edges.index import SMALLEST_INDEX_CODES, Finder, cells_for, fill_index, new_index
from estampage.joins.edges.library import ITEM_TYPES, Library
from estampage.workflows.joins.library_rows import LibraryRows


def map_library(folder: Path, roster: LibraryRows) -> Library:
    """The library as far as the roster vouches for it. Only what a search touches is read."""
    try:
        arrays = [
            np.asarray(np.memmap(folder / name, kind, "c", shape=int(length)))
            if length
            else np.empty(0, kind)
            for (name, kind), length in zip(ITEM_TYPES.items(), roster.lengths, strict=True)
        ]
    except (OSError, ValueError) as error:
        raise EstampageError(f"The cache in {folder} is damaged. It is safe to delete.") from error
    return Library(*arrays)


def append_pieces(folder: Path, roster: LibraryRows, pieces: Sequence[Library], rows: np.ndarray) -> None:
    """Add pieces with their `ROW`s. The roster is saved last, so a killed run leaves nothing half done."""
    addition = Library.joined(pieces)
    for number, (name, kind) in enumerate(ITEM_TYPES.items()):
        (folder / name).touch()
        with (folder / name).open("r+b") as file:
            file.seek(int(roster.lengths[number]) * kind.itemsize)
            file.write(getattr(addition, name).tobytes())
        roster.lengths[number] += len(getattr(addition, name))
    roster.rows = np.concatenate([roster.rows, rows])
    roster.save(folder)


def update_index(folder: Path, library: Library) -> None:
    """Add new pieces to the index. Its cells are fitted afresh each time the library has grown fourfold."""
    if len(library.codes) < SMALLEST_INDEX_CODES:
        return
    import faiss

    path = folder / "index"
    index = faiss.deserialize_index(np.fromfile(path, np.uint8)) if path.exists() else None
    if index is None or index.nlist < cells_for(len(library.codes)) or index.ntotal > len(library.codes):
        index = new_index(library)
    if index.ntotal < len(library.codes):
        fill_index(index, library)
        with replacing(path) as draft:
            faiss.serialize_index(index).tofile(draft)


@lru_cache(maxsize=1)
def open_library(folder: Path, token: str, epoch: int) -> tuple[LibraryRows, Finder]:
    """One state of a library, opened once in each process that works on it."""
    roster = LibraryRows.load(folder)
    if (str(roster.token), int(roster.epoch)) != (token, epoch):
        raise EstampageError(f"{folder} cannot be read here, or changed during the search. Search again.")
    library = map_library(folder, roster)
    if len(library.codes) < SMALLEST_INDEX_CODES:
        return roster, Finder(library)
    import faiss

    return roster, Finder(library, faiss.deserialize_index(np.fromfile(folder / "index", np.uint8)))
