"""The one gate: every change is a logged step, checked against the state that it would leave."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from estampage.collection import kinds
from estampage.collection.database import AMONG, listed
from estampage.collection.derived import DESCRIBING, derive
from estampage.collection.kinds import Change, Kind
from estampage.collection.log import Reversal, Slot, Source, Step
from estampage.collection.refusal import Refusal, Violation
from estampage.collection.scans import Scan, fragment_key
from estampage.collection.store import Store
from estampage.errors import EstampageError
from estampage.messages import Message, tr

Value = TypeVar("Value")

# The kinds that can move a piece within its group, or bring it into one.
_SHAPING = {kinds.SCALE, kinds.OUTLINE, kinds.SIDE, kinds.MOVED, kinds.MERGED, kinds.REMOVED, kinds.JOIN}


_recorded: ContextVar[dict[int, str] | None] = ContextVar("recorded", default=None)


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

    @contextmanager
    def in_parts(self, step: Step) -> Iterator[None]:
        """Mark a step, which the block takes in several transactions, as unfinished until the block ends."""
        whole = step.message
        step.message = Message("{step} (stopped before its end)", {**whole.values, "step": str(whole)})
        yield
        if step.id:
            self.log.reword(step, whole)
        step.message = whole

    @contextmanager
    def recording(self) -> Iterator[list[Step]]:
        """Yield a list that, once the block has ended or failed, holds the steps that it took."""
        uids: dict[int, str] = {}
        steps: list[Step] = []
        token = _recorded.set(uids)
        try:
            yield steps
        finally:
            _recorded.reset(token)
            # A step that was refused has left its number to another.
            logged = self.log.steps(f"id {AMONG} AND source != 'automatic'", listed(uids))
            steps += (step for step in reversed(logged) if step.uid == uids[step.id])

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
                self._follow(self._step, {(one.kind.name, one.subject) for one in changes})

    def put_scans(self, scans: Iterable[Scan], *, first_named: str = "") -> None:
        """Add new scans. Each goes to the fragment of its `fragment_key`, or founds one: never by its id.

        `first_named` is the id that a file or row gave, where the fragment has another.
        """
        with self.step(Message("Add scans"), source="add"):
            keyed = [(scan, scan.fragment_key or fragment_key(scan.key)) for scan in scans]
            founded, changes = set(self.holders(key for _, key in keyed)), []
            for scan, key in keyed:
                changes += [] if key in founded else [Change(kinds.FRAGMENT, key, scan.fragment)]
                fields = vars(scan) | {"fragment": first_named or scan.fragment, "fragment_key": key}
                changes.append(Change(kinds.SCAN, scan.key, fields))
                founded.add(key)
            self.apply(changes)

    def replaced_by(self, step: Step) -> list[Step]:
        """Return the earlier steps whose decisions a step changed or withdrew."""
        return self.log.neighbours(step.id, "earlier")

    def version(self, kind: Kind[Value], subject: str) -> int:
        """Name the standing decision on a subject, for `require_version`."""
        return self.log.pointers([(kind.name, subject)])[kind.name, subject] or 0

    def require_version(self, kind: Kind[Value], subject: str, seen: int) -> None:
        """Within a `step`: refuse to replace a decision that the person has not seen."""
        if self.version(kind, subject) != seen:
            raise EstampageError(tr("This was changed elsewhere meanwhile. Look again at how it now stands."))

    def undo(self, action: int | None = None, *, author: str = "") -> Step:
        """Take back a step, by default the newest that stands, and return it. The undoing is a step too.

        It is refused if a later step depends on it. Undoing an undoing, by its number, is redoing.
        """
        with self.database.transaction():
            if action is None:
                found = self.log.steps("source != 'automatic' AND NOT undone AND NOT reverses", limit=1)
            else:
                found = self.log.steps("source != 'automatic' AND id = ?", action)
            if not (found and self._reverse_for(author, found[0], "undo")):
                raise EstampageError(tr("There is nothing to undo."))
            return replace(found[0], undone=True)

    def redo(self, action: int | None = None, *, author: str = "") -> Step:
        """Take an undone step again: by default the one undone last, if no new step has followed."""
        with self.database.transaction():
            step = self.log.last_undone() if action is None else self.log.step(action)
            if not (step and self._reverse_for(author, step, "redo")):
                raise EstampageError(tr("There is nothing to redo."))
            return replace(step, undone=False)

    def reverse(self, reversal: Step) -> None:
        """Take a step that undoes or redoes the one that it `reverses`, or name what is in the way."""
        later, reason = (
            self.log.neighbours(reversal.reverses, "later"),
            tr("It decided the same thing again."),
        )
        if not later:
            try:
                with self.gate():
                    self._follow(reversal, self.log.reverse(reversal))
                return
            except Refusal as refusal:
                involved = self.log.about(refusal.violation.keys, refusal.violation.kinds)
                later = [one.step for one in reversed(involved) if one.step.id != reversal.reverses]
                reason = str(refusal)
                if not later:
                    raise
        values = {"step": reversal.message, "number": later[0].id, "other": later[0], "reason": reason}
        if reversal.reversal == "undo":
            raise EstampageError(
                tr("Cannot undo “{step}”: step {number}, “{other}”, is in the way. {reason}", **values)
            )
        raise EstampageError(
            tr("Cannot redo “{step}”: step {number}, “{other}”, is in the way. {reason}", **values)
        )

    def _reverse_for(self, author: str, step: Step, how: Reversal) -> bool:
        """Undo or redo a step in somebody's name. Returns False if it is that way already."""
        if target := step.reverses and self.log.step(step.reverses):
            step, how = target, "redo" if how == step.reversal else "undo"
        if step.undone == (how == "undo"):
            return False
        # Redoing goes against whoever undid the step, as well as undoing against whoever took it.
        opposed = [step, *(self.log.steps("reverses = ?", step.id, limit=1) if step.undone else ())]
        declines = not all(one.is_by(author) for one in opposed)
        message = Message("{text}", {"text": step.summary}) if step.reversal else step.message
        self.reverse(Step(message, author, reversal=how, reverses=step.id, declines=declines))
        return True

    def _follow(self, step: Step, slots: Iterable[Slot]) -> None:
        """Bring the derived tables up to date with what a step has logged, and note what they were."""
        assert self._pending is not None
        pointers, before = self.log.newest(slots), self._pending.before
        before |= self.log.pointers(slot for slot in pointers if slot not in before)
        self._pending.keys |= self._point(pointers)
        if (recorded := _recorded.get()) is not None:
            recorded[step.id] = step.uid

    def _point(self, pointers: dict[Slot, int | None]) -> set[str]:
        """Make these decisions the standing ones, and return the scans and fragments that this bears on."""
        named = self.log.point(pointers)
        keys = {key for own in named.values() for key in own}
        described = {key for kind, own in named.items() if kind in DESCRIBING for key in own}
        self.database.query(
            "UPDATE state SET clock = clock + 1, revision = iif(?, hex(randomblob(8)), revision)",
            [bool(described)],
        )
        return keys | derive(self.database, described) if described else keys

    def _newly_broken(self, pending: _Pending) -> Violation | None:
        """Find a rule that the change breaks. One broken before, as format 1 allowed, stops nothing."""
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
