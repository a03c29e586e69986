"""The log of steps and their decisions. It only grows: undoing marks a step.

`standing` points from each kind and subject to its latest decision that was not undone. It is derived.
"""

import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeVar

from estampage.collection import kinds
from estampage.collection.database import AMONG, Database, listed
from estampage.collection.kinds import Change, Kind
from estampage.messages import Message

Value = TypeVar("Value")

Source = Literal["person", "add", "import", "automatic"]
"""An `automatic` step, such as a light table saving itself, is no part of the history that people see."""
Slot = tuple[str, str]
"""A kind's name and a subject."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class Step:
    """One thing that somebody did, taken and undone as a whole."""

    message: Message
    author: str = ""
    note: str = ""
    source: Source = "person"
    at: str = field(default_factory=now)
    uid: str = field(default_factory=lambda: secrets.token_hex(8))
    """The same in every collection that imports the step."""
    id: int = 0
    """Its number in this collection's history; 0 while it has decided nothing."""
    undone: bool = False

    @property
    def summary(self) -> str:
        return str(self.message)

    def __str__(self) -> str:
        """The summary, with who took the step and why."""
        return " · ".join(filter(None, (self.summary, self.author, self.note)))


@dataclass(frozen=True)
class Decision(Generic[Value]):
    """One value of one kind for one subject, and the step that decided it."""

    id: int
    kind: str
    subject: str
    value: Value
    step: Step

    @property
    def key(self) -> str:
        """The scan or fragment that the subject names."""
        return self.subject.partition(" ")[0]

    @property
    def item(self) -> str:
        return self.subject.partition(" ")[2]


_STEP = 'template, "values", author, note, source, at, uid, steps.id, undone'
_DECISIONS = f"SELECT decisions.id, decisions.kind, decisions.subject, value, {_STEP}"
_STANDING = f"""{_DECISIONS} FROM standing
    CROSS JOIN decisions ON decisions.id = decision CROSS JOIN steps ON steps.id = step"""
_LOGGED = f"{_DECISIONS} FROM decisions CROSS JOIN steps ON steps.id = step"


def _step(template: str, values: str, *rest: Any) -> Step:
    step = Step(Message(template, json.loads(values)), *rest)
    step.undone = bool(step.undone)
    return step


