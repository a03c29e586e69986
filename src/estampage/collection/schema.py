"""The format of a collection's database, and the steps from each version to the next."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from estampage.collection.database import Database, is_unwritable
from estampage.collection.derived import derive_afresh
from estampage.collection.format1 import replay_log
from estampage.collection.format2 import give_texts_their_sides
from estampage.collection.format2_reversals import reversals_to_steps
from estampage.errors import EstampageError
from estampage.messages import tr

# Step n takes format n to format n + 1. A released step is never edited.
MIGRATIONS: list[list[str | Callable[[sqlite3.Connection], None]]] = [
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
    [
        "ALTER TABLE scans RENAME TO old_scans",
        "ALTER TABLE decisions RENAME TO old_decisions",
        # The log. Nothing else in the database is needed to rebuild the rest.
        """CREATE TABLE steps (
            id INTEGER PRIMARY KEY, template TEXT NOT NULL, "values" TEXT NOT NULL, author TEXT NOT NULL,
            note TEXT NOT NULL, source TEXT NOT NULL, at TEXT NOT NULL, uid TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0)""",
        """CREATE TABLE decisions (
            id INTEGER PRIMARY KEY, step INTEGER NOT NULL REFERENCES steps,
            kind TEXT NOT NULL, subject TEXT NOT NULL, value TEXT NOT NULL)""",
        # Each undoing and redoing, with the number of the newest step at the time.
        """CREATE TABLE reversals (
            id INTEGER PRIMARY KEY, step INTEGER NOT NULL REFERENCES steps, undone INTEGER NOT NULL,
            at TEXT NOT NULL, author TEXT NOT NULL, newest_step INTEGER NOT NULL)""",
        replay_log,
        *(f"DROP TABLE {name}" for name in ("old_scans", "old_decisions", "actions", "names", "revision")),
        "CREATE INDEX steps_by_uid ON steps (uid)",
        "CREATE INDEX decisions_by_subject ON decisions (kind, subject)",
        "CREATE INDEX decisions_by_step ON decisions (step)",
        # Derived from the log. `first` and `second` are the scans or fragments that a decision names.
        """CREATE TABLE standing (
            kind TEXT, subject TEXT, decision INTEGER NOT NULL, first TEXT, second TEXT,
            PRIMARY KEY (kind, subject)) WITHOUT ROWID""",
        "CREATE INDEX standing_by_first ON standing (first)",
        "CREATE INDEX standing_by_second ON standing (second) WHERE second IS NOT NULL",
        """CREATE TABLE scans (
            key TEXT PRIMARY KEY, position INTEGER NOT NULL, original TEXT NOT NULL, home TEXT NOT NULL,
            fragment_key TEXT NOT NULL, fragment TEXT NOT NULL, removed INTEGER NOT NULL,
            fields TEXT NOT NULL)""",
        *(
            f"CREATE INDEX scans_by_{column} ON scans ({column}, position)"
            for column in ("original", "home", "fragment_key", "fragment")
        ),
        """CREATE TABLE fragments (
            key TEXT PRIMARY KEY, holder TEXT NOT NULL, present INTEGER NOT NULL, id TEXT NOT NULL,
            fields TEXT, changed INTEGER NOT NULL)""",
        "CREATE INDEX fragments_by_holder ON fragments (holder)",
        "CREATE INDEX fragments_by_change ON fragments (changed)",
        """CREATE TABLE names (
            fragment TEXT, name TEXT, identity TEXT NOT NULL, spelling TEXT NOT NULL, rank INTEGER NOT NULL,
            PRIMARY KEY (fragment, name)) WITHOUT ROWID""",
        "CREATE INDEX names_by_identity ON names (identity, rank)",
        "CREATE INDEX names_by_spelling ON names (spelling)",
        """CREATE TABLE browsing (
            place TEXT, fragment TEXT, books TEXT NOT NULL, marks TEXT NOT NULL, words TEXT NOT NULL,
            PRIMARY KEY (place, fragment)) WITHOUT ROWID""",
        "CREATE INDEX browsing_by_fragment ON browsing (fragment)",
        "CREATE INDEX browsing_by_books ON browsing (books, marks)",
        "CREATE TABLE state (revision TEXT NOT NULL, clock INTEGER NOT NULL)",
        "INSERT INTO state VALUES (hex(randomblob(8)), 0)",
    ],
    [
        reversals_to_steps,
        give_texts_their_sides,
        "ALTER TABLE fragments ADD COLUMN live INTEGER NOT NULL DEFAULT 0",
    ],
]


def _version(database: Database) -> int:
    return int(database.query("PRAGMA user_version")[0][0])


def migrate(database: Database) -> None:
    """Bring a database to the newest format, after backing it up. Refuse a newer one untouched."""
    found = _version(database)
    if found > len(MIGRATIONS):
        raise EstampageError(
            tr(
                "{folder} has format {found}, from a newer Estampage; this one reads up to format {newest}. "
                "Upgrade Estampage to open it.",
                folder=database.path.parent,
                found=found,
                newest=len(MIGRATIONS),
            )
        )
    if found == len(MIGRATIONS):
        return
    try:
        _upgrade(database)
    except (OSError, sqlite3.OperationalError) as error:
        if not (found and is_unwritable(error)):
            raise
        raise EstampageError(
            tr(
                "{folder} is from an older Estampage, and cannot be upgraded: {reason}. "
                "It is unchanged. Copy it to a folder that you can write to, and open the copy.",
                folder=database.path.parent,
                reason=error,
            )
        ) from error


def _upgrade(database: Database) -> None:
    """Take every missing step of `MIGRATIONS`, all or none."""
    with database.transaction() as connection:
        found = _version(database)  # Asked again under the lock: another process may have migrated meanwhile.
        if 0 < found < len(MIGRATIONS):
            _back_up(database.path, database.path.with_suffix(f".format{found}.backup"))
        for step in MIGRATIONS[found:]:
            for statement in step:
                connection.execute(statement) if isinstance(statement, str) else statement(connection)
        derive_afresh(database)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _back_up(path: Path, backup: Path) -> None:
    backup.touch(path.stat().st_mode)  # A private database stays private.
    # The connection that holds the write lock cannot be the source of a backup.
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as copy:
        source.backup(copy)
