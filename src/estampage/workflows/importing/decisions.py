"""A colleague's decisions. Each step is taken whole, found to be there already, or listed as a conflict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from estampage.collection import Change, Collection, Refusal, Step, kinds
from estampage.collection.lineage import hear, lineage
from estampage.errors import EstampageError
from estampage.exchange.decision_files import DecisionFile
from estampage.joins.groups import connected
from estampage.messages import tr
from estampage.workflows.importing.bones import GROUPING, Meeting, filed_otherwise, require_their_grouping
from estampage.workflows.importing.comparing import Finding, compare, confirms_known_join, difference
from estampage.workflows.importing.offers import Offer, Offers
from estampage.workflows.importing.older_versions import upgraded
from estampage.workflows.importing.outcome import Imported


def import_decisions(collection: Collection, shared: DecisionFile, imported: Imported) -> None:
    """Take in a file's steps, each with its author, date and note. A bad value raises `EstampageError`."""
    with collection.database.transaction():
        offers = Offers(collection, upgraded(collection, shared))
        importer = _Importer(collection, offers)
        importer.take_all()
        imported.conflicts += [*_declined_there(collection, offers), *filed_otherwise(collection, offers)]
    imported.left_out += offers.left_out
    for _, outcome in sorted(importer.outcomes.items()):
        imported.include(outcome)


