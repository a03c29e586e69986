"""A SQLite file that several threads and processes use at once."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

WAIT_FOR_WRITER_S = 60
AMONG = "IN (SELECT value FROM json_each(?))"
"""Follows a column's name, and takes `listed` values as its parameter."""
_UNWRITABLE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def listed(values: Iterable[str | int]) -> str:
    return json.dumps(list(values))


def is_unwritable(error: OSError | sqlite3.OperationalError) -> bool:
    """Tell whether an error comes from a disk or folder that takes no writing, and not from the statement."""
    return isinstance(error, OSError) or error.sqlite_errorcode & 0xFF in _UNWRITABLE


class Database:
    """One connection, taken in turn by threads. Other processes wait for a writer to finish."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.RLock()
        self.connection = sqlite3.connect(
            path, timeout=WAIT_FOR_WRITER_S, isolation_level=None, check_same_thread=False
        )

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Run one statement and return its rows."""
        with self._turn:
            return self.connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Write all or nothing. An inner transaction is part of the outer one."""
        with self._turn:
            if self.connection.in_transaction:
                yield self.connection
                return
            self.connection.execute("BEGIN IMMEDIATE")
            with self.connection:
                yield self.connection

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Within a transaction: take back just this block's writes if it raises."""
        self.query("SAVEPOINT block")
        try:
            yield
        except BaseException:
            if self.connection.in_transaction:  # A full disk has rolled back everything already.
                self.query("ROLLBACK TO block")
            raise
        finally:
            if self.connection.in_transaction:
                self.query("RELEASE block")

    def damage(self) -> str:
        """The first fault that SQLite finds in the file; empty if it is sound."""
        try:
            verdict = str(self.query("PRAGMA integrity_check(1)")[0][0])
        except sqlite3.DatabaseError as error:
            return str(error)
        return "" if verdict == "ok" else " ".join(verdict.split())

    def close(self) -> None:
        with self._turn:
            self.connection.close()
