"""The cache as a whole: opening its shelves and indexes, and checking it."""

from collections.abc import Container

from estampage.cache import rows
from estampage.cache.folders import CacheFolder
from estampage.cache.indexes import Index, IndexBuilder, verify_index
from estampage.cache.shelves import Entries, Shelf, Value, short_hash


class Cache(CacheFolder):
    """The shelves and indexes in one folder."""

    def open(self, shelf: Shelf[Value], *settings: object) -> Entries[Value]:
        """Open a shelf for these settings: JSON values, such as options and models' fingerprints."""
        kind = "scans" if shelf.per_scan else "entries"
        return Entries(self.place(kind, shelf.name, shelf.version, short_hash(settings), shelf.keep), shelf)

    def index(self, index: Index, *settings: object) -> IndexBuilder:
        """Open an index for these settings."""
        return IndexBuilder(self.place("files", index.name, index.version, short_hash(settings), index.keep))

    def keep_scans(self, keys: Container[str]) -> int:
        """Drop the entries about any scan but these, and count them."""
        dropped = 0
        for folder in self.folder.glob("scans/*/*"):
            gone = [one for one in rows.stamps(folder) if not all(key in keys for key in one.split())]
            rows.delete(folder, gone)
            dropped += len(gone)
        return dropped

    def verify(self) -> list[str]:
        """Read everything, drop what is damaged or left over, and name the shelves that were damaged."""
        self.drop_obsolete()
        damaged = set()
        for kind in ("scans", "entries", "files"):
            for folder in self.folder.glob(f"{kind}/*/*"):
                if not rows.verify(folder) or (kind == "files" and not verify_index(folder)):
                    damaged.add(folder.parent.name)
        return sorted(damaged)
