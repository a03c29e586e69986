"""The log of what people decided. Rows are only ever added; undoing marks an action."""

import json
from dataclasses import dataclass
from typing import Any

from estampage.collection.database import Database


@dataclass(frozen=True)
class Action:
    """One thing that a person did, undone as a whole."""

    id: int
    at: str
    author: str
    note: str
    summary: str
    undone: bool


@dataclass(frozen=True)
class Decision:
    """The standing value of one `kind` for one `subject` (a scan's key, a pair of keys or a name)."""

    kind: str
    subject: str
    value: Any
    action: Action


def pair_subject(key_a: str, key_b: str) -> str:
    """The subject of a decision about two scans, whichever comes first."""
    return "+".join(sorted((key_a, key_b)))


def read_standing(database: Database, kind: str | None, subject: str | None) -> list[Decision]:
    """The latest decision on each subject that was not undone or withdrawn, oldest first."""
    wanted = {name: value for name, value in (("kind", kind), ("subject", subject)) if value is not None}
    rows = database.query(
        f"""SELECT max(decisions.id) AS latest, kind, subject, value, actions.id, at, author, note, summary
        FROM decisions JOIN actions ON actions.id = action
        WHERE NOT undone {"".join(f"AND {name} = ? " for name in wanted)}
        GROUP BY kind, subject ORDER BY latest""",
        list(wanted.values()),
    )
    return [
        Decision(row[1], row[2], json.loads(row[3]), Action(row[4], row[5], row[6], row[7], row[8], False))
        for row in rows
        if row[3] != "null"
    ]


def read_actions(database: Database, limit: int) -> list[Action]:
    """The newest actions first."""
    rows = database.query(
        "SELECT id, at, author, note, summary, undone FROM actions ORDER BY id DESC LIMIT ?", [limit]
    )
    return [Action(row[0], row[1], row[2], row[3], row[4], bool(row[5])) for row in rows]
