"""The tables of scans, fragments and names, kept equal to what the standing decisions say."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from estampage.collection import kinds
from estampage.collection.browsing import browsing_row
from estampage.collection.database import AMONG, Database, listed
from estampage.collection.describing import PLAIN_FIELDS as PLAIN_FIELDS
from estampage.collection.describing import Facts, Member, describe
from estampage.collection.describing import Rank as Rank
from estampage.collection.log import Log
from estampage.collection.scans import is_fragment_key
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import found_by, identity_key

DESCRIBING = frozenset(kind.name for kind in kinds.scans.KINDS)
"""The kinds whose change is a change of a scan or a fragment, and so gives a new revision."""
KEYS_AT_ONCE = 1000
"""So few that their facts take little memory, and so many that the number of queries does not matter."""

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def derive(database: Database, keys: Iterable[str]) -> set[str]:
    """Derive all that depends on these scans and fragments. Returns their holders, before and after."""
    homes, scans = set(), []
    for key in keys:
        homes.add(key) if is_fragment_key(key) else scans.append(key)
    blocks = []
    for start in range(0, len(scans), KEYS_AT_ONCE):
        blocks = [_Block(database)]  # The last is used again, as it has most of the facts of a small change.
        homes |= blocks[0].file_scans(scans[start : start + KEYS_AT_ONCE])
    holders, ordered = set(), sorted(homes)
    for start in range(0, len(ordered), KEYS_AT_ONCE):
        block = blocks.pop() if blocks else _Block(database)
        holders |= block.write_fragments(ordered[start : start + KEYS_AT_ONCE])
    return holders


class _Block:
    """Reads the facts about some keys, and writes their rows, each in a few queries.

    A scan's *home* is the fragment that it was filed under or moved to. Where that was merged into another,
    the fragment at the end of the chain is their *holder*: the one that people see.
    """

    def __init__(self, database: Database) -> None:
        self._database, self._query = database, database.query
        self._facts: dict[str, Facts] = {}

    def file_scans(self, keys: Sequence[str]) -> set[str]:
        """Put each scan's row under its home, or drop it. Returns their homes, before and after."""
        before = self._query(f"SELECT home FROM scans WHERE key {AMONG}", [listed(keys)])
        self._query(f"DELETE FROM scans WHERE key {AMONG}", [listed(keys)])
        rows = [
            (facts.key, facts.position, added["original"], facts.get(kinds.MOVED) or added["fragment_key"])
            for facts in self._read(keys)
            if (added := facts.get(kinds.SCAN))
        ]
        self._write("INSERT INTO scans VALUES (?, ?, ?, ?, '', '', 1, '')", rows)
        return {row[-1] for row in (*before, *rows)}

    def write_fragments(self, keys: Sequence[str]) -> set[str]:
        """Write the rows of the fragments that hold, or held, these keys. Returns the keys of both."""
        before = {
            key for (key,) in self._query(f"SELECT holder FROM fragments WHERE key {AMONG}", [listed(keys)])
        }
        members = self._members({self._holder(facts) for facts in self._read({*keys, *before})})
        by_key = {one.key: (holder, one) for holder, own in members.items() for one in own}
        homes = self._query(
            f"SELECT key, home FROM scans WHERE home {AMONG} ORDER BY position", [listed(by_key)]
        )
        homed = defaultdict(list)
        for facts, (_, home) in zip(self._read(key for key, _ in homes), homes, strict=True):
            holder, member = by_key[home]
            homed[holder].append((facts, member))

        scans, names, browsing = [], [], []
        fragments: list[tuple[str, str, bool, str, str | None, bool]] = []
        for holder, own in members.items():
            described, id_ = describe(own, homed[holder]), own[0].id
            scans += [(holder, id_, one["removed"], _as_json(one), one["key"]) for one in described.scans]
            # The row of a fragment that is no more stays, to tell `changed_since`.
            fragments.append(
                (holder, holder, bool(own[0].first_id), id_, _as_json(described.fields), described.live)
            )
            fragments += [(one.key, holder, bool(one.first_id), one.id, None, False) for one in own[1:]]
            names += [
                (holder, name, identity_key(name), found_by(name), int(rank))
                for name, rank in described.names.items()
            ]
            if described.names:
                browsing.append(browsing_row(holder, id_, described))
        for table in ("names", "browsing"):
            self._query(f"DELETE FROM {table} WHERE fragment {AMONG}", [listed(by_key)])
        self._write(
            "UPDATE scans SET fragment_key = ?, fragment = ?, removed = ?, fields = ? WHERE key = ?", scans
        )
        self._write(
            "INSERT OR REPLACE INTO fragments VALUES (?, ?, ?, ?, ?, (SELECT clock FROM state), ?)", fragments
        )
        self._write("INSERT INTO names VALUES (?, ?, ?, ?, ?)", names)
        self._write("INSERT INTO browsing VALUES (?, ?, ?, ?, ?)", browsing)
        return before | set(members)

    def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        self._database.connection.executemany(sql, rows)

    def _read(self, keys: Iterable[str]) -> list[Facts]:
        """Return the facts about each key, reading those that this block lacks."""
        keys = list(keys)
        if new := {key: Facts(key) for key in keys if key not in self._facts}:
            for key, decision, kind, subject, value in self._query(
                f"""SELECT first, decision, standing.kind, standing.subject, value FROM standing
                CROSS JOIN decisions ON decisions.id = decision
                WHERE first {AMONG} AND +standing.kind {AMONG} AND value != 'null' ORDER BY decision""",
                [listed(new), listed(DESCRIBING - {kinds.OUTLINE.name, kinds.RIM.name})],
            ):
                new[key].values.setdefault(kind, {})[subject.partition(" ")[2]] = value
                if kind == kinds.SCAN.name:
                    new[key].position = decision
                elif kind == kinds.ID.name:
                    past = Log(self._database).past(kind, key)
                    new[key].given_ids = [one.value for one in past if one.value and not one.step.undone]
            self._facts |= new
        return [self._facts[key] for key in keys]

    def _holder(self, facts: Facts) -> str:
        """Follow a fragment's merges to their end."""
        chain = [facts.key]
        while into := facts.get(kinds.MERGED):
            if into in chain:
                raise EstampageError(tr("{id} would be merged into itself.", id=Member(facts).id))
            chain.append(into)
            (facts,) = self._read([into])
        return chain[-1]

    def _members(self, holders: set[str]) -> dict[str, list[Member]]:
        """List for each holder itself, then all that were merged into it, nearest first."""
        members: dict[str, list[Member]] = defaultdict(list)
        holder_of = {key: key for key in sorted(holders)}
        while holder_of:
            for facts in self._read(holder_of):
                members[holder_of[facts.key]].append(Member(facts))
            merged = self._query(
                f"SELECT subject, second FROM standing WHERE second {AMONG} AND +kind = ? ORDER BY decision",
                [listed(holder_of), kinds.MERGED.name],
            )
            holder_of = {key: holder_of[into] for key, into in merged}
        return members


def derive_afresh(database: Database) -> int:
    """Work out every derived table again from the log alone. Returns how many rows were wrong or missing."""

    def rows() -> set[tuple[Any, ...]]:
        fragments = "key, holder, id, fields, live FROM fragments WHERE present"
        tables = ("* FROM standing", "* FROM scans", "* FROM names", "* FROM browsing", fragments)
        return {row for table in tables for row in database.query(f"SELECT {table}")}

    with database.transaction():
        before, log = rows(), Log(database)
        for table in ("standing", "scans", "fragments", "names", "browsing"):
            database.query(f"DELETE FROM {table}")
        derive(database, log.point_afresh())
        after = rows()
        if wrong := max(len(before - after), len(after - before)):
            database.query("UPDATE state SET revision = hex(randomblob(8))")
        return wrong
