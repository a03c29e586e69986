"""Computed results. Everything here can be deleted and worked out again.

Each result is stored under a *stamp*, the hash of all that it was computed from. So a stale result is never
found, and a damaged one reads as missing. A `Stage` gives a result for each scan, an `Index` holds large
files made from many scans, and a plain `Shelf` holds any other small result.
"""

from estampage.cache.files import Files
from estampage.cache.indexes import Index
from estampage.cache.shelves import Key, Shelf, pack_json, short_hash
from estampage.cache.stages import Job, Results, Stage
from estampage.cache.store import Cache

__all__ = ["Cache", "Files", "Index", "Job", "Key", "Results", "Shelf", "Stage", "pack_json", "short_hash"]
