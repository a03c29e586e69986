"""The tables of scans, fragments and names, kept equal to what the standing decisions say."""

import json
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

from estampage.collection import kinds
from estampage.collection.browsing import browsing_row
from estampage.collection.database import AMONG, Database, listed
from estampage.collection.log import Log
from estampage.collection.scans import is_fragment_key
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import identity_key, name_key

Fields = dict[str, Any]

PLAIN_FIELDS: dict[kinds.Kind[Any], str] = {
    kinds.SIDE: "side",
    kinds.MEDIUM: "medium",
    kinds.BOOK: "book",
    kinds.REMOVED: "removed",
}
"""The kinds whose value simply stands in for a field of the scan."""
_SHOWN: tuple[kinds.Kind[Any], ...] = (
    *PLAIN_FIELDS,
    kinds.SCAN,
    kinds.MOVED,
    kinds.SCALE,
    kinds.ALIAS,
    kinds.METADATA,
)
_SHOWN_OF_FRAGMENTS = (kinds.FRAGMENT, kinds.ID, kinds.MERGED, kinds.TRANSCRIPTION)
DESCRIBING = frozenset(kind.name for kind in (*_SHOWN, *_SHOWN_OF_FRAGMENTS, kinds.OUTLINE, kinds.RIM))
"""The kinds whose change is a change of a scan or a fragment, and so gives a new revision."""


class Rank(IntEnum):
    """How strong a claim a fragment has on a name."""

    PRESENT = 0
    FORMER = 1
    REMOVED = 2


class _Facts:
    """The standing decisions whose subject is one scan or one fragment, in the order of the log."""

    def __init__(self, database: Database, key: str) -> None:
        rows = database.query(
            """SELECT decision, standing.kind, standing.subject, value FROM standing
            CROSS JOIN decisions ON decisions.id = decision WHERE first = ? AND value != 'null'""",
            [key],
        )
        self.position = next((row[0] for row in rows if row[1] == kinds.SCAN.name), 0)
        self._values: dict[str, dict[str, str]] = defaultdict(dict)
        for _, kind, subject, value in sorted(rows):
            self._values[kind][subject.partition(" ")[2]] = value

    def items(self, kind: kinds.Kind[Any]) -> dict[str, Any]:
        return {item: json.loads(value) for item, value in self._values.get(kind.name, {}).items()}

    def get(self, kind: kinds.Kind[Any]) -> Any:
        return self.items(kind).get("")


