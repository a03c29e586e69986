"""Which scans have been read, and by which models. Asking imports and opens none of those."""

import json
import secrets
from collections.abc import Sequence
from functools import cache

from estampage.collection import Collection
from estampage.collection.cache import Entries, Key, Shelf, pack_json, short_hash
from estampage.models import fingerprint, shipped

READING_VERSION = 1
"""Raise it when the code changes what a reading says."""
WERE_READ = Shelf[int]("scans-read", 1, pack_json, json.loads, per_scan=True, flushed=False)
MARK = Shelf("reading-mark", 1, str.encode, bytes.decode, flushed=False)


@cache
def readers_key() -> str:
    """Changes with any shipped model that a reading depends on."""
    from estampage.signs.finding import models_key
    from estampage.texts.language import LANGUAGE_MODEL
    from estampage.texts.order import ORDER_MODEL

    return short_hash(READING_VERSION, models_key(), fingerprint(ORDER_MODEL), fingerprint(LANGUAGE_MODEL))


def read_keys(collection: Collection, among: Sequence[str] | None = None) -> set[str]:
    """The keys of the scans that have been read: all, or those among some."""
    entries = _were_read(collection)
    return entries.subjects() if among is None else set(entries.get_many(map(Key.of, among)))


def mark_read(collection: Collection, keys: Sequence[str]) -> None:
    _renew(collection)  # Before as well as after, in case this stops in between.
    _were_read(collection).put({Key.of(key): 1 for key in keys})
    _renew(collection)


def reading_mark(collection: Collection) -> str:
    """Changes whenever a scan is read for the first time. It is empty if none has been."""
    if mark := collection.cache.open(MARK, _detector()).get(Key.of("mark")):
        return mark
    return _renew(collection) if read_keys(collection) else ""


def _renew(collection: Collection) -> str:
    collection.cache.open(MARK, _detector()).put({Key.of("mark"): (mark := secrets.token_hex(8))})
    return mark


def _were_read(collection: Collection) -> Entries[int]:
    return collection.cache.open(WERE_READ, _detector())


def _detector() -> str:
    """With a new detector every scan is unread, lest the next search stop to read a whole collection."""
    return fingerprint(shipped("detector.onnx"))
