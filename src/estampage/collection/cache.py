"""Import these from `estampage.cache`."""

from estampage.cache import Key, Shelf, pack_json, short_hash

__all__ = ["Key", "Shelf", "pack_json", "short_hash"]