class Derivation:
    """One pass that brings the tables up to date, after the decisions about some keys have changed.

    A scan's *home* is the fragment that it was filed under or moved to. Where that was merged into another,
    the fragment at the end of the chain is their *holder*: the one that people see.
    """

    def __init__(self, database: Database) -> None:
        self._database, self._query = database, database.query
        self._facts: dict[str, _Facts] = {}

    def refresh(self, keys: Iterable[str]) -> set[str]:
        """Derive all that depends on these scans and fragments. Returns the holders, before and after."""
        homes = set()
        for key in keys:
            homes |= {key} if is_fragment_key(key) else self._file_scan(key)
        before = self._query(f"SELECT holder FROM fragments WHERE key {AMONG}", [listed(homes)])
        holders = {self._holder(key) for key in homes | {holder for (holder,) in before}}
        for holder in holders:
            self._write_fragment(holder)
        return holders | {holder for (holder,) in before}

    def _of(self, key: str) -> _Facts:
        return self._facts.get(key) or self._facts.setdefault(key, _Facts(self._database, key))

    def _file_scan(self, key: str) -> set[str]:
        """Put a scan's row under its home, or drop it. Returns its homes, before and after."""
        facts = self._of(key)
        homes = {home for (home,) in self._query("SELECT home FROM scans WHERE key = ?", [key])}
        self._query("DELETE FROM scans WHERE key = ?", [key])
        if added := facts.get(kinds.SCAN):
            homes.add(home := facts.get(kinds.MOVED) or added["fragment_key"])
            self._query(
                "INSERT INTO scans VALUES (?, ?, ?, ?, '', '', 1, '')",
                [key, facts.position, added["original"], home],
            )
        return homes

    def _holder(self, key: str) -> str:
        chain = [key]
        while into := self._of(chain[-1]).get(kinds.MERGED):
            if into in chain:
                raise EstampageError(tr("{id} would be merged into itself.", id=self._id(key)))
            chain.append(into)
        return chain[-1]

    def _id(self, key: str) -> str:
        return str(self._of(key).get(kinds.ID) or self._of(key).get(kinds.FRAGMENT) or "")

    def _members(self, holder: str) -> list[str]:
        members = [holder]
        for member in members:
            merged = self._query(
                "SELECT subject FROM standing WHERE second = ? AND +kind = ? ORDER BY decision",
                [member, kinds.MERGED.name],
            )
            members += [key for (key,) in merged]
        return members

    def _scan(self, key: str, home: str, holder: str) -> Fields:
        facts = self._of(key)
        scan: Fields = facts.get(kinds.SCAN) | {"fragment": self._id(holder), "fragment_key": holder}
        scan |= {name: value for kind, name in PLAIN_FIELDS.items() if (value := facts.get(kind)) is not None}
        if scale := facts.get(kinds.SCALE):
            scan |= {"dpi": scale["dpi"], "dpi_source": scale["source"]}
        aliases = dict.fromkeys([*scan["aliases"], *([self._id(home)] if home != holder else [])], True)
        scan["aliases"] = [alias for alias, kept in (aliases | facts.items(kinds.ALIAS)).items() if kept]
        cells = scan["metadata"] | facts.items(kinds.METADATA)
        scan["metadata"] = {column: cell for column, cell in cells.items() if cell}
        named = home != holder or facts.get(kinds.MOVED) or self._of(home).get(kinds.ID)
        if named or (scan.get("id_doubt") == "side" and facts.get(kinds.SIDE)):
            scan |= {"id_doubt": "", "id_guess": ""}
        return scan

    def _write_fragment(self, holder: str) -> None:
        members = self._members(holder)
        rows = self._query(
            f"SELECT key, home FROM scans WHERE home {AMONG} ORDER BY position", [listed(members)]
        )
        homes = dict(rows)
        scans = [self._scan(key, home, holder) for key, home in rows]
        for scan in scans:
            self._query(
                "UPDATE scans SET fragment_key = ?, fragment = ?, removed = ?, fields = ? WHERE key = ?",
                [
                    holder,
                    scan["fragment"],
                    scan["removed"],
                    json.dumps(scan, ensure_ascii=False),
                    scan["key"],
                ],
            )
        id_, former = self._id(holder), [one for member in members for one in self._former_ids(member)]
        aliases = [alias for scan in scans for alias in scan["aliases"] if alias != id_]
        # The kept fragment's word counts before a merged one's, and any scan's before a removed one's.
        weakest_first = sorted(scans, key=lambda one: (not one["removed"], homes[one["key"]] == holder))
        texts = [self._of(member).get(kinds.TRANSCRIPTION) or [] for member in members]
        described: Fields = {
            "aliases": list(dict.fromkeys(aliases)),
            "metadata": {column: cell for scan in weakest_first for column, cell in scan["metadata"].items()},
            "transcription": texts[0] + [line for text in texts[1:] for line in text if line not in texts[0]],
            "former_ids": [one for one in dict.fromkeys(former) if one != id_ and one not in aliases],
        }
        for table in ("names", "browsing"):
            self._query(f"DELETE FROM {table} WHERE fragment {AMONG}", [listed(members)])
        for member in members:
            # The row of a fragment that is no more stays, to tell `changed_since`.
            exists = bool(self._of(member).get(kinds.FRAGMENT))
            fields = json.dumps(described, ensure_ascii=False) if member == holder else None
            self._query(
                "INSERT OR REPLACE INTO fragments VALUES (?, ?, ?, ?, ?, (SELECT clock FROM state))",
                [member, holder, exists, self._id(member), fields],
            )
        # In the book 合集, the bare number 7 is 合集7 too.
        cited = [scan["book"] + id_ for scan in scans if scan["book"] and id_[:1].isdigit()]
        live = not all(scan["removed"] for scan in scans)
        ranks = dict.fromkeys(described["former_ids"], Rank.FORMER) if live else {}
        ranks |= dict.fromkeys([id_, *aliases, *cited], Rank.PRESENT if live else Rank.REMOVED)
        for name, rank in ranks.items() if scans else ():
            self._query(
                "INSERT INTO names VALUES (?, ?, ?, ?, ?)",
                [holder, name, identity_key(name), name_key(name), rank],
            )
        if scans:
            row = browsing_row(holder, scans, ranks, described["metadata"])
            self._query("INSERT INTO browsing VALUES (?, ?, ?, ?, ?)", row)

    def _former_ids(self, key: str) -> list[str]:
        if not self._of(key).get(kinds.ID):
            return []
        past = Log(self._database).past(kinds.ID.name, key)
        ids = [self._of(key).get(kinds.FRAGMENT), *(one.value for one in past if not one.step.undone)]
        return list(filter(None, ids))


def derive_afresh(database: Database) -> int:
    """Work out every derived table again from the log alone. Returns how many rows were wrong or missing."""

    def rows() -> set[tuple[Any, ...]]:
        fragments = "key, holder, id, fields FROM fragments WHERE present"
        tables = ("* FROM standing", "* FROM scans", "* FROM names", "* FROM browsing", fragments)
        return {row for table in tables for row in database.query(f"SELECT {table}")}

    with database.transaction():
        before, log = rows(), Log(database)
        for table in ("standing", "scans", "fragments", "names", "browsing"):
            database.query(f"DELETE FROM {table}")
        keys = log.point_afresh()
        # A fragment is written anew with each of its scans, so only those without any need naming.
        ordered = sorted(key for key in keys if not is_fragment_key(key))
        for start in range(0, len(ordered), 1000):  # In blocks, so that few facts are held at once.
            Derivation(database).refresh(ordered[start : start + 1000])
        Derivation(database).refresh(
            keys.difference(ordered, (key for (key,) in database.query("SELECT key FROM fragments")))
        )
        after = rows()
        if wrong := max(len(before - after), len(after - before)):
            database.query("UPDATE state SET revision = hex(randomblob(8))")
        return wrong
