"""The SQLite file of one shelf of the cache. Each row has a checksum, and a damaged file is deleted."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

FILE_NAME = "entries.sqlite"
WAIT_FOR_WRITER_S = 60

# The key covers the stamps, so that they are listed without reading the values.
_TABLE = """CREATE TABLE IF NOT EXISTS entries
(subject TEXT, stamp TEXT, checksum INTEGER, value BLOB, PRIMARY KEY (subject, stamp))"""
_AMONG = "subject IN (SELECT value FROM json_each(?))"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
_thread = threading.local()


@contextmanager
def kept_open() -> Iterator[dict[Path, sqlite3.Connection]]:
    """Keep this thread's connections until the outermost such block ends. Opening one costs many reads."""
    if hasattr(_thread, "connections"):
        yield _thread.connections
        return
    _thread.connections = {}
    try:
        yield _thread.connections
    finally:
        for connection in vars(_thread).pop("connections").values():
            connection.close()


def read(folder: Path, stamps: Mapping[str, str]) -> list[tuple[str, bytes]]:
    """Read the subject and value of each sound row that has the stamp given for its subject."""
    rows = _query(
        folder,
        """SELECT subject, stamp, checksum, entries.value FROM json_each(?) AS wanted
        CROSS JOIN entries ON subject = wanted.key AND stamp = wanted.value""",
        json.dumps(stamps),
    )
    sound = [(row[0], row[3]) for row in rows if _is_sound(*row) and stamps.get(row[0]) == row[1]]
    if len(sound) < len(rows):
        delete(folder, [row[0] for row in rows if not _is_sound(*row)])
    return sound


def stamps(folder: Path, subjects: Sequence[str] | None = None) -> dict[str, str]:
    """Read the stamp of each subject, or of each of some."""
    select = "SELECT subject, stamp FROM entries WHERE typeof(subject) = 'text'"
    if subjects is None:
        return dict(_query(folder, select))
    return dict(_query(folder, f"{select} AND {_AMONG}", json.dumps(subjects)))


def write(folder: Path, rows: Sequence[tuple[str, str, bytes]], *, flushed: bool) -> None:
    """Store each subject, stamp and value in place of the subject's old row. Raises `OSError`."""

    def attempt() -> None:
        with _connected(folder) as connection, connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if flushed else 'OFF'}")
            connection.execute("BEGIN IMMEDIATE")
            for subject, stamp, value in rows:
                connection.execute("DELETE FROM entries WHERE subject = ?", [subject])
                checksum = _checksum(subject, stamp, value)
                connection.execute(
                    "INSERT INTO entries VALUES (?, ?, ?, ?)", [subject, stamp, checksum, value]
                )

    try:
        attempt()
    except _Damaged:
        attempt()


def delete(folder: Path, subjects: Sequence[str]) -> None:
    """Drop the rows of these subjects, if the disk allows it."""
    if subjects:
        _query(folder, f"DELETE FROM entries WHERE {_AMONG}", json.dumps(subjects, default=repr))


def verify(folder: Path) -> bool:
    """Drop what is damaged, and return whether the file and every row were sound."""
    if not (folder / FILE_NAME).is_file():
        return True
    try:
        with _connected(folder) as connection:
            if connection.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                raise sqlite3.DatabaseError
            bad = [row[0] for row in connection.execute("SELECT * FROM entries") if not _is_sound(*row)]
    except OSError as error:
        return not isinstance(error, _Damaged)
    delete(folder, bad)
    return not bad


class _Damaged(OSError):
    """The file was damaged, and has been deleted."""


@contextmanager
def _connected(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open a folder's file. Raises `OSError`, after deleting the file if it is damaged."""
    path = folder / FILE_NAME
    with kept_open() as connections:
        try:
            if path not in connections:
                connections[path] = sqlite3.connect(path, timeout=WAIT_FOR_WRITER_S, isolation_level=None)
                connections[path].execute(_TABLE)
            yield connections[path]
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if path in connections:
                connections.pop(path).close()
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in _DAMAGE:
                raise OSError(str(error)) from error
            with suppress(OSError):
                path.unlink()
            raise _Damaged(str(error)) from error


def _query(folder: Path, sql: str, *parameters: str) -> list[tuple]:
    """Run one statement and return its rows, or none if the file cannot be used."""
    with suppress(OSError):
        if (folder / FILE_NAME).is_file():
            with _connected(folder) as connection:
                return connection.execute(sql, parameters).fetchall()
    return []


def _checksum(subject: object, stamp: object, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(f"{subject} {stamp}".encode()))


def _is_sound(subject: object, stamp: object, checksum: object, value: object) -> bool:
    return isinstance(value, bytes) and checksum == _checksum(subject, stamp, value)
