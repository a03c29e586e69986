"""A colleague's decisions. Each step is taken whole, found to be there already, or listed as a conflict."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from estampage.collection import Change, Collection, Step, kinds
from estampage.errors import EstampageError
from estampage.exchange.decision_files import DecisionFile, SharedDecision, SharedStep, read_decision_file
from estampage.messages import tr
from estampage.workflows.importing import version1
from estampage.workflows.importing.comparing import Conflict, Offer, OfferReview
from estampage.workflows.importing.matching import match_keys
from estampage.workflows.importing.outcome import Imported


def import_decisions(
    collection: Collection, path: Path, document: dict[str, Any], imported: Imported
) -> None:
    """Each step keeps its author, date and note. A malformed file raises `EstampageError`."""
    shared = read_decision_file(path, document)
    with collection.database.transaction():
        try:
            shared = version1.upgraded(collection, shared) if shared.version == 1 else shared
            importer = _Importer(collection, shared)
        except EstampageError as error:
            raise EstampageError(tr("{where}: {reason}", where=path, reason=error)) from error
        outcome = importer.run()
    imported.added += outcome.added
    imported.known += outcome.known
    imported.conflicts += outcome.conflicts
    imported.left_out += importer.left_out
    imported.withdrawn += outcome.withdrawn


class _Importer:
    def __init__(self, collection: Collection, shared: DecisionFile) -> None:
        self.collection, self.shared = collection, shared
        self.left_out: list[str] = []
        self.keys = match_keys(collection, shared)
        self.kinds = kinds.BY_NAME | ({version1.NEW_ID.name: version1.NEW_ID} if shared.version == 1 else {})
        self.steps = [(step := _as_step(one), self._offers(one, step)) for one in shared.actions]
        subjects = {offer.change.subject for _, offers in self.steps for offer in offers}
        self.review = OfferReview(collection, {one.uid for one in shared.actions}, subjects)

    def run(self) -> Imported:
        taken_back = self.collection.log.steps("source = 'import' AND NOT undone")
        undone = set(self.shared.undone)
        tasks: list[tuple[Step, Callable[[Imported], None]]] = [
            *((step, partial(self._undo, step)) for step in taken_back if step.uid in undone),
            *((step, partial(self._take, step, offers)) for step, offers in self.steps),
        ]
        # Only what stands is in the file, so a step may be sound only together with later ones.
        with suppress(EstampageError), self.collection.gate():
            outcome = Imported()
            for step, task in tasks:
                try:
                    task(outcome)
                except Conflict as conflict:
                    outcome.conflicts.append(_conflict_line(step, conflict))
            return outcome
        return self._one_by_one(tasks)

    def _one_by_one(self, tasks: list[tuple[Step, Callable[[Imported], None]]]) -> Imported:
        """Some step breaks a rule here. Take the others, and try the refused again while any goes in."""
        outcome = Imported()
        while True:
            refused, outcome.conflicts = [], []
            for step, task in tasks:
                try:
                    task(outcome)
                except (Conflict, EstampageError) as conflict:
                    refused.append((step, task))
                    outcome.conflicts.append(_conflict_line(step, conflict))
            if len(refused) in (0, len(tasks)):
                return outcome
            tasks = refused

    def _undo(self, step: Step, outcome: Imported) -> None:
        self.collection.undo(step.id, author=step.author)
        outcome.withdrawn.append(str(step))

    def _take(self, theirs: Step, offers: list[Offer], outcome: Imported) -> None:
        collection, added, withdrawn = self.collection, 0, []
        step = Step(theirs.message, theirs.author, theirs.note, "import", theirs.at, theirs.uid)
        with collection.gate(), collection.database.savepoint(), collection.step(step):
            new_ids = [offer for offer in offers if offer.change.kind is version1.NEW_ID]
            added += version1.take_ids(collection, step, new_ids) if new_ids else 0
            for offer in offers:
                changes = [] if offer.change.kind is version1.NEW_ID else self.review.changes_for(offer)
                earlier = (collection.decision(kind, subject) for kind, subject, _ in changes)
                withdrawn += [str(one.step) for one in earlier if one]
                collection.apply([*self._new_fragments(changes), *changes])
                added += bool(changes and offer.change.value is not None)
        outcome.added += added
        outcome.known += sum(offer.change.value is not None for offer in offers) - added
        outcome.withdrawn += withdrawn

    def _new_fragments(self, changes: list[Change]) -> list[Change]:
        """A scan that they split off needs its fragment here too."""
        return [
            Change(kinds.FRAGMENT, key, self.shared.fragments[key].id)
            for kind, _, key in changes
            if kind is kinds.MOVED and key and not self.collection.holders([key])
        ]

    def _offers(self, shared: SharedStep, step: Step) -> list[Offer]:
        """A step's decisions that mean something here. Withdrawals come first, to clear the way."""
        offers = [
            Offer(change, step, one.replaces if self.shared.version > 1 else None)
            for one in shared.decisions
            if (change := self._own_change(one))
        ]
        return sorted(offers, key=lambda offer: offer.change.value is not None)

    def _own_change(self, one: SharedDecision) -> Change | None:
        kind, value = self.kinds.get(one.kind), one.value
        if kind is None or not kind.shared:
            title = tr(kind.title) if kind else one.kind
            self.left_out.append(tr("the {kind}, which holds only in its own collection", kind=title))
            return None
        value = kind.checked(value)
        ends = (
            [value["a"], value["b"]] if kind.about == "pair" and value else kind.keys_of(one.subject, value)
        )
        theirs = [key for key in ends if key is not None]
        if missing := [
            key for key in theirs if key not in self.keys or not kind.may_name(key, theirs.index(key))
        ]:
            self.left_out += [
                tr("decisions about {name}, whose scan is not here", name=self._their_name(key))
                for key in missing
                if value is not None
            ]
            return None
        own = [self.keys[key] for key in theirs]
        if kind.about == "pair":
            return Change(kind, kinds.pair_subject(*own), value and value | {"a": own[0], "b": own[1]})
        return Change(kind, own[0] + one.subject.removeprefix(theirs[0]), own[1] if own[1:] else value)

    def _their_name(self, key: str) -> str:
        scan, fragment = self.shared.scans.get(key), self.shared.fragments.get(key)
        return scan.label if scan else fragment.id if fragment else key


def _as_step(shared: SharedStep) -> Step:
    return Step(shared.message, shared.author, shared.note, "import", shared.at, shared.uid)


def _conflict_line(step: Step, conflict: Exception) -> str:
    by = f"{step.summary} ({step.author})" if step.author else step.summary
    return tr("{where}: {reason}", where=by, reason=str(conflict).rstrip(".。"))
