"""The one gate: every change is a logged step, checked against the state that it would leave."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeVar

from estampage.collection import kinds
from estampage.collection.derived import DESCRIBING, Derivation
from estampage.collection.kinds import Change, Kind
from estampage.collection.log import Slot, Source, Step
from estampage.collection.refusal import Refusal, Violation
from estampage.collection.scans import Scan, fragment_key
from estampage.collection.store import Store
from estampage.errors import EstampageError
from estampage.messages import Message, tr

Value = TypeVar("Value")

# The kinds that can move a piece within its group, or bring it into one.
_SHAPING = {kinds.SCALE, kinds.OUTLINE, kinds.SIDE, kinds.MOVED, kinds.MERGED, kinds.REMOVED, kinds.JOIN}


@dataclass
class _Pending:
    """What has been written since the gate was entered."""

    before: dict[Slot, int | None] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)
    """The scans and fragments that it bears on."""


class _Rewind(Exception):
    pass


class Collection(Store):
    """An open collection. Threads may share it, and other processes may have it open too."""

    def __init__(self, folder: Path | str, *, create: bool = False) -> None:
        super().__init__(folder, create=create)
        # Both belong to the thread that holds the write lock.
        self._pending: _Pending | None = None
        self._step: Step | None = None

    @contextmanager
    def gate(self) -> Iterator[None]:
        """Take all that the block writes, or raise `Refusal` and take none. It holds the write lock.

        A gate or step within another is checked when the outermost ends.
        """
        with self.database.transaction():
            if self._pending is not None:
                yield
                return
            self._pending = pending = _Pending()
            try:
                with self.database.savepoint():
                    yield
                    if broken := self._newly_broken(pending):
                        raise Refusal(broken)
            finally:
                self._pending = None

    @contextmanager
    def step(
        self, what: Message | Step, *, author: str = "", note: str = "", source: Source = "person"
    ) -> Iterator[Step]:
        """Log the block's decisions as one step, through the gate. One that decides nothing is not logged.

        Giving a step again extends it, for long jobs. A step within another is part of the outer one.
        """
        with self.gate():
            outer = self._step
            self._step = outer or (what if isinstance(what, Step) else Step(what, author, note, source))
            try:
                yield self._step
            finally:
                self._step = outer

    def decide(self, kind: Kind[Value], subject: str, value: Value | None) -> None:
        """Within a `step`: give a subject a value, or withdraw its decision with None."""
        self.apply([Change(kind, subject, value)])

    def apply(self, changes: Iterable[Change]) -> None:
        """Within a `step`: make several decisions. Reads see them at once."""
        with self.database.transaction():
            if self._step is None:
                raise RuntimeError("Decisions are made within Collection.step().")
            if changes := list(changes):
                self.log.append(self._step, changes)
                self._follow([(one.kind.name, one.subject) for one in changes])

    def put_scans(self, scans: Iterable[Scan], *, first_named: str = "") -> None:
        """Add new scans. One without a `fragment_key` goes to the fragment of exactly its id, or founds it.

        `first_named` is the id that a file or row gave, where the fragment has another.
        """
        with self.step(Message("Add scans"), source="add"):
            for scan in scans:
                others = [] if scan.fragment_key else self.scans_of(scan.fragment)
                key = others[0].fragment_key if others else scan.fragment_key or fragment_key(scan.key)
                founding = [] if self.holders([key]) else [Change(kinds.FRAGMENT, key, scan.fragment)]
                fields = vars(scan) | {"fragment": first_named or scan.fragment, "fragment_key": key}
                self.apply([*founding, Change(kinds.SCAN, scan.key, fields)])

    def replaced_by(self, step: Step) -> list[Step]:
        """The earlier steps whose decisions a step changed or withdrew."""
        return self.log.neighbours(step.id, "earlier")

    def version(self, kind: Kind[Value], subject: str) -> int:
        """Names the standing decision on a subject, for `require_version`."""
        return self.log.pointer((kind.name, subject)) or 0

    def require_version(self, kind: Kind[Value], subject: str, seen: int) -> None:
        """Within a `step`: refuse to replace a decision that the person has not seen."""
        if self.version(kind, subject) != seen:
            raise EstampageError(tr("This was changed elsewhere meanwhile. Look again at how it now stands."))

    def undo(self, action: int | None = None, *, author: str = "") -> Step:
        """Take back a step, by default the newest that stands. It is refused if a later one depends on it."""
        with self.database.transaction():
            standing = "source != 'automatic' AND NOT undone"
            if action is None:
                found = self.log.steps(standing, limit=1)
            else:
                found = self.log.steps(f"{standing} AND id = ?", action)
            if not found:
                raise EstampageError(tr("There is nothing to undo."))
            return self._reverse(found[0], "undo", author)

    def redo(self, action: int | None = None, *, author: str = "") -> Step:
        """Take an undone step again: by default the one undone last, if no new step has followed."""
        with self.database.transaction():
            found = (
                [self.log.last_undone()] if action is None else self.log.steps("undone AND id = ?", action)
            )
            if not (found and found[0]):
                raise EstampageError(tr("There is nothing to redo."))
            return self._reverse(found[0], "redo", author)

    def _reverse(self, step: Step, how: Literal["undo", "redo"], author: str) -> Step:
        later, reason = self.log.neighbours(step.id, "later")[:1], tr("It decided the same thing again.")
        if not later:
            try:
                with self.gate():
                    self._follow(self.log.mark(step.id, undone=how == "undo", author=author))
                return replace(step, undone=how == "undo")
            except Refusal as refusal:
                involved = self.log.about(refusal.violation.keys, refusal.violation.kinds)
                later, reason = [one.step for one in involved if one.step.id != step.id][-1:], str(refusal)
                if not later:
                    raise
        values = {"step": step.summary, "number": later[0].id, "other": later[0], "reason": reason}
        if how == "undo":
            raise EstampageError(
                tr("Cannot undo “{step}”: step {number}, “{other}”, is in the way. {reason}", **values)
            )
        raise EstampageError(
            tr("Cannot redo “{step}”: step {number}, “{other}”, is in the way. {reason}", **values)
        )

    def _follow(self, slots: Iterable[Slot]) -> None:
        """Bring the derived tables up to date with the log, and note what they were."""
        assert self._pending is not None
        pointers = {slot: self.log.newest(slot) for slot in slots}
        for slot in pointers:
            if slot not in self._pending.before:
                self._pending.before[slot] = self.log.pointer(slot)
        self._pending.keys |= self._point(pointers)

    def _point(self, pointers: dict[Slot, int | None]) -> set[str]:
        keys, described = set(), set()
        for slot, decision in pointers.items():
            keys |= (named := self.log.point(slot, decision))
            described |= named if slot[0] in DESCRIBING else set()
        self.database.query(
            "UPDATE state SET clock = clock + 1, revision = iif(?, hex(randomblob(8)), revision)",
            [bool(described)],
        )
        return keys | Derivation(self.database).refresh(described) if described else keys

    def _newly_broken(self, pending: _Pending) -> Violation | None:
        """A rule that the change breaks. One that was broken before, as format 1 allowed, stops nothing."""
        from estampage.collection.rules import violations  # It brings OpenCV, which reading does not need.

        shaped = {
            key
            for name, subject in pending.before
            if (kind := kinds.BY_NAME.get(name)) in _SHAPING and kind
            # Taking a join away can shift its group a little, and must never be refused for that.
            if kind is not kinds.JOIN or self.decision(kind, subject)
            for key in kind.keys_of(subject, None)
            if key
        }
        if not (broken := violations(self, pending.keys, shaped)):
            return None
        involved, earlier = {key for one in broken for key in one.keys}, set()
        with suppress(_Rewind), self.database.savepoint():
            self._point(pending.before)
            earlier = {one.identity for one in violations(self, involved, involved if shaped else set())}
            raise _Rewind
        return next((one for one in broken if one.identity not in earlier), None)
