"""Computed results. Everything here can be deleted and worked out again.

A `Shelf` names one kind of result. It is opened with the settings and models that all its entries depend on,
and an entry is asked for by a `Key` that holds its own inputs. So a stale entry is never found, and a damaged
one reads as missing. Each subject has one entry: writing it drops the one before.

Every opened shelf is a folder with a SQLite file that is open only during a call. Threads and processes may
share it, and it can be pickled for workers. What a full or read-only disk refuses goes to a temporary folder.
"""

import hashlib
import json
import os
import re
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from estampage.collection import cache_rows
from estampage.collection.cache_files import Content, Files, StoredFile, append_file, write_file
from estampage.errors import EstampageError
from estampage.messages import tr

Value = TypeVar("Value")

_SHELF_FOLDER = re.compile(r"\d+-[0-9a-f]{16}")
# What version 0.1 left: in any cache, which may be in a folder of the user's, and in a collection's own.
_OBSOLETE = re.compile(r"signs-[0-9a-f]{24}\.npz")
_OBSOLETE_IN_COLLECTION = re.compile(
    r"cache\.sqlite(-journal)?|thumbnails|joins-[0-9a-f]{16}|duplicates-\w+\.index"
)
_encode = json.JSONEncoder(sort_keys=True).encode


def short_hash(*parts: object) -> str:
    """Sixteen hexadecimal digits that stand for any JSON values."""
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:16]


class Key(NamedTuple):
    """What an entry is about, and a hash of what it was computed from. Make one with `Key.of`."""

    subject: str
    stamp: str

    @classmethod
    def of(cls, subject: str, *inputs: object) -> "Key":
        """The `inputs` are JSON values."""
        return cls(subject, short_hash(*inputs))


@dataclass(frozen=True)
class Shelf(Generic[Value]):
    """One kind of small result, and how it turns into bytes and back."""

    name: str
    """Also a folder's name."""
    version: int
    """Raise it when the code changes what is stored. Other versions are dropped."""
    pack: Callable[[Value], bytes]
    unpack: Callable[[bytes], Value]
    per_scan: bool = False
    """The subjects are scan keys, or several parted by spaces, and the entries go when such a scan does."""
    keep: int = 1
    """For how many different settings, the last used, entries are kept."""
    flushed: bool = True
    """False where waiting for the disk would take longer than computing the entry again."""


@dataclass(frozen=True)
class FileShelf:
    """One set of large files, which may be mapped into memory and may grow. The fields are `Shelf`'s."""

    name: str
    version: int
    keep: int = 1


def pack_json(value: Any) -> bytes:
    """The `pack` of a shelf whose `unpack` is `json.loads`."""
    return json.dumps(value, ensure_ascii=False).encode()


