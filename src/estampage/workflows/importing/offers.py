"""A colleague's file in this collection's keys: their last word on each subject, and their bones."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from estampage.collection import Change, Collection, Step, kinds
from estampage.collection.log import Slot
from estampage.exchange.decision_files import DecisionFile, SharedDecision
from estampage.messages import tr
from estampage.workflows.importing.matching import TheirBones, match_keys

_NAMING = (kinds.ID, kinds.MERGED, kinds.FRAGMENT_ALIAS)


@dataclass(frozen=True)
class Offer:
    """A colleague's value for one subject, with its lineage."""

    change: Change
    maker: int
    """The place, among the file's steps, of the one that gave the value."""
    origin: str
    """The `uid` of that step; empty if there is no value."""
    last: str
    """The `uid` of the step that made, withdrew, undid or restored a decision last."""
    known: frozenset[str]
    """The `uid` of every step that the value takes into account."""

    @property
    def accepts_join(self) -> bool:
        """Whether its value is an accepted join."""
        kind, _, value = self.change
        return bool(kind is kinds.JOIN and value and value["verdict"] == "accepted")


class Offers:
    """All that one file offers. A malformed value raises `EstampageError`."""

    def __init__(self, collection: Collection, shared: DecisionFile) -> None:
        self.shared, self.keys = shared, match_keys(collection, shared)
        self.bones = TheirBones(shared, self.keys)
        self.left_out: list[str] = []
        self.by_step: dict[int, list[Offer]] = defaultdict(list)
        """Under the place of each one's last step."""
        self.by_slot: dict[Slot, Offer] = {}
        places = {step.uid: place for place, step in enumerate(shared.actions) if step.uid}
        for place, step in enumerate(shared.actions):
            for one, change in self._own_changes(step.decisions):
                if not _is_founded_here(collection, change, step.uid):
                    last = places.get(one.restored_by, place)
                    uids = step.uid, shared.actions[last].uid
                    origin = "" if change.value is None else step.uid
                    offer = Offer(change, place, origin, uids[1], frozenset([*one.replaces, *uids]))
                    self.by_slot[change.kind.name, change.subject] = offer
                    self.by_step[last].append(offer)

    def step(self, place: int) -> Step:
        """Make a step of the file ready to be logged here, with its own author, date and note."""
        one = self.shared.actions[place]
        return Step(one.message, one.author, one.note, "import", one.at, one.uid, reversal=one.reversal)

    def _own_changes(self, decisions: list[SharedDecision]) -> list[tuple[SharedDecision, Change]]:
        """Pair those of a step's decisions that mean something here with their changes."""
        changes = [(one, self._own_change(one)) for one in decisions]
        # A pose on scans that are not here must not take away the known join that it replaced there.
        if any(one.kind == kinds.JOIN.name and one.value and not change for one, change in changes):
            changes = [(one, change) for one, change in changes if one.kind != kinds.JOIN.name or one.value]
        return [(one, change) for one, change in changes if change]

    def _own_change(self, one: SharedDecision) -> Change | None:
        """Put a decision into this collection's keys. If it means nothing here, note why."""
        kind = kinds.BY_NAME.get(one.kind)
        if kind is None or not kind.shared:
            title = tr(kind.title) if kind else one.kind
            self.left_out.append(tr("the {kind}, which holds only in its own collection", kind=title))
            return None
        value: Any = kind.checked(one.value)
        if kind.about == "collection":
            return Change(kind, one.subject, value)
        ends = (
            [value["a"], value["b"]] if kind.about == "pair" and value else kind.keys_of(one.subject, value)
        )
        theirs = [key for key in ends if key is not None]
        # A withdrawal is noted even about what is not here, lest an older file bring the decision back.
        missing = [
            key for place, key in enumerate(theirs) if key not in self.keys or not kind.may_name(key, place)
        ]
        if missing and value is not None:
            names = map(self._their_name, missing)
            self.left_out += [
                tr("decisions about {name}, whose scan is not here", name=name) for name in names
            ]
            return None
        own = [self.keys.get(key, key) for key in theirs]
        if kind.about == "pair":
            subject = " ".join([kinds.pair_subject(*own), *one.subject.split()[1:]])
            return Change(kind, subject, value and value | {"a": own[0], "b": own[1]})
        if kind in _NAMING and theirs[0] in self.bones.absorbed:
            return None
        return Change(kind, own[0] + one.subject.removeprefix(theirs[0]), own[1] if own[1:] else value)

    def _their_name(self, key: str) -> str:
        """Give the colleague's label or id for a key."""
        scan, fragment = self.shared.scans.get(key), self.shared.fragments.get(key)
        return scan.label if scan else fragment.id if fragment else key


def _is_founded_here(collection: Collection, change: Change, uid: str) -> bool:
    """Tell whether a change enters a fragment that came into this collection by another step than `uid`."""
    if change.kind is not kinds.ENTRY or change.value is None:
        return False
    founding = collection.log.about([change.subject], [kinds.ENTRY, kinds.FRAGMENT])
    return any(one.step.uid != uid for one in founding)
