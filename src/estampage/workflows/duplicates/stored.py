"""The pairs of the duplicate searches that were asked for."""

import hashlib
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from estampage.cache import Files, Index, Results, Stage, short_hash
from estampage.cache.indexes import IndexBuilder
from estampage.collection import Collection, Scan
from estampage.collection.requests import requests
from estampage.duplicates.features import DuplicateMethod
from estampage.duplicates.polar import PolarMethod
from estampage.duplicates.scoring import SCORE_VERSION, judge_key
from estampage.errors import EstampageError
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.features import features_stage
from estampage.workflows.duplicates.methods import duplicate_method
from estampage.workflows.duplicates.pairs import PAIR, best_first
from estampage.workflows.scans.browsing import scan_book

if TYPE_CHECKING:
    from estampage.workflows.duplicates.indexing import IndexedScans

PAIRS = Index("duplicate-pairs", 100 + SCORE_VERSION)


def load_pairs(collection: Collection, progress: Progress = silent) -> np.ndarray | None:
    """Return the `PAIR`s of the searches so far, best first, or None if there was no search.

    If the cache has lost them, those searches are made again, on the scans that are there now.
    """
    if not (scopes := {one["scope"] for one in requests(collection, "duplicates")}):
        return None
    if not (files := _index(collection).last()):
        from estampage.workflows.duplicates.partners import search_scans

        wanted = {scan.key for scan in collection.scans() if {"", f"book {scan_book(scan)}"} & scopes}
        indexed, found = search_scans(collection, requested_method(collection), wanted, 1, "", progress)
        files = store_pairs(collection, found.pairs[found.usual], indexed if "" in scopes else None)
    return np.frombuffer(files.read("pairs"), PAIR)


def cached_pairs(collection: Collection) -> np.ndarray:
    """Return the `PAIR`s that the cache holds, without searching."""
    files = _index(collection).last()
    return np.frombuffer(files.read("pairs") if files else b"", PAIR)


def store_pairs(collection: Collection, pairs: np.ndarray, whole: "IndexedScans | None") -> Files:
    """Keep these pairs in place of all others. `whole` gives the scans, if all of them were searched."""
    files = {
        "pairs": best_first(pairs).tobytes(),
        "revision": whole.revision.encode() if whole else b"",
        "scans": _scans_stamp(whole.results, whole.features) if whole else b"",
    }
    inputs = [hashlib.sha256(content).hexdigest() for content in files.values()]
    return _index(collection).fetch(inputs, lambda: [files])


def searched_as_it_is(collection: Collection) -> bool:
    """Tell whether the stored pairs are those of a search of all the scans as they are now."""
    if not (requests(collection, "duplicates") and (files := _index(collection).last())):
        return False
    if files.read("revision") == collection.revision.encode():
        return True
    features = features_stage(requested_method(collection))
    scans = sorted(collection.scans(), key=lambda scan: scan.key)
    return bool(files.read("scans") == _scans_stamp(Results(collection, scans, features), features))


def requested_method(collection: Collection) -> DuplicateMethod:
    """Return the method of the last search; the default if there was none, or if its network is gone."""
    for request in requests(collection, "duplicates"):
        with suppress(EstampageError):
            return duplicate_method(**request["options"])
    return duplicate_method()


def _scans_stamp(results: Results[Scan], features: Stage[Any]) -> bytes:
    """Stamp what a search depends on in its scans: their features and fragments, but no name or metadata."""
    return short_hash(
        [(results.key(features, scan), scan.fragment_key) for scan in results.subjects]
    ).encode()


def _index(collection: Collection) -> IndexBuilder:
    return collection.cache.index(PAIRS, features_stage(PolarMethod()).method_stamp(), judge_key())
