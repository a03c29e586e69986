"""Bringing the join library up to date with the collection. Only what changed is encoded."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from secrets import token_hex

import numpy as np

from estampage.cache.files import Files
from estampage.collection import Collection, Scan
from estampage.collection.cache import FileSet
from estampage.collection.outlines import OUTLINES
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.search import SHIPPED, JoinModels
from estampage.messages import tr
from estampage.parallel import PICTURE_PROCESSES, in_blocks, map_on_workers
from estampage.progress import Progress, silent
from estampage.workflows.joins import library_files
from estampage.workflows.joins.encoding import encode_scans
from estampage.workflows.joins.library_files import LIBRARY, LibraryState, StoredLibrary, open_library
from estampage.workflows.joins.library_rows import ROW, LibraryRows, describe, scan_sources, scan_stamps

SCANS_PER_JOB, SCANS_PER_SAVE, SCANS_WORTH_PROCESSES = 16, 500, 300
QUICKLY_SEARCHED_PIECES = 500
"""Up to so many, any change to a piece starts a new generation of the library, and so a whole new search."""
LARGEST_CHANGED_SHARE = 1 / 3
"""A larger library starts one when so many of its rows have come or gone."""


@dataclass(frozen=True, eq=False)
class Prepared:
    """A collection's pieces, ready to search."""

    stored: StoredLibrary
    models: JoinModels

    @property
    def rows(self) -> LibraryRows:
        return self.stored.rows

    @property
    def library(self) -> Library:
        return self.stored.library

    @property
    def finder(self) -> Finder:
        return self.stored.finder


def tuned_folder(collection: Collection) -> Path:
    return collection.folder / "models" / "joins"


def collection_models(collection: Collection) -> JoinModels:
    """The models that were tuned on this collection, if they can be used; else the shipped ones."""
    tuned = JoinModels.within(tuned_folder(collection).resolve())
    return SHIPPED if tuned.misfit() else tuned


def as_last_prepared(collection: Collection) -> Prepared | None:
    """The library as it was left, which may lag behind the collection. None if it is absent or damaged."""
    models = collection_models(collection)
    files = _shelf(collection, models).get()
    return Prepared(open_library(files), models) if files else None


def prepare(collection: Collection, *, progress: Progress = silent) -> Prepared:
    """Encode and index the scans that are new or changed. It returns at once if there are none.

    A scan whose picture cannot be read is left out, and tried again when its file has changed.
    """
    models = collection_models(collection)
    shelf = _shelf(collection, models)
    with shelf.lock():
        revision = collection.revision
        stored = open_library(shelf.get() or library_files.start_library(shelf))
        left_out = collection.scans_by_key(stored.state.left_out).values()
        if (revision, _originals(collection, *left_out)) != (stored.state.revision, stored.state.left_out):
            stored = open_library(_update(collection, shelf, stored, models, revision, progress))
        return Prepared(stored, models)


def _shelf(collection: Collection, models: JoinModels) -> FileSet:
    return collection.cache.open_files(LIBRARY, models.library_key, OUTLINES.version)


def _originals(collection: Collection, *scans: Scan) -> dict[str, list[int]]:
    paths = {scan.key: collection.original_path(scan.original) for scan in scans}
    return {
        key: [path.stat().st_size, path.stat().st_mtime_ns] if path.exists() else []
        for key, path in paths.items()
    }


def _update(
    collection: Collection,
    shelf: FileSet,
    stored: StoredLibrary,
    models: JoinModels,
    revision: str,
    progress: Progress,
) -> Files:
    stamps, texts = scan_stamps(collection), stored.rows.texts
    # Without a generation, the files are those of an update that was cut short.
    described = stored.rows.rows[stored.rows.current & bool(stored.state.generation)]
    unchanged = {
        key.decode(): source
        for key, stamp, source in described[["scan", "stamp", "source"]].tolist()
        if stamps.get(key.decode(), ("", b""))[1] == stamp
    }
    # Keys come from the pictures' contents, so their order is as good as random, and the same everywhere.
    by_key = [scan for _, scan in sorted(collection.scans_by_key(stamps.keys() - unchanged.keys()).items())]
    scans = dict(zip(scan_sources(collection, by_key).values(), by_key, strict=True))
    stored, unreadable = _encode_missing(collection, shelf, stored, scans, models, progress)

    progress(tr("Indexing edges"), 0, 1)
    rows, state, sources = stored.rows.rows.copy(), stored.state, {*scans, *unchanged.values()}
    current = np.array([source in sources for source in rows["source"].tolist()], bool)
    if not state.generation or (current != stored.rows.current).any():
        changed = np.count_nonzero(~current[: state.first_rows]) + len(rows) - state.first_rows
        if current.sum() <= QUICKLY_SEARCHED_PIECES or changed > LARGEST_CHANGED_SHARE * current.sum():
            kept = np.flatnonzero(current)[np.lexsort((rows["outline"][current], rows["scan"][current]))]
            if not np.array_equal(kept, np.arange(len(rows))):
                stored = open_library(library_files.copy_rows(shelf, stored, kept))
            rows, state = rows[kept], LibraryState(generation=token_hex(8), epoch=1, first_rows=len(kept))
            rows["since"] = state.epoch
        else:
            state = replace(state, epoch=state.epoch + 1)
            rows["since"] = np.where(current, np.where(stored.rows.current, rows["since"], state.epoch), 0)
    state = replace(state, revision=revision, left_out=_originals(collection, *unreadable))
    texts = describe(collection, rows, texts, stamps, scans)
    if collection.revision != revision:  # An edit came in between, and may yet be undone.
        rows["stamp"] = b""
    files = library_files.finish_library(shelf, stored, rows, texts, state)
    progress(tr("Indexing edges"), 1, 1)
    return files


def _encode_missing(
    collection: Collection,
    shelf: FileSet,
    stored: StoredLibrary,
    scans: Mapping[bytes, Scan],
    models: JoinModels,
    progress: Progress,
) -> tuple[StoredLibrary, list[Scan]]:
    """The library with the pieces of the sources that it lacked, and the scans that could not be read."""
    known, files, unreadable = set(stored.rows.rows["source"].tolist()), stored.files, []
    missing, done = [source for source in scans if source not in known], 0
    jobs = map_on_workers(
        partial(encode_scans, collection.folder.absolute(), models),
        in_blocks([scans[source] for source in missing], SCANS_PER_JOB),
        most_processes=PICTURE_PROCESSES,
        worth_processes=len(missing) >= SCANS_WORTH_PROCESSES,
    )
    with closing(jobs):
        results = chain.from_iterable(jobs)
        for block in in_blocks(missing, SCANS_PER_SAVE):
            pieces, entries = [], []
            for source, encoded in zip(block, results, strict=False):
                if encoded is None:
                    unreadable.append(scans[source])
                pieces += encoded or []
                entries += [(source, scans[source].key, number) for number in range(len(encoded or []))]
                progress(tr("Encoding edges"), done := done + 1, len(missing))
            if pieces:
                rows = np.zeros(len(pieces), ROW)
                rows[["source", "scan", "outline"]] = entries
                files = library_files.append_pieces(shelf, files, pieces, rows)
    return open_library(files), unreadable
