"""Opening a collection, and reading and changing what it holds."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from estampage.collection.cache import Cache
from estampage.collection.database import Database
from estampage.collection.decisions import Action, Decision, read_actions, read_standing
from estampage.collection.originals import copy_original, file_digest, is_intact
from estampage.collection.scans import Fragment, Scan
from estampage.collection.schema import migrate
from estampage.errors import EstampageError
from estampage.names import name_key

DATABASE_NAME = "collection.sqlite"
EDITABLE = ("fragment", "side", "medium", "dpi", "dpi_source", "book", "aliases", "metadata", "removed")
"""A decision of kind `scan.<field>` overrides that field of the scan whose key is its subject."""


class Collection:
    """An open collection. Threads may share it, and other processes may have it open too."""

    def __init__(self, folder: Path | str, *, create: bool = False) -> None:
        self.folder = Path(folder)
        path = self.folder / DATABASE_NAME
        if not (create or path.is_file()):
            raise EstampageError(f"{folder} is not a collection. `estampage add` makes one.")
        if not (create or path.stat().st_size) and (self.folder / "originals").exists():
            raise EstampageError(f"{path} has been emptied. Put back a copy of that file.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.database = Database(path)
            migrate(self.database)
            self.cache = Cache(self.folder / "cache")
        except (OSError, sqlite3.DatabaseError) as error:
            raise EstampageError(f"Cannot open the collection {folder}: {error}") from error
        self._action: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()
        self.cache.database.close()

    def store_original(self, source: Path, name: str = "") -> str:
        """Copy a file in under its `original_name`, unless a sound copy is there, and return that name."""
        name = name or self.original_name(source)
        if not is_intact(self.original_path(name)):
            copy_original(source, self.original_path(name))
        return name

    def original_name(self, source: Path) -> str:
        """A file's SHA-256, and the suffix that the same content was first added with."""
        digest = file_digest(source)
        held = self.database.query("SELECT original FROM scans WHERE original GLOB ? LIMIT 1", [f"{digest}*"])
        return str(held[0][0]) if held else digest + source.suffix.lower()

    def original_path(self, original: str) -> Path:
        return self.folder / "originals" / original[:2] / original

    def put_scans(self, scans: Iterable[Scan]) -> None:
        """Add scans, or replace what was imported under their keys. A person's edits stay on top."""
        with self.database.transaction():
            for scan in scans:
                self._write_scan(scan.key, scan.to_json())

    def scans(self, *, original: str | None = None, removed: bool = False) -> list[Scan]:
        """The scans in order of id: all, or those of one original. `removed` includes removed ones."""
        condition = "1" if removed else "NOT removed"
        return self._read(f"{condition} AND original = ?", original) if original else self._read(condition)

    def imported_scans(self, original: str, page: int) -> list[Scan]:
        """The scans of one page as they were added, without a person's edits, removed or not."""
        rows = self.database.query(
            """SELECT imported FROM scans WHERE original GLOB ? AND json_extract(imported, '$.page') = ?
            ORDER BY rowid""",
            [original.partition(".")[0] + "*", page],
        )
        return [Scan.from_json(text) for (text,) in rows]

    def scans_by_key(self, keys: Iterable[str]) -> dict[str, Scan]:
        """Those of the scans that are in the collection."""
        found = self._read("NOT removed AND key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))
        return {scan.key: scan for scan in found}

    def scan(self, key: str) -> Scan:
        if scan := self.scans_by_key([key]).get(key):
            return scan
        raise EstampageError(f"There is no scan {key} in {self.folder}.")

    def fragments(self) -> list[Fragment]:
        by_id = defaultdict(list)
        for scan in self.scans():
            by_id[scan.fragment].append(scan)
        return [Fragment(id_, tuple(scans)) for id_, scans in by_id.items()]

    def scans_of(self, id_: str) -> list[Scan]:
        """The scans that carry exactly this id."""
        return self._read("NOT removed AND fragment = ?", id_)

    def fragment(self, name: str) -> Fragment:
        """The fragment with this exact id, else the only one with an id or alias that reads the same."""
        if scans := self.scans_of(name):
            return Fragment(name, tuple(scans))
        alike = self._read("NOT removed AND key IN (SELECT scan FROM names WHERE name = ?)", name_key(name))
        ids = sorted({scan.fragment for scan in alike})
        if not ids:
            raise EstampageError(f"There is no fragment {name} in {self.folder}.")
        if len(ids) > 1:
            raise EstampageError(f"{name} could be {' or '.join(ids)}. Give the exact id.")
        return self.fragment(ids[0])

    @property
    def revision(self) -> str:
        """A token that changes whenever a scan is added, edited or removed, or its outline or rim is."""
        return str(self.database.query("SELECT token FROM revision")[0][0])

    @contextmanager
    def action(self, summary: str, *, author: str = "", note: str = "", at: str = "") -> Iterator[int]:
        """Group decisions into one logged step, and yield its id. It holds the write lock throughout."""
        with self.database.transaction() as connection:
            outer = self._action
            self._action = (
                outer
                or connection.execute(
                    "INSERT INTO actions (at, author, note, summary) VALUES (?, ?, ?, ?)",
                    [at or datetime.now(UTC).isoformat(timespec="seconds"), author, note, summary],
                ).lastrowid
            )
            assert self._action is not None
            try:
                yield self._action
            finally:
                self._action = outer

    def decide(self, kind: str, subject: str, value: Any) -> None:
        """Log a JSON value, as part of the open action if there is one. None withdraws the decision."""
        with self.action(f"{kind} {subject}") as action:
            self.database.query(
                "INSERT INTO decisions (action, kind, subject, value) VALUES (?, ?, ?, ?)",
                [action, kind, subject, json.dumps(value, ensure_ascii=False, allow_nan=False)],
            )
            self._follow(kind, subject)

    def decision(self, kind: str, subject: str) -> Decision | None:
        return next(iter(read_standing(self.database, kind, subject)), None)

    def decisions(self, kind: str | None = None) -> list[Decision]:
        """The standing decisions, oldest first."""
        return read_standing(self.database, kind, None)

    def history(self, limit: int = -1) -> list[Action]:
        return read_actions(self.database, limit)

    def undo(self, action: int | None = None) -> Action:
        """Take back an action: by default the newest that still stands."""
        with self.database.transaction():
            standing = (step for step in self.history() if not step.undone and action in (None, step.id))
            if (step := next(standing, None)) is None:
                raise EstampageError("There is nothing to undo.")
            self.database.query("UPDATE actions SET undone = 1 WHERE id = ?", [step.id])
            for row in self.database.query("SELECT kind, subject FROM decisions WHERE action = ?", [step.id]):
                self._follow(*row)
            return step

    def rebuild_scans(self) -> int:
        """Derive each scan afresh from what was imported and decided. Count those that differed."""
        with self.database.transaction():
            names = defaultdict(set)
            for name, key in self.database.query("SELECT name, scan FROM names"):
                names[key].add(name)
            stale = 0
            for key, imported, *row in self.database.query(
                "SELECT key, imported, current, fragment, removed FROM scans"
            ):
                scan = self._edited(key, imported)
                if (Scan.from_json(row[0]), *row[1:], names[key]) != (
                    scan,
                    scan.fragment,
                    scan.removed,
                    _names(scan),
                ):
                    self._write_scan(key, imported)
                    stale += 1
            return stale

    def _read(self, condition: str, *parameters: str) -> list[Scan]:
        rows = self.database.query(
            f"SELECT current FROM scans WHERE {condition} ORDER BY fragment, rowid", parameters
        )
        return [Scan.from_json(text) for (text,) in rows]

    def _follow(self, kind: str, subject: str) -> None:
        if kind.startswith("scan.") or kind in ("outline", "rim"):
            for (imported,) in self.database.query("SELECT imported FROM scans WHERE key = ?", [subject]):
                self._write_scan(subject, imported)

    def _edited(self, key: str, imported: str) -> Scan:
        edits = {name: edit.value for name in EDITABLE if (edit := self.decision(f"scan.{name}", key))}
        return Scan.from_json(imported, **edits)

    def _write_scan(self, key: str, imported: str) -> None:
        scan = self._edited(key, imported)
        self.database.query(
            """INSERT INTO scans VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE
            SET imported = excluded.imported, current = excluded.current,
            fragment = excluded.fragment, removed = excluded.removed""",
            [key, scan.original, imported, scan.to_json(), scan.fragment, scan.removed],
        )
        self.database.query("DELETE FROM names WHERE scan = ?", [key])
        for name in _names(scan):
            self.database.query("INSERT INTO names VALUES (?, ?)", [name, key])
        self.database.query("UPDATE revision SET token = hex(randomblob(8))")


def _names(scan: Scan) -> set[str]:
    return {name_key(name) for name in (scan.fragment, *scan.aliases)}
