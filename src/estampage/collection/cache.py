"""Computed results. Everything here can be deleted and worked out again."""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

from estampage.collection.database import Database

_SHELVES = "CREATE TABLE IF NOT EXISTS shelves (shelf, key, value, UNIQUE (shelf, key))"


def short_hash(*parts: object) -> str:
    """Sixteen hexadecimal digits that stand for any JSON values."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


class Cache:
    """Bytes under a key, on a named shelf. Keys name the input, the settings and the model.

    Features that need queries create their own tables in `database`, and large files in `folder`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._open()
        except (OSError, sqlite3.OperationalError):
            # On a full or read-only disk, the decisions must still be within reach.
            self.database = Database(Path(":memory:"))
            self.database.query(_SHELVES)
        except sqlite3.DatabaseError:
            self.clear()

    def clear(self) -> None:
        """Throw everything away."""
        self.database.close()
        shutil.rmtree(self.folder)
        self._open()

    def _open(self) -> None:
        self.folder.mkdir(exist_ok=True)
        self.database = Database(self.folder / "cache.sqlite")
        self.database.query(_SHELVES)

    def get(self, shelf: str, key: str) -> bytes | None:
        return self.get_many(shelf, [key]).get(key)

    def get_many(self, shelf: str, keys: Iterable[str]) -> dict[str, bytes]:
        """The values of those keys that are there."""
        return dict(
            self.database.query(
                "SELECT key, value FROM shelves WHERE shelf = ? AND key IN (SELECT value FROM json_each(?))",
                [shelf, json.dumps(list(keys))],
            )
        )

    def keys(self, shelf: str) -> set[str]:
        return {key for (key,) in self.database.query("SELECT key FROM shelves WHERE shelf = ?", [shelf])}

    def put(self, shelf: str, values: Mapping[str, bytes]) -> None:
        """Store all of `values`, or none."""
        with self.database.transaction() as connection:
            connection.executemany(
                "INSERT OR REPLACE INTO shelves VALUES (?, ?, ?)", [(shelf, *item) for item in values.items()]
            )
