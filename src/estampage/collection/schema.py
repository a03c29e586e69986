"""The format of a collection's database, and the steps from each version to the next."""

import sqlite3
from contextlib import closing
from pathlib import Path

from estampage.collection.database import Database
from estampage.errors import EstampageError

# Step n takes format n to format n + 1. A released step is never edited.
MIGRATIONS: list[list[str]] = [
    [
        # `imported` is the scan as it was added; `current` has a person's edits laid over it.
        """CREATE TABLE scans (
            key TEXT PRIMARY KEY, original TEXT NOT NULL, imported TEXT NOT NULL,
            current TEXT NOT NULL, fragment TEXT NOT NULL, removed INTEGER NOT NULL)""",
        "CREATE INDEX scans_by_fragment ON scans (fragment)",
        "CREATE INDEX scans_by_original ON scans (original)",
        "CREATE TABLE names (name TEXT, scan TEXT, PRIMARY KEY (name, scan)) WITHOUT ROWID",
        "CREATE INDEX names_by_scan ON names (scan)",
        """CREATE TABLE actions (
            id INTEGER PRIMARY KEY, at TEXT NOT NULL, author TEXT NOT NULL, note TEXT NOT NULL,
            summary TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0)""",
        """CREATE TABLE decisions (
            id INTEGER PRIMARY KEY, action INTEGER NOT NULL REFERENCES actions,
            kind TEXT NOT NULL, subject TEXT NOT NULL, value TEXT NOT NULL)""",
        "CREATE INDEX decisions_by_subject ON decisions (kind, subject)",
        "CREATE INDEX decisions_by_action ON decisions (action)",
        # Changes with every change to `scans`, so that caches know cheaply when they are stale.
        "CREATE TABLE revision (token TEXT NOT NULL)",
        "INSERT INTO revision VALUES (hex(randomblob(8)))",
    ],
]


def _version(database: Database) -> int:
    return int(database.query("PRAGMA user_version")[0][0])


def migrate(database: Database) -> None:
    """Bring a database to the newest format, after backing it up. Refuse a newer one untouched."""
    found = _version(database)
    if found > len(MIGRATIONS):
        raise EstampageError(
            f"{database.path.parent} has format {found}, from a newer Estampage; this one reads up to "
            f"format {len(MIGRATIONS)}. Upgrade Estampage to open it."
        )
    if found == len(MIGRATIONS):
        return
    with database.transaction() as connection:
        found = _version(database)  # Asked again under the lock: another process may have migrated meanwhile.
        if 0 < found < len(MIGRATIONS):
            _back_up(database.path, database.path.with_suffix(f".format{found}.backup"))
        for step in MIGRATIONS[found:]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _back_up(path: Path, backup: Path) -> None:
    # The connection that holds the write lock cannot be the source of a backup.
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as copy:
        source.backup(copy)
