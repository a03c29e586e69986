"""How each subject came by its value: the steps that bore on it, here or in a colleague's collection.

Those that were taken or imported here are in the log. The table `heard` adds the rest: steps that an
imported decision had replaced, those that agreed with ours, and those that changed nothing here.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from estampage.collection.database import AMONG, listed
from estampage.collection.kinds import Kind
from estampage.collection.log import Decision, Step
from estampage.collection.store import Store

_BEARING = """SELECT step FROM decisions WHERE kind = ?1 AND subject = ?2
    UNION ALL SELECT step FROM heard WHERE kind = ?1 AND subject = ?2"""


@dataclass(frozen=True)
class Lineage:
    """One subject of one kind in this collection. Steps are named by their `uid`."""

    decision: Decision[Any] | None
    """The one in force."""
    last: Step | None
    """The step that made, withdrew, undid or restored a decision last, leaving aside the `declined`."""
    known: frozenset[str]
    """Every step that the present value takes into account."""
    declined: frozenset[str]
    """Other people's steps that were reversed here. Colleagues hear of them as if they had never come."""
    refusals: tuple[Step, ...]
    """The undoings by which steps were declined."""


def lineage(store: Store, kind: Kind[Any], subject: str) -> Lineage:
    """Read the lineage of a subject."""
    slot = kind.name, subject
    steps = store.log.steps(
        f"id IN ({_BEARING} UNION ALL SELECT id FROM steps WHERE reverses IN ({_BEARING}))", *slot
    )
    last_reversals = {step.reverses: step for step in reversed(steps) if step.reverses}
    disputed = {number: step for number, step in last_reversals.items() if step.declines}
    refusals = {number: step for number, step in disputed.items() if step.reversal == "undo"}
    kept = [step for step in steps if not (step.declines or step.reverses in disputed or step.id in refusals)]
    heard = store.database.query(
        "SELECT uid FROM heard WHERE kind = ? AND subject = ? AND step IS NULL", slot
    )
    uids = frozenset(step.uid for step in kept)
    return Lineage(
        store.decision(kind, subject),
        kept[0] if kept else None,
        uids.union(uid for (uid,) in heard),
        frozenset(step.uid for step in steps) - uids,
        tuple(refusals.values()),
    )


def subjects_ever_decided(store: Store, of: Iterable[Kind[Any]]) -> list[tuple[Kind[Any], str]]:
    """List every subject of these kinds that has a lineage, though its decisions may all be undone."""
    by_name = {kind.name: kind for kind in of}
    rows = store.database.query(
        f"""SELECT kind, subject FROM decisions WHERE kind {AMONG}
        UNION SELECT kind, subject FROM heard WHERE kind {AMONG}""",
        [listed(by_name)] * 2,
    )
    return [(by_name[name], subject) for name, subject in rows]


def hear(store: Store, kind: Kind[Any], subject: str, uids: Iterable[str], last: Step | None = None) -> None:
    """Note that a subject's value takes these steps into account. `last` becomes the last of its lineage."""
    connection, slot = store.database.connection, (kind.name, subject)
    connection.executemany(
        "INSERT OR IGNORE INTO heard VALUES (?, ?, ?, NULL)", ((*slot, uid) for uid in uids)
    )
    if last:
        connection.execute("INSERT OR REPLACE INTO heard VALUES (?, ?, ?, ?)", [*slot, last.uid, last.id])
