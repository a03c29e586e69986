"""Which files in a collection's folder are its own, so that no output lands on them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fnmatch import fnmatch
from pathlib import Path

from estampage.errors import EstampageError
from estampage.messages import tr

DATABASE_NAME = "collection.sqlite"
OWN_FOLDERS = ("cache", "models", "signs", "proofs", "originals")
BACKUP_GLOB = "collection.*.backup"
"""The copies of the database that are made before it is migrated or replaced."""

_OWN_GLOBS = (DATABASE_NAME, f"{DATABASE_NAME}-*", BACKUP_GLOB, *OWN_FOLDERS)
_allowed = ContextVar("writing own files", default=False)


def is_database(path: Path) -> bool:
    """Tell whether a file begins as every SQLite database does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def refuse_own_file(path: Path | str) -> None:
    """Raise `EstampageError` if writing `path` would touch the files of any collection."""
    target = Path(os.path.realpath(path))
    for entry in () if _allowed.get() else (target, *target.parents):
        # Windows and macOS ignore case, and Windows drops the dots and spaces that end a name.
        name = entry.name.casefold().rstrip(". ")
        if any(fnmatch(name, glob) for glob in _OWN_GLOBS) and (entry.parent / DATABASE_NAME).exists():
            raise EstampageError(
                tr(
                    "{path} is among the collection {folder}'s own files. Write somewhere else.",
                    path=path,
                    folder=entry.parent,
                )
            )


@contextmanager
def writing_own_files() -> Iterator[None]:
    """Let the block write a collection's own files, under names that no user chose."""
    before = _allowed.set(True)
    try:
        yield
    finally:
        _allowed.reset(before)