class _Importer:
    """Takes the steps of one file, which it knows by their places."""

    def __init__(self, collection: Collection, offers: Offers) -> None:
        self.collection, self.offers = collection, offers
        self.outcomes: dict[int, Imported] = {}

    def take_all(self) -> None:
        """Take as many steps as the rules admit, and note an outcome for each.

        Only last words are in the file, so a step may be sound only together with others.
        """
        places = sorted(self.offers.by_step)
        if not self._take_together(places):
            return
        while refusals := {place: one for place in places if (one := self._take_together([place]))}:
            taken = set(places) - set(refusals)
            taken = taken or {place for knot in self._knots(refusals) for place in self._take_most(knot)}
            if not taken:
                return
            places = [place for place in places if place not in taken]

    def _knots(self, refusals: dict[int, Refusal]) -> Iterable[list[int]]:
        """Group the steps that were refused over the same scans or fragments."""
        links: list[tuple[int | str, int | str]] = [
            (place, key) for place, refusal in refusals.items() for key in refusal.violation.keys
        ]
        knots, knot_of = defaultdict(list), connected(links)
        for place in refusals:
            knots[knot_of.get(place, place)].append(place)
        return knots.values()

    def _take_most(self, places: list[int]) -> list[int]:
        """Take steps together, dropping the last one to blame until the rest are sound. Returns those."""
        while places[1:]:
            if not (refusal := self._take_together(places)):
                return places
            blamed = [place for place in places if self._bears_on(place, refusal)]
            places = [place for place in places if place != (blamed or places)[-1]]
        return []

    def _take_together(self, places: Sequence[int]) -> Refusal | None:
        """Pass some steps through one gate. Returns the refusal, if none was taken for it."""
        regrouped: set[str] = set()
        try:
            with self.collection.gate():
                outcomes = {place: self._take(place, regrouped) for place in places}
                require_their_grouping(self.collection, self.offers, regrouped)
        except Refusal as refusal:
            if len(places) == 1:
                self.outcomes[places[0]] = Imported(conflicts=[_line(self.offers.step(places[0]), refusal)])
            return refusal
        self.outcomes |= outcomes
        return None

    def _bears_on(self, place: int, refusal: Refusal) -> bool:
        """Tell whether a step decides something that a broken rule blames."""
        broken = refusal.violation
        return any(
            kind in (broken.kinds or [kind]) and not set(kind.keys_of(subject, value)).isdisjoint(broken.keys)
            for kind, subject, value in (offer.change for offer in self.offers.by_step[place])
        )

    def _take(self, place: int, regrouped: set[str]) -> Imported:
        """Within a gate: take what is newer in a step, unless any of it conflicts. Adds to `regrouped`."""
        collection, step, outcome = self.collection, self.offers.step(place), Imported()
        newer, unheard, reasons, confirmed = [], [], [], set()
        acceptances = [one for one in self.offers.by_step[place] if one.accepts_join]
        for offer in self.offers.by_step[place]:
            kind, subject, value = offer.change
            own = lineage(collection, kind, subject)
            if confirms := confirms_known_join(collection, own.decision, acceptances):
                confirmed.add((kind.name, subject))
            finding = compare(collection, own, offer, step.author, confirms=confirms)
            own_value = own.decision.value if own.decision else None
            unheard.append((kind, subject, offer.known - own.known - own.declined))
            if finding is Finding.NEWER:
                newer.append((offer, own.decision))
            elif finding is Finding.CONFLICT:
                undone = [one.reverses for one in own.refusals if offer.origin in own.declined]
                hint = (
                    tr("it was undone here; redo step {number} to take it", number=max(undone))
                    if undone
                    else ""
                )
                reasons.append(hint or difference(collection, offer.change, own_value))
            elif finding is Finding.AGREED:
                outcome.known += value is not None
            elif value is not None or offer.last in own.known:
                outcome.outdated.append(_line(step, difference(collection, offer.change, own_value)))
        meeting = Meeting(collection, self.offers, [offer.change for offer, _ in newer])
        if reasons := list(dict.fromkeys(reasons or meeting.clashes())):
            return Imported(conflicts=[_line(step, reason) for reason in reasons])
        drawn_here = meeting.drawn_here()
        taken = [one for one in newer if one[1] or one[0].change.subject not in drawn_here]
        try:
            with collection.database.savepoint():
                self._write(place, [offer for offer, _ in taken])
        except EstampageError as error:
            return Imported(conflicts=[_line(step, error)])
        for kind, subject, uids in unheard:
            hear(collection, kind, subject, uids if subject not in drawn_here else ())
        changed = [(offer.change, own) for offer, own in taken if offer.change.value != (own and own.value)]
        regrouped.update(change.subject for change, _ in changed if change.kind in GROUPING)
        outcome.added = sum(change.value is not None for change, _ in changed)
        outcome.known += sum(offer.change.value is not None for offer, _ in newer) - outcome.added
        outcome.withdrawn = [
            str(own.step)
            for offer, own in taken
            if own and (own.kind, own.subject) not in confirmed
            if own.value != offer.change.value or (own.step.note and own.step.uid != offer.origin)
        ]
        return outcome

    def _write(self, place: int, offers: Sequence[Offer]) -> None:
        """Log a step so that the offers' values stand, each under the step that first gave it."""
        if not offers or self._reverse_as_they_did(place, offers):
            return
        by_maker: dict[int, list[Change]] = defaultdict(list)
        for offer in offers:
            if not self._stands(offer):
                by_maker[offer.maker].append(offer.change)
        replaces = any(self.collection.decision(*one[:2]) for changes in by_maker.values() for one in changes)
        last = self.offers.step(place)
        for maker, changes in sorted(by_maker.items(), key=lambda one: (one[0] == place, one[0])):
            with self.collection.step(last if maker == place else self.offers.step(maker)):
                # Withdrawals come first, to clear the way.
                changes.sort(key=lambda change: change.value is not None)
                self.collection.apply([*self._new_fragments(changes), *changes])
        if not last.id:  # It decides nothing here, and is in the history only if something gave way to it.
            self.collection.log.append(last := replace(last, source="import" if replaces else "automatic"))
        for offer in offers:
            hear(self.collection, offer.change.kind, offer.change.subject, (), last)

    def _reverse_as_they_did(self, place: int, offers: Sequence[Offer]) -> bool:
        """Undo or redo our copy of the step that they reversed, if just that makes the offers stand."""
        log, theirs = self.collection.log, self.offers.shared.actions[place]
        wanted = {(offer.change.kind.name, offer.change.subject) for offer in offers}
        for target in log.steps(
            "uid = ? AND undone = ?", theirs.reverses, theirs.reversal == "redo", limit=1
        ):
            if (
                theirs.reversal
                and {(one.kind, one.subject) for one in log.decided_by(target.id, kinds.SHARED)} == wanted
            ):
                with suppress(EstampageError), self.collection.database.savepoint():
                    self.collection.reverse(replace(self.offers.step(place), reverses=target.id))
                    if all(map(self._stands, offers)):
                        return True
                    raise EstampageError
        return False

    def _stands(self, offer: Offer) -> bool:
        """Tell whether an offer's very decision, or the lack of one, is in force here."""
        own = self.collection.decision(offer.change.kind, offer.change.subject)
        return ((own.step.uid, own.value) if own else ("", None)) == (offer.origin, offer.change.value)

    def _new_fragments(self, changes: Sequence[Change]) -> list[Change]:
        """Found the fragments that some changes name, and that were split off there."""
        named = {
            key
            for kind, subject, value in changes
            if value is not None
            for key in kind.keys_of(subject, value)
        }
        fragments = self.offers.shared.fragments
        split_off = (key for key in named if key in fragments and fragments[key].split_off)
        new = sorted(key for key in split_off if not self.collection.holders([key]))
        return [Change(kinds.FRAGMENT, key, fragments[key].id) for key in new]


def _declined_there(collection: Collection, offers: Offers) -> Iterator[str]:
    """Describe the steps that stand here, and that somebody other than their author has undone there."""
    for place, theirs in enumerate(offers.shared.actions):
        for own in collection.log.steps("uid = ? AND NOT undone", theirs.reverses) if theirs.declines else ():
            decided = {
                (one.kind, one.subject): one for one in collection.log.decided_by(own.id, kinds.SHARED)
            }
            if any(decided[slot].id == number for slot, number in collection.log.pointers(decided).items()):
                yield _line(
                    offers.step(place),
                    tr("here it stands, as step {number}: {step}", number=own.id, step=own),
                )


def _line(step: Step, reason: object) -> str:
    """Say which step was not taken, and why."""
    by = f"{step.summary} ({step.author})" if step.author else step.summary
    return tr("{where}: {reason}", where=by, reason=str(reason).rstrip(".。"))
