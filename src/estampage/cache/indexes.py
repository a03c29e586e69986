"""Large files that are made from many scans, and the one builder that keeps them."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from estampage.cache import rows
from estampage.cache.files import Content, Files, StoredFile, write_files
from estampage.cache.folders import Place
from estampage.cache.shelves import pack_json, short_hash

Build = Callable[[], Iterable[Mapping[str, Content]]]
"""Yields the contents of files, by name. What comes under one name again is added to that file's end."""

_LISTING = "files"


@dataclass(frozen=True)
class Index:
    """One set of large files, which are mapped into memory when read. The fields are those of a `Shelf`."""

    name: str
    version: int
    keep: int = 1


@dataclass(frozen=True)
class IndexBuilder:
    """An opened index. No file is ever changed, so that what is open or mapped stays as it was."""

    place: Place

    def fetch(self, inputs: object, build: Build) -> Files:
        """Return the files for these inputs, which are JSON values, and `build` them if they are not there.

        Other threads and processes wait for a build. One that is cut short leaves the last files in place.
        """
        if files := self.get(inputs):
            return files
        with ExitStack() as stack:
            with suppress(OSError):  # Where no lock can be made, nobody writes.
                stack.enter_context(_lock(self.place.home))
            stamp = self._stamp(inputs)
            return self.get(inputs) or self.place.write(lambda folder: _store(folder, stamp, build))

    def get(self, inputs: object) -> Files | None:
        """Return the files if they were built for these inputs, and are sound."""
        files = self.last()
        return files if files and files.stamp == self._stamp(inputs) else None

    def last(self) -> Files | None:
        """Return the files that were last built, whatever for, if they are sound."""
        files = next(filter(None, map(_listed, self.place.folders())), None)
        return files if files and files.sound() else None

    def _stamp(self, inputs: object) -> str:
        return short_hash(self.place.relative.as_posix(), inputs)


def verify_index(folder: Path) -> bool:
    """Read an index's files through, drop them if they are damaged, and return whether they were sound."""
    sound = True
    # A `TimeoutError` means that a running job is writing them.
    with suppress(OSError), _lock(folder).acquire(blocking=False):
        if (files := _listed(folder)) and not (sound := files.sound(thorough=True)):
            rows.delete(folder, [_LISTING])
        _drop_unlisted(folder)
    return sound


def _store(folder: Path, stamp: str, build: Build) -> Files:
    """Write new files, and only then list them in place of the old ones."""
    try:
        files = Files(folder, stamp, write_files(folder, build()))
        listing = pack_json([stamp, list(map(astuple, files.stored))])
        rows.write(folder, [(_LISTING, stamp, listing)], flushed=True)
        return files
    finally:
        _drop_unlisted(folder)


def _lock(folder: Path) -> Any:
    """Make the lock that lets one thread or process at a time write to a folder."""
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / "lock", is_singleton=True)


def _listed(folder: Path) -> Files | None:
    """Read which files are on record in a folder."""
    for _, listing in rows.read(folder, rows.stamps(folder)):
        stamp, stored = json.loads(listing)
        return Files(folder, stamp, tuple(StoredFile(*one) for one in stored))
    return None


def _drop_unlisted(folder: Path) -> None:
    """Delete the files of earlier and unfinished builds."""
    files = _listed(folder)
    for path in set(folder.glob("*.bin")) - {folder / one.file for one in (files.stored if files else ())}:
        with suppress(OSError):  # Windows keeps an open file. A later build or `verify` drops it.
            path.unlink()
