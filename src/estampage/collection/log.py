"""The log of steps and their decisions. It only grows: undoing is a step, which marks another.

`standing` points from each kind and subject to its latest decision that was not undone. It is derived.
"""

import json
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeVar

from estampage.collection import kinds
from estampage.collection.database import AMONG, Database, listed
from estampage.collection.kinds import Change, Kind
from estampage.messages import Message, tr

Value = TypeVar("Value")

Source = Literal["person", "add", "import", "automatic"]
"""An `automatic` step, such as a light table saving itself, is no part of the history that people see."""
Slot = tuple[str, str]
"""A kind's name and a subject."""


Reversal = Literal["undo", "redo"]

POSITION = "coalesce(place, steps.id)"
"""Orders the history. Only the undoings of format 2, which were numbered afterwards, have a `place`."""


def now() -> str:
    """Return the time in UTC, to the second."""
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
    reversal: Reversal | Literal[""] = ""
    """Whether it undoes or redoes another step, whose `message` it then has."""
    reverses: int = 0
    """The number of that step, if it is in this collection."""
    declines: bool = False
    """Whether it reverses somebody else's step. That holds here, and never spreads to colleagues."""

    @property
    def summary(self) -> str:
        if self.reversal == "undo":
            return tr("Undo “{step}”", step=self.message)
        return tr("Redo “{step}”", step=self.message) if self.reversal else str(self.message)

    def __str__(self) -> str:
        """Give the summary, with who took the step and why."""
        return " · ".join(filter(None, (self.summary, self.author, self.note)))

    def is_by(self, author: str) -> bool:
        """Tell whether somebody who works here took it. Without two names to compare, any but an import."""
        return self.author == author if self.author and author else self.source != "import"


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


_STEP = 'template, "values", author, note, source, at, uid, steps.id, undone, reversal, reverses, declines'
_SLOTS = """(SELECT json_extract(value, '$[0]') AS slot_kind, json_extract(value, '$[1]') AS slot_subject
    FROM json_each(?))"""
_DECISIONS = f"SELECT decisions.id, decisions.kind, decisions.subject, value, step, {_STEP}"
_STANDING = f"""{_DECISIONS} FROM standing
    CROSS JOIN decisions ON decisions.id = decision CROSS JOIN steps ON steps.id = step"""
_LOGGED = f"{_DECISIONS} FROM decisions CROSS JOIN steps ON steps.id = step"


def _step(template: str, values: str, *rest: Any) -> Step:
    """Build a step from the columns of `_STEP`."""
    step = Step(Message(template, json.loads(values)), *rest)
    step.undone, step.declines = bool(step.undone), bool(step.declines)
    return step