class Log:
    """Reads the log, and writes it unchecked. Only `Collection` may write."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def standing(self, kind: Kind[Value], subject: str | None = None) -> list[Decision[Value]]:
        """The decisions of a kind that are in force, oldest first: all, or the one on a subject."""
        where = "value != 'null' AND standing.kind = ?"
        if subject is None:
            return self._read(f"{_STANDING} WHERE {where}", kind.name)
        return self._read(f"{_STANDING} WHERE {where} AND standing.subject = ?", kind.name, subject)

    def about(self, keys: Iterable[str], of: Iterable[Kind[Any]] = ()) -> list[Decision[Any]]:
        """The decisions in force that name any of these scans or fragments, oldest first."""
        wanted, names = listed(keys), [kind.name for kind in of]
        # The plus keeps SQLite from walking every decision of a kind.
        only = f"AND +standing.kind {AMONG}" if names else ""
        return self._read(
            f"{_STANDING} WHERE (first {AMONG} OR second {AMONG}) AND value != 'null' {only}",
            *(wanted, wanted, *([listed(names)] if names else [])),
        )

    def latest(self, of: Iterable[Kind[Any]]) -> list[Decision[Any]]:
        """The last word on each subject of these kinds, withdrawals included, oldest first."""
        return self._read(f"{_STANDING} WHERE standing.kind {AMONG}", listed(kind.name for kind in of))

    def past(self, kind: str, subject: str) -> list[Decision[Any]]:
        """All that was ever decided on a subject, undone or not, oldest first."""
        return self._read(f"{_LOGGED} WHERE kind = ? AND subject = ?", kind, subject)

    def count(self, of: Iterable[Kind[Any]]) -> int:
        """How many decisions of these kinds are in force."""
        ((count,),) = self._database.query(
            f"""SELECT count(*) FROM standing CROSS JOIN decisions ON decisions.id = decision
            WHERE value != 'null' AND standing.kind {AMONG}""",
            [listed(kind.name for kind in of)],
        )
        return int(count)

    def steps(self, where: str = "1", *parameters: Any, limit: int = -1) -> list[Step]:
        """The steps that meet an SQL condition, newest first."""
        rows = self._database.query(
            f"SELECT {_STEP} FROM steps WHERE {where} ORDER BY id DESC LIMIT ?", [*parameters, limit]
        )
        return [_step(*row) for row in rows]

    def neighbours(self, step: int, direction: Literal["earlier", "later"]) -> list[Step]:
        """The steps, not undone, that this one replaced on any of its subjects, or that replaced it."""
        compare, order = ("<", "DESC") if direction == "earlier" else (">", "ASC")
        lost = "other.value != 'null' AND (other.value != own.value OR its.note != '')"
        counts = lost if direction == "earlier" else "1"
        return self.steps(
            f"""id IN (SELECT (
                SELECT iif({counts}, other.step, NULL)
                FROM decisions AS other CROSS JOIN steps AS its ON its.id = other.step
                WHERE other.kind = own.kind AND other.subject = own.subject AND other.id {compare} own.id
                AND other.step != own.step AND NOT its.undone ORDER BY other.id {order} LIMIT 1
            ) FROM decisions AS own WHERE own.step = ?)""",
            step,
        )

    def append(self, step: Step, changes: Iterable[Change]) -> None:
        """Log changes as part of a step, which gets its number with its first."""
        rows = [(kind.name, subject, kind.to_json(value)) for kind, subject, value in changes]
        if not (step.id and self.steps("id = ? AND uid = ? AND NOT undone", step.id, step.uid)):
            values = json.dumps(step.message.values)
            ((step.id,),) = self._database.query(
                """INSERT INTO steps (template, "values", author, note, source, at, uid)
                VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
                [step.message.template, values, step.author, step.note, step.source, step.at, step.uid],
            )
        self._database.connection.executemany(
            "INSERT INTO decisions (step, kind, subject, value) VALUES (?, ?, ?, ?)",
            [(step.id, *row) for row in rows],
        )

    def mark(self, step: int, *, undone: bool, author: str) -> list[Slot]:
        """Log the undoing or redoing of a step, and return the subjects that it bears on."""
        self._database.query("UPDATE steps SET undone = ? WHERE id = ?", [undone, step])
        self._database.query(
            """INSERT INTO reversals (step, undone, at, author, newest_step)
            VALUES (?, ?, ?, ?, (SELECT max(id) FROM steps))""",
            [step, undone, now(), author],
        )
        return self._database.query("SELECT DISTINCT kind, subject FROM decisions WHERE step = ?", [step])

    def last_undone(self) -> Step | None:
        """The step that was undone last, unless somebody has taken a new one since."""
        found = self.steps(
            """id = (SELECT step FROM reversals JOIN steps ON steps.id = step WHERE steps.undone
            AND newest_step >= (SELECT id FROM steps WHERE source != 'automatic' ORDER BY id DESC LIMIT 1)
            ORDER BY reversals.id DESC LIMIT 1)"""
        )
        return found[0] if found else None

    def pointer(self, slot: Slot) -> int | None:
        """The number of the decision that `standing` has for a subject."""
        rows = self._database.query("SELECT decision FROM standing WHERE kind = ? AND subject = ?", slot)
        return rows[0][0] if rows else None

    def newest(self, slot: Slot) -> int | None:
        """The number of the decision that ought to stand."""
        rows = self._database.query(
            """SELECT decisions.id FROM decisions CROSS JOIN steps ON steps.id = step
            WHERE kind = ? AND subject = ? AND NOT undone ORDER BY decisions.id DESC LIMIT 1""",
            slot,
        )
        return rows[0][0] if rows else None

    def point(self, slot: Slot, decision: int | None) -> set[str]:
        """Make a decision, or none, the standing one. Returns the keys that it or the one before names."""
        query, kind = self._database.query, kinds.BY_NAME.get(slot[0])
        old = query("DELETE FROM standing WHERE kind = ? AND subject = ? RETURNING first, second", slot)
        new: tuple[str | None, ...] = (None, None)
        if decision is not None:
            if kind:
                ((value,),) = query("SELECT value FROM decisions WHERE id = ?", [decision])
                new = kind.keys_of(slot[1], json.loads(value) if kind.refers_to else None)
            query("INSERT INTO standing VALUES (?, ?, ?, ?, ?)", [*slot, decision, *new])
        return {key for keys in (*old, new) for key in keys if key}

    def _read(self, select: str, *parameters: Any) -> list[Decision[Any]]:
        steps: dict[int, Step] = {}
        found = []
        for row in sorted(self._database.query(select, parameters)):
            step = steps.get(row[-2]) or steps.setdefault(row[-2], _step(*row[4:]))
            found.append(Decision(row[0], row[1], row[2], json.loads(row[3]), step))
        return found