class Cache:
    """The shelves in one folder, which is made at the first write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._spare: Path | None = None
        self._used: set[Path] = set()
        self._tidied: set[Path] = set()

    def open(self, shelf: Shelf[Value], *settings: object) -> "Entries[Value]":
        """A shelf's entries for these settings: JSON values, such as options and models' fingerprints."""
        return Entries(_Place(self, "scans" if shelf.per_scan else "entries", shelf, settings), shelf)

    def open_files(self, shelf: FileShelf, *settings: object) -> "FileSet":
        """Like `open`, for large files."""
        return FileSet(_Place(self, "files", shelf, settings))

    def keep_scans(self, keys: Container[str]) -> int:
        """Drop the entries about any scan but these, and count them."""
        dropped = 0
        for folder in self.folder.glob("scans/*/*"):
            gone = [one for one in cache_rows.stamps(folder) if not all(key in keys for key in one.split())]
            cache_rows.delete(folder, gone)
            dropped += len(gone)
        return dropped

    def verify(self) -> list[str]:
        """Read everything, drop what is damaged or left over, and name the shelves that were damaged."""
        self._drop_obsolete()
        damaged = set()
        for kind in ("scans", "entries", "files"):
            for folder in self.folder.glob(f"{kind}/*/*"):
                if not cache_rows.verify(folder) or (kind == "files" and not _verify_files(folder)):
                    damaged.add(folder.parent.name)
        return sorted(damaged)

    def close(self) -> None:
        """Delete what went to the temporary folder."""
        if self._spare:
            shutil.rmtree(self._spare, ignore_errors=True)

    def _spare_folder(self) -> Path:
        if self._spare is None:
            self._spare = Path(tempfile.mkdtemp(prefix="estampage-"))
            weakref.finalize(self, shutil.rmtree, self._spare, ignore_errors=True)
        return self._spare

    def _drop_obsolete(self) -> None:
        own = (self.folder.parent / "collection.sqlite").exists() and self.folder.name == "cache"
        for path in self.folder.glob("*"):
            if _OBSOLETE.fullmatch(path.name) or (own and _OBSOLETE_IN_COLLECTION.fullmatch(path.name)):
                with suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


class _Place:
    """The folder of one shelf with one set of settings, and its stand-in if the disk refuses a write."""

    def __init__(self, cache: Cache, kind: str, shelf: Shelf[Any] | FileShelf, settings: object) -> None:
        self._cache, self._keep, self._version = cache, shelf.keep, f"{shelf.version}-"
        self._relative = Path(kind, shelf.name, self._version + short_hash(settings))
        self.home = cache.folder / self._relative
        if self._relative not in cache._used:
            cache._used.add(self._relative)
            with suppress(OSError):
                os.utime(self.home)

    def folders(self) -> list[Path]:
        """Where to read, newest first."""
        spare = self._cache._spare and self._cache._spare / self._relative
        return [spare, self.home] if spare and spare.exists() else [self.home]

    def write(self, work: Callable[[Path], Value]) -> Value:
        """Call `work` with a folder that takes it."""
        try:
            if self.folders() == [self.home]:
                with suppress(OSError):
                    self.home.mkdir(parents=True, exist_ok=True)
                    self._drop_superseded()
                    return work(self.home)
            spare = self._cache._spare_folder() / self._relative
            spare.mkdir(parents=True, exist_ok=True)
            return work(spare)
        except OSError as error:
            raise EstampageError(
                tr(
                    "Neither {folder} nor the temporary folder can be written ({reason}). Is the disk full?",
                    folder=self._cache.folder,
                    reason=error,
                )
            ) from error

    def _drop_superseded(self) -> None:
        if self._relative in self._cache._tidied:
            return
        self._cache._tidied.add(self._relative)
        self._cache._drop_obsolete()
        with suppress(OSError):  # Another process is at it.
            ours = {folder for folder in self.home.parent.iterdir() if _SHELF_FOLDER.fullmatch(folder.name)}
            others = sorted(ours - {self.home}, key=os.path.getmtime, reverse=True)
            kept = [folder for folder in others if folder.name.startswith(self._version)][: self._keep - 1]
            for folder in set(others) - set(kept):
                shutil.rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class Entries(Generic[Value]):
    """An opened shelf. Reading never fails: what is stale, damaged or out of reach is missing."""

    _place: _Place
    _shelf: Shelf[Value]

    def get(self, key: Key) -> Value | None:
        return self.get_many([key]).get(key.subject)

    def get_many(self, keys: Iterable[Key]) -> dict[str, Value]:
        """The values that are there, by subject."""
        wanted, found = dict(iter(keys)), {}
        for folder in self._place.folders() if wanted else ():
            for subject, packed in cache_rows.read(folder, wanted):
                found[subject] = self._shelf.unpack(packed)
                del wanted[subject]
        return found

    def missing(self, keys: Iterable[Key]) -> list[Key]:
        """The keys with no entry. It reads no values, so one of the others may still turn out damaged."""
        held = [cache_rows.stamps(folder) for folder in self._place.folders()]
        return [key for key in keys if all(stamps.get(key.subject) != key.stamp for stamps in held)]

    def subjects(self) -> set[str]:
        """Every subject that has an entry, stale or not."""
        return {subject for folder in self._place.folders() for subject in cache_rows.stamps(folder)}

    def put(self, values: Mapping[Key, Value]) -> None:
        """Store all of `values`, or none. Raises `EstampageError` if not even the temporary folder can."""
        if rows := [(*key, self._shelf.pack(value)) for key, value in values.items()]:
            self._place.write(lambda folder: cache_rows.write(folder, rows, flushed=self._shelf.flushed))

    def fetch(self, key: Key, compute: Callable[[], Value]) -> Value:
        """The stored value, else the computed one as it will be read from now on, after packing."""
        if found := self.get_many([key]):
            return found[key.subject]
        rows = [(*key, self._shelf.pack(compute()))]
        with suppress(EstampageError):
            self._place.write(lambda folder: cache_rows.write(folder, rows, flushed=self._shelf.flushed))
        return self._shelf.unpack(rows[0][2])

    def keep_only(self, subjects: Container[str]) -> None:
        """Drop the entries of all other subjects."""
        for folder in self._place.folders():
            cache_rows.delete(folder, [one for one in cache_rows.stamps(folder) if one not in subjects])


@dataclass(frozen=True)
class FileSet:
    """An opened `FileShelf`. No file is replaced, so that what is open or mapped stays as it was."""

    _place: _Place

    def get(self, *inputs: object) -> Files | None:
        """The files that were last put, if that was for the same `inputs` and they are all sound."""
        for folder in self._place.folders():
            if files := _listed(folder, short_hash(*inputs)):
                return files if files.sound() else None
        return None

    def put(
        self,
        *inputs: object,
        write: Mapping[str, Content] | None = None,
        append: Mapping[str, Content] | None = None,
        base: Files | None = None,
    ) -> Files:
        """Store the files of `base`, with some written afresh and some made longer: all of that or nothing.

        Hold `lock` from the `get` of a `base` until here. Files that are no longer listed are deleted.
        """

        def store(folder: Path) -> Files:
            if base and base.folder == folder and _listed(folder) != base:
                raise EstampageError(tr("The cache changed while it was being written. Try again."))
            try:
                stored = {one.name: one for one in base.stored} if base else {}
                if base and base.folder != folder:
                    for name in set(stored) - set(write or {}):
                        stored[name] = write_file(folder, name, base.read(name))
                for name, content in (write or {}).items():
                    stored[name] = write_file(folder, name, content)
                for name, content in (append or {}).items():
                    stored[name] = append_file(
                        folder, stored.get(name) or write_file(folder, name, b""), content
                    )
                files = Files(folder, base.token if base else secrets.token_hex(8), tuple(stored.values()))
                listing = pack_json([files.token, list(map(astuple, files.stored))])
                cache_rows.write(folder, [("files", short_hash(*inputs), listing)], flushed=True)
                return files
            finally:
                _drop_unlisted(folder)

        with self.lock():
            return self._place.write(store)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other writers waiting, in any thread or process. It may be nested."""
        with ExitStack() as stack:
            with suppress(OSError):  # Where no lock can be made, nobody writes.
                stack.enter_context(_lock(self._place.home))
            yield


def _lock(folder: Path) -> Any:
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / "lock", is_singleton=True)


def _listed(folder: Path, stamp: str = "") -> Files | None:
    """The files on record in a folder, whatever they were made from if no `stamp` is given."""
    for _, listing in cache_rows.read(folder, {"files": stamp} if stamp else cache_rows.stamps(folder)):
        token, stored = json.loads(listing)
        return Files(folder, token, tuple(StoredFile(*one) for one in stored))
    return None


def _drop_unlisted(folder: Path) -> None:
    files = _listed(folder)
    for path in set(folder.glob("*.bin")) - {folder / one.file for one in (files.stored if files else ())}:
        with suppress(OSError):  # Windows keeps an open file. A later write or `verify` drops it.
            path.unlink()


def _verify_files(folder: Path) -> bool:
    sound = True
    # A `TimeoutError` means that a running job is writing them.
    with suppress(OSError), _lock(folder).acquire(blocking=False):
        if (files := _listed(folder)) and not (sound := files.sound(thorough=True)):
            cache_rows.delete(folder, ["files"])
        _drop_unlisted(folder)
    return sound
