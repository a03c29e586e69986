"""A SQLite file that several threads and processes use at once."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

WAIT_FOR_WRITER_S = 60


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