class Log:
    """Reads the log, and writes it unchecked. Only `Collection` may write."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def standing(self, kind: Kind[Value], subject: str | None = None) -> list[Decision[Value]]:
        """Return the decisions of a kind that are in force, oldest first: all, or the one on a subject."""
        where = "value != 'null' AND standing.kind = ?"
        if subject is None:
            return self._read(f"{_STANDING} WHERE {where}", kind.name)
        return self._read(f"{_STANDING} WHERE {where} AND standing.subject = ?", kind.name, subject)

    def about(self, keys: Iterable[str], of: Iterable[Kind[Any]] = ()) -> list[Decision[Any]]:
        """Return the decisions in force that name any of these scans or fragments, oldest first."""
        wanted, names = listed(keys), [kind.name for kind in of]
        # The plus keeps SQLite from walking every decision of a kind.
        only = f"AND +standing.kind {AMONG}" if names else ""
        return self._read(
            f"{_STANDING} WHERE (first {AMONG} OR second {AMONG}) AND value != 'null' {only}",
            *(wanted, wanted, *([listed(names)] if names else [])),
        )

    def latest(self, of: Iterable[Kind[Any]]) -> list[Decision[Any]]:
        """Return the last word on each subject of these kinds, withdrawals included, oldest first."""
        return self._read(f"{_STANDING} WHERE standing.kind {AMONG}", listed(kind.name for kind in of))

    def past(self, kind: str, subject: str) -> list[Decision[Any]]:
        """Return all that was ever decided on a subject, undone or not, oldest first."""
        return self._read(f"{_LOGGED} WHERE kind = ? AND subject = ?", kind, subject)

    def past_about(self, keys: Iterable[str], of: Iterable[Kind[Any]]) -> list[Decision[Any]]:
        """Return all that was ever decided, undone or not, about these scans or fragments, oldest first."""
        return self._read(
            f"""SELECT decisions.id, decisions.kind, decisions.subject, decisions.value, step, {_STEP}
            FROM (SELECT value AS wanted FROM json_each(?)) CROSS JOIN decisions
            ON kind {AMONG} AND subject >= wanted AND subject < wanted || '!'
            CROSS JOIN steps ON steps.id = step""",
            *(listed(set(keys)), listed(kind.name for kind in of)),
        )

    def counts_by_key(self, of: Iterable[Kind[Any]]) -> Counter[str]:
        """Count what was decided of these kinds, and not undone, about each scan and fragment."""
        subjects = self._database.query(
            f"""SELECT subject FROM decisions CROSS JOIN steps ON steps.id = step
            WHERE kind {AMONG} AND NOT undone""",
            [listed(kind.name for kind in of)],
        )
        return Counter(subject.partition(" ")[0] for (subject,) in subjects)

    def decided_by(self, step: int, of: Iterable[Kind[Any]], limit: int = -1) -> list[Decision[Any]]:
        """Return a step's decisions of some kinds, in force or not: all, or the first few."""
        names = listed(kind.name for kind in of)
        return self._read(f"{_LOGGED} WHERE step = ? AND +kind {AMONG} LIMIT ?", step, names, limit)

    def count(self, of: Iterable[Kind[Any]], *, most: int = -1) -> int:
        """Count the decisions of these kinds that are in force, and stop at `most`."""
        ((count,),) = self._database.query(
            f"""SELECT count(*) FROM (SELECT 1 FROM standing CROSS JOIN decisions ON decisions.id = decision
            WHERE value != 'null' AND standing.kind {AMONG} LIMIT ?)""",
            [listed(kind.name for kind in of), most],
        )
        return int(count)

    def steps(self, where: str = "1", *parameters: Any, limit: int = -1) -> list[Step]:
        """Return the steps that meet an SQL condition, newest first."""
        rows = self._database.query(
            f"SELECT {_STEP} FROM steps WHERE {where} ORDER BY {POSITION} DESC, id DESC LIMIT ?",
            [*parameters, limit],
        )
        return [_step(*row) for row in rows]

    def step(self, number: int) -> Step | None:
        """Return the step of a number, if there is one."""
        return next(iter(self.steps("id = ?", number)), None)

    def neighbours(self, step: int, direction: Literal["earlier", "later"]) -> list[Step]:
        """Return the steps, not undone, that this one replaced on any subject, or that replaced it."""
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

    def append(self, step: Step, changes: Iterable[Change] = ()) -> None:
        """Log changes as part of a step, which gets its number with its first."""
        rows = [(kind.name, subject, kind.to_json(value)) for kind, subject, value in changes]
        connection = self._database.connection
        if not (step.id and self.steps("id = ? AND uid = ? AND NOT undone", step.id, step.uid)):
            facts = step.author, step.note, step.source, step.at, step.uid
            inserted = connection.execute(
                """INSERT INTO steps (template, "values", author, note, source, at, uid,
                reversal, reverses, declines) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                [*_stored(step.message), *facts, step.reversal, step.reverses, step.declines],
            )
            step.id = inserted.lastrowid or 0
        connection.executemany(
            "INSERT INTO decisions (step, kind, subject, value) VALUES (?, ?, ?, ?)",
            [(step.id, *row) for row in rows],
        )

    def reword(self, step: Step, message: Message) -> None:
        """Give a step another summary."""
        step.message = message
        self._database.query(
            """UPDATE steps SET template = ?, "values" = ? WHERE id = ? AND uid = ?""",
            [*_stored(message), step.id, step.uid],
        )

    def reverse(self, reversal: Step) -> list[Slot]:
        """Log a step that undoes or redoes another, and return the subjects that it bears on."""
        self.append(reversal)
        target = reversal.reverses
        self._database.query(
            "UPDATE steps SET undone = ? WHERE id = ?", [reversal.reversal == "undo", target]
        )
        return self._database.query("SELECT DISTINCT kind, subject FROM decisions WHERE step = ?", [target])

    def in_force_since(self, decision: Decision[Any]) -> tuple[float, int]:
        """Give a key that orders standing decisions by when they were made, or else last redone."""
        ((position,),) = self._database.query(
            f"SELECT max({POSITION}) FROM steps WHERE id = ?1 OR reverses = ?1", [decision.step.id]
        )
        return position, decision.id

    def last_undone(self) -> Step | None:
        """Return the step that was undone last, unless somebody has taken a new one since."""
        found = self.steps(
            f"""id = (SELECT reverses FROM steps WHERE reverses AND {POSITION} > (
                SELECT {POSITION} FROM steps WHERE source != 'automatic' AND NOT reverses
                ORDER BY {POSITION} DESC LIMIT 1
            ) AND (SELECT undone FROM steps AS target WHERE target.id = steps.reverses)
            ORDER BY {POSITION} DESC, id DESC LIMIT 1)"""
        )
        return found[0] if found else None

    def pointers(self, slots: Iterable[Slot]) -> dict[Slot, int | None]:
        """Look up the number of the decision that `standing` has for each subject."""
        return self._for_slots(
            slots, "SELECT decision FROM standing WHERE kind = slot_kind AND subject = slot_subject"
        )

    def newest(self, slots: Iterable[Slot]) -> dict[Slot, int | None]:
        """Look up the number of the decision that ought to stand for each subject."""
        return self._for_slots(
            slots,
            """SELECT decisions.id FROM decisions CROSS JOIN steps ON steps.id = step
            WHERE kind = slot_kind AND subject = slot_subject AND NOT undone
            ORDER BY decisions.id DESC LIMIT 1""",
        )

    def point(self, pointers: Mapping[Slot, int | None]) -> dict[str, set[str]]:
        """Make a decision, or none, the standing one for each subject.

        Returns, by kind, the keys that the new decisions or those before them name.
        """
        query, connection = self._database.query, self._database.connection
        old = query(
            f"""SELECT kind, subject, decision, first, second FROM {_SLOTS}
            CROSS JOIN standing ON kind = slot_kind AND subject = slot_subject""",
            [json.dumps(list(pointers))],
        )
        referring = {name for name, kind in kinds.BY_NAME.items() if kind.refers_to}
        wanted = (number for (name, _), number in pointers.items() if number and name in referring)
        values = dict(query(f"SELECT id, value FROM decisions WHERE id {AMONG}", [listed(wanted)]))
        new: list[tuple[Any, ...]] = []
        for (name, subject), number in pointers.items():
            if number is not None:
                kind, value = (
                    kinds.BY_NAME.get(name),
                    json.loads(values[number]) if number in values else None,
                )
                new.append((name, subject, number, *(kind.keys_of(subject, value) if kind else (None, None))))
        connection.executemany(
            "DELETE FROM standing WHERE kind = ? AND subject = ?", (row[:2] for row in old)
        )
        connection.executemany("INSERT INTO standing VALUES (?, ?, ?, ?, ?)", new)
        named: dict[str, set[str]] = {}
        for name, _, _, *keys in (*old, *new):
            named.setdefault(name, set()).update(filter(None, keys))
        return named

    def point_afresh(self) -> set[str]:
        """Fill an emptied `standing` from the log, and return every key that it names."""
        rows = self._database.query(
            """SELECT kind, subject, max(decisions.id) FROM decisions JOIN steps ON steps.id = step
            WHERE NOT undone GROUP BY kind, subject"""
        )
        named = self.point({(kind, subject): number for kind, subject, number in rows})
        return set().union(*named.values())

    def _for_slots(self, slots: Iterable[Slot], select: str) -> dict[Slot, int | None]:
        """Run a query of one number for each `slot_kind` and `slot_subject`."""
        rows = self._database.query(
            f"SELECT slot_kind, slot_subject, ({select}) FROM {_SLOTS}", [json.dumps(list(slots))]
        )
        return {(kind, subject): number for kind, subject, number in rows}

    def _read(self, select: str, *parameters: Any) -> list[Decision[Any]]:
        """Run a query that begins with `_DECISIONS`, and return its decisions, oldest first."""
        steps: dict[int, Step] = {}
        found = []
        for id_, kind, subject, value, number, *facts in sorted(self._database.query(select, parameters)):
            step = steps.get(number) or steps.setdefault(number, _step(*facts))
            found.append(Decision(id_, kind, subject, json.loads(value), step))
        return found


def _stored(message: Message) -> tuple[str, str]:
    """Give a message as the columns `template` and `values`."""
    return message.template, json.dumps(message.values)
