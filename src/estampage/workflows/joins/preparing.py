"""Getting a collection's pieces ready to search: encoded, indexed and described."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from estampage.cache import Files, Index, Results, Stage, pack_json, short_hash
from estampage.cache.files import Content
from estampage.collection import Collection, Scan
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.models import SHIPPED, JoinModels
from estampage.progress import Progress, silent
from estampage.workflows.joins.encoding import edges_stage
from estampage.workflows.joins.library_files import (
    LIBRARY,
    build_library,
    encoded_stamps,
    open_finder,
    open_library,
    read_origins,
)
from estampage.workflows.joins.library_rows import LibraryRows, describe_rows, piece_stamp

ROWS = Index("join-rows", 2, keep=2)
TUNED_WEIGHTS = "join_weights.json"
"""It gives the weights by the names of the kinds, under the `key` of the networks that they are for."""

_open_rows = lru_cache(maxsize=1)(LibraryRows.from_files)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A collection's pieces, in order of scan key. It can be sent to workers that see the same folder."""

    library_files: Files
    row_files: Files
    tuned: JoinModels | None
    """None for the shipped networks, of which a worker has its own copy."""
    weights: tuple[float, ...]
    """Those of the `models`."""
    revision: str
    """Of the collection, when it was prepared."""
    left_out: list[str]
    """The keys of the scans whose pictures could not be read."""
    stamp: str
    """Changes with any piece, and with whom it may meet. A new name or new metadata leaves it."""

    def __post_init__(self) -> None:
        self.library_files.read("scans")  # Maps them now, before a later `prepare` can replace them.

    def __reduce__(self) -> tuple[Any, ...]:
        return Prepared, tuple(getattr(self, one.name) for one in fields(self))

    @property
    def models(self) -> JoinModels:
        return replace(self.tuned or SHIPPED, weights=self.weights)

    @cached_property
    def rows(self) -> LibraryRows:
        return _open_rows(self.row_files)

    @cached_property
    def library(self) -> Library:
        return open_library(self.library_files)

    @cached_property
    def finder(self) -> Finder:
        return open_finder(self.library_files)

    def unchanged_scans(self, collection: Collection, rows: Iterable[int]) -> dict[int, Scan]:
        """Return, by row, the present scans of those rows whose pieces are still as they were prepared."""
        described = self.rows
        keys = {int(row): described.scan_key(row) for row in rows}
        scans = collection.scans_by_key(keys.values())
        found = {row: scans[key] for row, key in keys.items() if key in scans}
        if collection.revision == self.revision:
            return found
        stamps = edges_stage(self.models).stamps(collection, list(scans.values()))
        return {
            row: scan
            for row, scan in found.items()
            if piece_stamp(scan, stamps[scan.key], row - described.rows_of(scan.key).start)
            == described.stamp[row]
        }


def tuned_folder(collection: Collection) -> Path:
    """Return where the join models that were tuned on a collection are kept."""
    return collection.folder / "models" / "joins"


def collection_models(collection: Collection) -> JoinModels:
    """Return the shipped models, with any networks and weights that were tuned here and can be used."""
    tuned = JoinModels.within(tuned_folder(collection).resolve())
    models = SHIPPED if tuned.misfit() else tuned
    try:
        weights = json.loads((tuned_folder(collection) / TUNED_WEIGHTS).read_bytes())[models.key]
        return replace(models, weights=tuple(float(weights[name]) for name in SEAM_EVIDENCE))
    except (OSError, ValueError, LookupError, TypeError):
        return models


def as_last_prepared(collection: Collection, models: JoinModels | None = None) -> Prepared | None:
    """Return the pieces as `prepare` left them, which may lag behind. None if they are absent or damaged."""
    models = models or collection_models(collection)
    library, rows = (collection.cache.index(one, _stamp(models)).last() for one in (LIBRARY, ROWS))
    return _prepared(library, rows, models) if library and rows else None


def prepare(
    collection: Collection,
    *,
    along_with: Sequence[Stage[Any]] = (),
    models: JoinModels | None = None,
    scheduler: str = "",
    progress: Progress = silent,
) -> Prepared:
    """Encode and index the scans that are new or changed. It returns at once if there are none.

    The stages `along_with` are computed for those scans too, while their pictures are open.
    `models` take the place of the collection's own.
    A scan whose picture cannot be read is left out, and tried again when its file has changed.
    """
    models, revision = models or collection_models(collection), collection.revision
    libraries, descriptions = (collection.cache.index(one, _stamp(models)) for one in (LIBRARY, ROWS))

    def row_inputs(library: Files, left_out: Iterable[str]) -> object:
        return library.stamp, revision, file_states(collection, left_out)

    last = as_last_prepared(collection, models)
    if last and descriptions.get(row_inputs(last.library_files, last.left_out)):
        return last
    edges, scans = edges_stage(models), collection.scans()
    results, encoded = Results(collection, scans, edges), encoded_stamps(libraries.last())
    new = results.extended(
        [one for one in scans if results.key(edges, one).stamp not in encoded], edges, *along_with
    )
    new.compute(progress, scheduler)
    left_out = new.failures.keys() & new.missing(edges)
    # Keys come from the pictures' contents, so their order is as good as random, and the same everywhere.
    readable = sorted((scan for scan in scans if scan.key not in left_out), key=lambda scan: scan.key)
    library = libraries.fetch(
        [results.key(edges, scan).stamp for scan in readable],
        lambda: build_library(results.extended(readable, edges), edges, libraries.last(), progress),
    )
    results.entries(edges).clear()  # The library holds them now.

    def build_rows() -> Iterator[Mapping[str, Content]]:
        rows = describe_rows(read_origins(library), open_library(library).is_hole, scans)
        yield rows.to_files()
        stamp = short_hash(rows.stamp.tobytes().decode())
        yield {"facts": pack_json({"revision": revision, "left_out": sorted(left_out), "stamp": stamp})}
        yield {"library": library.stamp.encode()}

    prepared = _prepared(library, descriptions.fetch(row_inputs(library, left_out), build_rows), models)
    assert prepared
    return prepared


def _stamp(models: JoinModels) -> str:
    """Stamp the code and the models by which a library is made."""
    return edges_stage(models).method_stamp()


def _prepared(library: Files, rows: Files, models: JoinModels) -> Prepared | None:
    """Put a library together with its rows. None if those describe another library."""
    if rows.read("library") != library.stamp.encode():
        return None
    tuned = None if models.files == SHIPPED.files else models
    return Prepared(library, rows, tuned, models.weights, **json.loads(bytes(rows.read("facts"))))


def file_states(collection: Collection, keys: Iterable[str]) -> dict[str, list[int]]:
    """Return the size and time of some scans' originals, by key; nothing for one that is missing."""
    paths = {
        key: collection.original_path(scan.original) for key, scan in collection.scans_by_key(keys).items()
    }
    return {
        key: [path.stat().st_size, path.stat().st_mtime_ns] if path.exists() else []
        for key, path in paths.items()
    }
