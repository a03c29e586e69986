"""Small results, one for each subject. Threads and processes may read and write them at once."""

import hashlib
import json
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from estampage.cache import rows
from estampage.cache.folders import Place
from estampage.errors import EstampageError

Value = TypeVar("Value")

_encode = json.JSONEncoder(sort_keys=True, default=vars).encode


def short_hash(*parts: object) -> str:
    """Make a stamp, sixteen hexadecimal digits, from JSON values and dataclasses of them."""
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:16]


def pack_json(value: Any) -> bytes:
    """Turn a value into the bytes that `json.loads` reads."""
    return json.dumps(value, ensure_ascii=False).encode()


class Key(NamedTuple):
    """What an entry is about, and the stamp of what it was computed from."""

    subject: str
    stamp: str

    @classmethod
    def of(cls, subject: str, *inputs: object) -> "Key":
        """Make a key from JSON values."""
        return cls(subject, short_hash(*inputs))


@dataclass(frozen=True)
class Shelf(Generic[Value]):
    """One kind of small result, and how it turns into bytes and back."""

    name: str
    """Also a folder's name."""
    version: int
    """Raise it when the code changes what is stored. Other versions are dropped."""
    pack: Callable[[Value], bytes] = pack_json
    unpack: Callable[[bytes], Value] = json.loads
    per_scan: bool = False
    """The subjects are scan keys, or several parted by spaces, and the entries go when such a scan does."""
    keep: int = 1
    """For how many different settings, the last used, entries are kept."""
    flushed: bool = True
    """False where waiting for the disk would take longer than computing the entry again."""


@dataclass(frozen=True)
class Entries(Generic[Value]):
    """An opened shelf. Reading never fails: what is stale, damaged or out of reach is missing."""

    place: Place
    shelf: Shelf[Value]

    def get(self, key: Key) -> Value | None:
        """Return the value that is stored under a key, if any."""
        return self.get_many([key]).get(key.subject)

    def get_many(self, keys: Iterable[Key]) -> dict[str, Value]:
        """Return the values that are stored under some keys, by subject."""
        wanted, found = dict(iter(keys)), {}
        for folder in self.place.folders() if wanted else ():
            for subject, packed in rows.read(folder, wanted):
                found[subject] = self.shelf.unpack(packed)
                del wanted[subject]
        return found

    def last(self, subject: str) -> Value | None:
        """Return the value that was last stored for a subject, whatever its stamp."""
        for folder in self.place.folders():
            for key in rows.stamps(folder, [subject]).items():
                return self.get(Key(*key))
        return None

    def missing(self, keys: Iterable[Key]) -> list[Key]:
        """List the keys with no entry. No value is read, so one of the others may still turn out damaged."""
        keys = list(keys)
        stored = [rows.stamps(folder, [key.subject for key in keys]) for folder in self.place.folders()]
        return [key for key in keys if all(stamps.get(key.subject) != key.stamp for stamps in stored)]

    def subjects(self) -> set[str]:
        """Return every subject that has an entry, stale or not."""
        return {subject for folder in self.place.folders() for subject in rows.stamps(folder)}

    def put(self, values: Mapping[Key, Value]) -> None:
        """Store all of `values`, or none. Raises `EstampageError` if not even the temporary folder can."""
        self.put_packed({key: self.shelf.pack(value) for key, value in values.items()})

    def put_packed(self, values: Mapping[Key, bytes]) -> None:
        """Store values that are packed already, each in place of its subject's older entry."""
        if new := [(*key, packed) for key, packed in values.items()]:
            self.place.write(lambda folder: rows.write(folder, new, flushed=self.shelf.flushed))

    def fetch(self, key: Key, compute: Callable[[], Value]) -> Value:
        """Return the stored value, or else the computed one as it will be read from now on."""
        if found := self.get_many([key]):
            return found[key.subject]
        packed = self.shelf.pack(compute())
        with suppress(EstampageError):
            self.put_packed({key: packed})
        return self.shelf.unpack(packed)

    def clear(self) -> None:
        """Drop every entry and free its room on the disk, unless the file is in use."""
        for folder in self.place.folders():
            with suppress(OSError):
                (folder / rows.FILE_NAME).unlink()

    def keep_only(self, subjects: Container[str]) -> None:
        """Drop the entries of all other subjects."""
        for folder in self.place.folders():
            rows.delete(folder, [one for one in rows.stamps(folder) if one not in subjects])
