"""Opening a collection, and reading what it holds."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Self, TypeVar

from estampage.cache import Cache, short_hash
from estampage.collection import kinds
from estampage.collection.database import AMONG, Database, listed
from estampage.collection.describing import Rank
from estampage.collection.kinds import Kind
from estampage.collection.log import POSITION, Decision, Log, Step
from estampage.collection.originals import copy_original, file_digest, is_intact, original_path
from estampage.collection.scans import Fragment, Scan, is_fragment_key, view_order
from estampage.collection.schema import migrate
from estampage.errors import EstampageError
from estampage.messages import enumeration, tr
from estampage.names import (
    SIDE_NAMES,
    SIDE_SIGNS,
    ParsedName,
    Side,
    found_by,
    identity_key,
    in_figures,
    name_key,
    parse_name,
    visible,
)
from estampage.own_files import DATABASE_NAME, OWN_FOLDERS

Value = TypeVar("Value")

COPIES_AT_ONCE = 8


class Store:
    """The reading half of `Collection`."""

    def __init__(self, folder: Path | str, *, create: bool = False) -> None:
        self.folder = Path(folder)
        path = self.folder / DATABASE_NAME
        emptied = path.is_file() and not path.stat().st_size and (self.folder / "originals").exists()
        if emptied or (not path.exists() and any(self.folder.glob(f"originals/??/{'[0-9a-f]' * 64}*"))):
            raise EstampageError(
                tr("{path} is lost or emptied. `estampage restore` brings it back from a backup.", path=path)
            )
        if not (create or path.is_file()):
            raise EstampageError(
                tr("{folder} is not a collection. `estampage add` makes one.", folder=folder)
            )
        taken = [name for name in OWN_FOLDERS if any(self.folder.glob(f"{name}/*"))]
        if taken and not path.exists():
            raise EstampageError(
                tr(
                    "{folder} has a folder {name} already, which a collection would take for its own. "
                    "Choose another.",
                    folder=folder,
                    name=taken[0],
                )
            )
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.database = Database(path)
            try:
                migrate(self.database)
            except BaseException:
                self.database.close()
                raise
            self.cache = Cache(self.folder / "cache")
        except (OSError, sqlite3.DatabaseError) as error:
            words = tr("Cannot open the collection {folder}: {reason}", folder=folder, reason=error)
            if type(error) is sqlite3.DatabaseError:  # Damage, not a lock or a permission.
                words += "\n" + tr("`estampage restore` brings it back from a backup.")
            raise EstampageError(words) from error
        self.log = Log(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()
        self.cache.close()

    def store_original(self, source: Path, name: str = "") -> str:
        """Copy a file in under its `original_name`, unless a sound copy is there, and return that name."""
        name = name or self.original_name(source)
        if not is_intact(self.original_path(name)):
            copy_original(source, self.original_path(name))
        return name

    def store_originals(self, sources: Mapping[str, Path]) -> None:
        """Store files under their names, several at once, so that they wait for the disk together."""
        with ThreadPoolExecutor(COPIES_AT_ONCE) as pool:
            copies = [
                pool.submit(copy_context().run, self.store_original, path, name)
                for name, path in sources.items()
            ]
        for copy in copies:
            copy.result()

    def original_name(self, source: Path) -> str:
        """A file's SHA-256, and the suffix that the same content was first added with."""
        digest = file_digest(source)
        held = self.database.query("SELECT original FROM scans WHERE original GLOB ? LIMIT 1", [f"{digest}*"])
        return str(held[0][0]) if held else digest + source.suffix.lower()

    def original_path(self, original: str) -> Path:
        return original_path(self.folder, original)

    def scans(self, *, original: str | None = None, removed: bool = False) -> list[Scan]:
        """The scans in order of id: all, or those of one original. `removed` includes removed ones."""
        if original:
            return self._scans("original = ?", original, removed=removed)
        return self._scans("1", removed=removed)

    def scan_keys(self) -> list[str]:
        """The keys of the scans, in the order in which they were added."""
        return [
            key for (key,) in self.database.query("SELECT key FROM scans WHERE NOT removed ORDER BY position")
        ]

    def scan_records(self) -> list[tuple[str, str, str]]:
        """In order of id: each scan's key, its fragment's, and a text that changes with either of them.

        It is far quicker than `scans`, for finding the few that have changed.
        """
        return self.database.query(
            """SELECT scans.key, fragment_key, scans.fields || fragments.fields FROM scans
            CROSS JOIN fragments ON fragments.key = fragment_key
            WHERE NOT removed ORDER BY fragment, position"""
        )

    def fragment_stamps(self) -> list[tuple[str, str, bool]]:
        """List in order of id each fragment's key, a stamp of its texts and cells, and if it has a scan.

        It is far quicker than `fragments`, for finding the few that have changed.
        """
        stamped: list[tuple[str, str, str, bool]] = []
        while rows := self.database.query(
            """SELECT id, key, fields,
            EXISTS (SELECT 1 FROM scans WHERE fragment_key = fragments.key AND NOT removed)
            FROM fragments WHERE live AND key > ? ORDER BY key LIMIT 5000""",
            [stamped[-1][1] if stamped else ""],
        ):
            stamped += ((id_, key, short_hash(fields), bool(scanned)) for id_, key, fields, scanned in rows)
        return [row[1:] for row in sorted(stamped)]

    def imported_scans(self, original: str, page: int) -> list[Scan]:
        """The scans of one page as they were first added, removed or not."""
        keys = self.database.query(
            "SELECT key FROM scans WHERE original GLOB ? AND json_extract(fields, '$.page') = ?",
            [original.partition(".")[0] + "*", page],
        )
        return [Scan.from_fields(one.value) for one in self.log.about((key for (key,) in keys), [kinds.SCAN])]

    def scans_by_key(self, keys: Iterable[str], *, removed: bool = False) -> dict[str, Scan]:
        """Those of the scans that are in the collection."""
        return {scan.key: scan for scan in self._scans(f"key {AMONG}", listed(keys), removed=removed)}

    def scan(self, key: str) -> Scan:
        if scan := self.scans_by_key([key]).get(key):
            return scan
        raise EstampageError(tr("This scan is no longer in the collection."))

    def scans_of(self, id_: str) -> list[Scan]:
        """The scans of the fragment that has exactly this id."""
        return self._scans("fragment = ?", id_)

    def scans_held_by(self, fragment_keys: Iterable[str], *, removed: bool = False) -> list[Scan]:
        return self._scans(f"fragment_key {AMONG}", listed(fragment_keys), removed=removed)

    def fragments(self, keys: Iterable[str] | None = None) -> list[Fragment]:
        """List the fragments in order of id: all, or those of some keys that are still there.

        Some may have no scan.
        """
        where, wanted = ("1", []) if keys is None else (f"fragments.key {AMONG}", [listed(keys)])
        rows = self.database.query(
            f"""SELECT fragments.key, id, fragments.fields, scans.fields FROM fragments
            LEFT JOIN scans ON fragment_key = fragments.key AND NOT removed
            WHERE live AND {where} ORDER BY id, position""",
            wanted,
        )
        scans: dict[str, list[Scan]] = defaultdict(list)
        described = {}
        for key, id_, own, fields in rows:
            scans[key] += [Scan.from_fields(json.loads(fields))] if fields else []
            described[key] = id_, own
        return [
            Fragment.from_fields(key, id_, json.loads(own), scans[key])
            for key, (id_, own) in described.items()
        ]

    def fragment(self, name: str) -> Fragment:
        """Find the fragment that a name means: an id, alias or former id in any spelling, or a key.

        A side may follow, as in `合5549反`. Raises `EstampageError` if none or several fit.
        """
        return self.fragment_and_side(name)[0]

    def fragment_and_side(self, name: str, *, weakest: Rank = Rank.MISTAKEN) -> tuple[Fragment, Side]:
        """Find a fragment as `fragment` does, with the side that the name gives, or that a scan's key has.

        Names whose rank is below `weakest` are passed over.
        """
        if scan := self.scans_by_key([name]).get(name):
            return self.fragments([scan.fragment_key])[0], scan.side or "obverse"
        typed, named = visible(name).strip(), parse_name(name)
        labels = [
            ParsedName(typed[:-1], side) for side, sign in SIDE_SIGNS.items() if sign and typed.endswith(sign)
        ]
        readings = ParsedName(name, ""), ParsedName(typed, ""), *labels, named, parse_name(in_figures(typed))
        for reading in dict.fromkeys(readings):
            found = self.fragments(self._keys_named(reading.id, weakest))
            if len(found) > 1:
                ids = enumeration(one.id for one in found)
                raise EstampageError(
                    tr("{name} could be any of {ids}. Give the exact id.", name=name, ids=ids)
                )
            if found:
                return found[0], reading.side
        if parts := self.fragments(
            key for part in "甲乙" for key in self._keys_named(named.id + part, weakest)
        ):
            ids = enumeration(one.id for one in parts)
            raise EstampageError(
                tr("There is no fragment {name}, but its parts are here: {ids}.", name=name, ids=ids)
            )
        if Rank.REMOVED in self.claims(named.id).values():
            raise EstampageError(tr("{name} was removed. The history can bring it back.", name=name))
        raise EstampageError(tr("There is no fragment {name} in {folder}.", name=name, folder=self.folder))

    def scans_named(self, name: str) -> tuple[Scan, ...]:
        """Find the scans that a name means: a fragment's, one side's, or the one of that key.

        They come in `view_order`. Raises `EstampageError` if there is none.
        """
        if scan := self.scans_by_key([name]).get(name):
            return (scan,)
        fragment, side = self.fragment_and_side(name)
        if scans := tuple(fragment.scans_of(side) if side else sorted(fragment.scans, key=view_order)):
            return scans
        if not side:
            raise EstampageError(tr("{id} has no scan yet.", id=fragment.id))
        raise EstampageError(tr("{id} has no scan of its {side}.", id=fragment.id, side=tr(SIDE_NAMES[side])))

    def claims(self, name: str) -> dict[str, Rank]:
        """The keys of the fragments that have or had this very name, the strongest claim first."""
        rows = self.database.query(
            "SELECT fragment, min(rank) FROM names WHERE identity = ? GROUP BY fragment ORDER BY 2",
            [identity_key(name)],
        )
        return {key: Rank(rank) for key, rank in rows}

    def holders(self, keys: Iterable[str]) -> dict[str, str]:
        """For each key of a scan or a fragment that exists, the key of the fragment that now holds it."""
        wanted = listed(keys)
        return dict(
            self.database.query(
                f"""SELECT key, fragment_key FROM scans WHERE key {AMONG}
                UNION ALL SELECT key, holder FROM fragments WHERE present AND key {AMONG}""",
                [wanted, wanted],
            )
        )

    def ids(self, keys: Iterable[str]) -> dict[str, str]:
        """Give, for each key of a scan or a fragment, the id of the fragment that holds it, if any does."""
        holders = self.holders(keys)
        query = f"SELECT key, id FROM fragments WHERE live AND key {AMONG}"
        ids = dict(self.database.query(query, [listed(holders.values())]))
        return {key: ids[holder] for key, holder in holders.items() if holder in ids}

    def held_keys(self, fragment_keys: Iterable[str]) -> list[str]:
        """The keys of these fragments, of those merged into them, and of all their scans, removed or not."""
        wanted = listed(fragment_keys)
        rows = self.database.query(
            f"""SELECT key FROM fragments WHERE holder {AMONG}
            UNION ALL SELECT key FROM scans WHERE fragment_key {AMONG}""",
            [wanted, wanted],
        )
        return [key for (key,) in rows]

    def home(self, scan_key: str) -> str:
        """The key of the fragment that a scan was filed under or moved to, before any merge."""
        return str(self.database.query("SELECT home FROM scans WHERE key = ?", [scan_key])[0][0])

    def own_id(self, fragment_key: str) -> str:
        """The id of a fragment, even of one that was removed or merged into another."""
        rows = self.database.query("SELECT id FROM fragments WHERE key = ?", [fragment_key])
        return str(rows[0][0]) if rows else ""

    @property
    def revision(self) -> str:
        """A token that changes whenever a scan or fragment is added, edited, outlined or removed."""
        return str(self.database.query("SELECT revision FROM state")[0][0])

    @property
    def clock(self) -> int:
        """Rises with every change of any kind, undoing included."""
        return int(self.database.query("SELECT clock FROM state")[0][0])

    def changed_since(self, clock: int) -> set[str]:
        """The keys of the fragments that were added, edited, merged or removed after that `clock`."""
        return {key for (key,) in self.database.query("SELECT key FROM fragments WHERE changed > ?", [clock])}

    def decision(self, kind: Kind[Value], subject: str) -> Decision[Value] | None:
        return next(iter(self.log.standing(kind, subject)), None)

    def decisions(self, kind: Kind[Value], *, about: str | None = None) -> list[Decision[Value]]:
        """The decisions of a kind that are in force, oldest first: all, or those about one key."""
        return self.log.standing(kind) if about is None else self.log.about([about], [kind])

    def history(self, limit: int = -1, *, before: int | None = None) -> list[Step]:
        """The steps that people took, newest first: all, or those `before` a step's number."""
        earlier = f"AND ({POSITION}, id) < (SELECT {POSITION}, id FROM steps WHERE id = {before or 0:d})"
        return self.log.steps(f"source != 'automatic' {earlier if before else ''}", limit=limit)

    def _scans(self, condition: str, *parameters: str, removed: bool = False) -> list[Scan]:
        rows = self.database.query(
            f"SELECT fields FROM scans WHERE {condition} AND removed <= ? ORDER BY fragment, position",
            [*parameters, removed],
        )
        return [Scan.from_fields(json.loads(text)) for (text,) in rows]

    def _keys_named(self, name: str, weakest: Rank) -> set[str]:
        """Find the fragments that a name fits best: as key or id, then as a present name, then loosely."""
        if is_fragment_key(name) and (holders := self.holders([name])):
            return set(holders.values())
        rows = self.database.query(
            """SELECT fragments.id != ?1, identity != ?2, rank, name != ?1, fragment FROM names
            CROSS JOIN fragments ON key = fragment WHERE spelling IN (?3, ?4) AND rank <= ?5""",
            [name, identity_key(name), name_key(name), found_by(name), weakest],
        )
        return {row[-1] for row in rows if row[:-1] == min(rows)[:-1]}
