"""Outcomes for whole bones. Two people may decide different subjects, and yet undo each other's work."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from estampage.collection import Change, Collection, Decision, Refusal, kinds
from estampage.collection.refusal import Violation
from estampage.collection.scans import is_fragment_key, was_split_off
from estampage.collection.verdicts import JOINED
from estampage.messages import listing, tr
from estampage.names import side_or_obverse
from estampage.signs.detection import overlaps
from estampage.workflows.importing.comparing import agree, difference
from estampage.workflows.importing.matching import filed_under
from estampage.workflows.importing.offers import Offers
from estampage.workflows.importing.signs import SAME_SIGN

GROUPING = (kinds.MERGED, kinds.MOVED)
_REMOVALS = (kinds.REMOVED, kinds.ENTRY_REMOVED)


class Meeting:
    """The changes of a colleague's step, and our decisions on the same bones that they have not seen."""

    def __init__(self, collection: Collection, offers: Offers, changes: Sequence[Change]) -> None:
        self._collection, self._changes = collection, [one for one in changes if one.value is not None]
        bones = set(collection.holders(key for one in self._changes for key in _keys(one)).values())
        held = collection.held_keys(bones)
        # Scans that have since left these bones count too.
        self._filed = {
            one.subject: one.value["fragment_key"] for one in collection.log.about(held, [kinds.SCAN])
        }
        about = collection.log.about([*held, *self._filed], kinds.SHARED)
        self._unseen = [one for one in about if not _is_seen(collection, offers, one)]
        own = [Change(kinds.BY_NAME[one.kind], one.subject, one.value) for one in self._unseen]
        named = (key for one in (*self._changes, *own) for key in _keys(one))
        self._holders = collection.holders([*named, *self._filed.values()])
        self._by_bone: dict[str, list[tuple[Change, Decision[Any]]]] = defaultdict(list)
        for change, decision in zip(own, self._unseen, strict=True):
            for bone in self._bones(change):
                self._by_bone[bone].append((change, decision))
        self._numbered = {(0, one.subject) for one in self._changes if one.kind is kinds.ID}
        self._numbered |= {(one.step.id, one.subject) for one in self._unseen if one.kind == kinds.ID.name}
        self._removed = {one.subject for one in self._changes if _removes(one)}

    def clashes(self) -> Iterator[str]:
        """Describe each pair of their decisions and ours of which only one can have its effect."""
        for theirs, own, decision in self._pairs():
            if self._answer_one_question(theirs, own):
                if not _answer_alike(own, theirs):
                    yield difference(self._collection, theirs, own.value)
            elif (
                self._hides(theirs, own)
                or self._hides(own, theirs)
                or self._names(theirs, 0) & self._names(own, decision.step.id)
            ):
                id_ = self._collection.own_id(min(self._bones(theirs) & self._bones(own)))
                if _removes(theirs):
                    yield tr("{id} is removed there, but here it has “{step}”", id=id_, step=decision.step)
                else:
                    yield tr("here {id} has “{step}”, which they had not seen", id=id_, step=decision.step)

    def drawn_here(self) -> set[str]:
        """Find those of their signs that we have too: two people who draw one give it different ids."""
        signs = ((theirs, own) for theirs, own, _ in self._pairs() if theirs.kind is kinds.SIGN)
        return {theirs.subject for theirs, own in signs if self._answer_one_question(theirs, own)}

    def _pairs(self) -> Iterator[tuple[Change, Change, Decision[Any]]]:
        """Pair each of their changes with each of ours on one of its bones."""
        for theirs in self._changes:
            found = {one[1].id: one for bone in self._bones(theirs) for one in self._by_bone[bone]}
            yield from ((theirs, *one) for one in found.values() if one[0][:2] != theirs[:2])

    def _bones(self, change: Change) -> set[str]:
        """Give the fragments that now hold what a change names, and the one that it moves a scan from."""
        left = [self._filed.get(change.subject, "")] if change.kind is kinds.MOVED else []
        return {self._holders[key] for key in (*_keys(change), *left) if key in self._holders}

    def _answer_one_question(self, a: Change, b: Change) -> bool:
        """Tell whether two decisions are verdicts on the same two bones, or signs in the same place."""
        if a.kind is not b.kind:
            return False
        if a.kind is kinds.SIGN and _keys(a) == _keys(b):
            boxes = [
                np.r_[np.min(ring, 0), np.max(ring, 0)]
                for ring in (a.value["polygon_px"], b.value["polygon_px"])
            ]
            return not b.value["deleted"] and bool(overlaps(boxes[0], boxes[1][None])[0][0] > SAME_SIGN)
        return a.kind in kinds.VERDICTS and self._bones(a) == self._bones(b)

    def _hides(self, change: Change, other: Change) -> bool:
        """Tell whether a change removes what another is about, or takes the scan away from another's text."""
        if other.kind is kinds.TRANSCRIPTION and change.kind in (kinds.MOVED, kinds.SIDE):
            scan = self._collection.scans_by_key([change.subject], removed=True)[change.subject]
            side, _ = kinds.side_and_item(other.subject.partition(" ")[2])
            if change.kind is kinds.SIDE:
                return side != side_or_obverse(change.value)
            return side == side_or_obverse(scan.side) and self._holders.get(change.value) not in self._bones(
                other
            )
        if not _removes(change) or _removes(other):
            return False
        fragments = self._collection.fragments(self._bones(change))
        left = {scan.key for fragment in fragments for scan in fragment.scans} - self._removed
        return change.subject in _keys(other) or (not left and other.kind is not kinds.MOVED)

    def _names(self, change: Change, step: int) -> set[str]:
        """Give the fragments whose id a decision settles, or rests on. Their step has the number 0."""
        if change.kind is kinds.MERGED:
            # A scan that went to a number as its missing side belongs there only while the number holds.
            by_number = (step, change.subject) in self._numbered
            return set(_keys(change)) if by_number else {change.subject}
        return {change.subject} if change.kind is kinds.ID else set()


def require_their_grouping(collection: Collection, offers: Offers, regrouped: Iterable[str]) -> None:
    """Raise `Refusal` unless each of these scans and fragments is now one with just what it is there."""
    for key, holder in collection.holders(key for key in regrouped if key in offers.bones).items():
        theirs = offers.bones.members(key)
        held = collection.scans_held_by([holder], removed=True)
        entries = {one.subject for one in collection.log.about(collection.held_keys([holder]), [kinds.ENTRY])}
        homes = {scan.key: collection.home(scan.key) for scan in held}
        shared = [key for key in homes if key in theirs]
        founded = entries | {
            homes[key] if was_split_off(homes[key]) else filed_under(collection, key) for key in shared
        }
        # A side that only we have goes along with its number, unless the other part has that side too,
        # or the scans that the number stood for have left it.
        strangers = [
            scan
            for scan in held
            if scan.key not in theirs
            and (
                scan.key in offers.bones
                or homes[scan.key] not in theirs
                or (shared and homes[scan.key] not in founded)
                or any(one.view == scan.view and homes[one.key] != homes[scan.key] for one in held)
            )
        ]
        apart = set(collection.holders(theirs).values()) - {holder}
        if strangers or entries - theirs or collection.fragments(apart):
            here = [*homes, *entries]
            reason = tr(
                "one fragment has {there} there, but would have {here} here",
                there=_files(collection, theirs),
                here=_files(collection, here),
            )
            raise Refusal(Violation(("grouping", holder), reason, [*theirs, *here, holder], GROUPING))


def filed_otherwise(collection: Collection, offers: Offers) -> Iterator[str]:
    """Describe the scans that came in as one fragment in only one of the collections, and are still so."""
    filed_there: dict[str, dict[str, str]] = defaultdict(dict)
    for key, fragment in offers.shared.fragments.items():
        scans = [
            offers.keys[scan] for scan in fragment.scans if scan in offers.keys and not was_split_off(key)
        ]
        filed = {filed_under(collection, scan): scan for scan in scans}
        for home, scan in filed.items():
            filed_there[home][key] = scan
        together = [scan for scan in filed.values() if scan in offers.bones.members(scans[0])]
        if len(together) > 1 and len(set(collection.holders(together).values())) > 1:
            yield tr("{files} are one fragment there, and not here", files=_files(collection, together))
    for scans in (list(by_key.values()) for by_key in filed_there.values() if len(by_key) > 1):
        if len(set(collection.holders(scans).values())) == 1 and set(scans) - offers.bones.members(scans[0]):
            yield tr("{files} are one fragment here, and not there", files=_files(collection, scans))


def _is_seen(collection: Collection, offers: Offers, own: Decision[Any]) -> bool:
    """Tell whether the colleague knows a decision of ours, or has made the same."""
    offer = offers.by_slot.get((own.kind, own.subject))
    known = offer and (own.step.uid in offer.known or agree(collection, offer.change, own.value))
    return bool(known or own.step.source == "automatic" or own.kind == kinds.ENTRY.name)


def _answer_alike(own: Change, theirs: Change) -> bool:
    """Tell whether two answers to one question can both stand."""
    if own.kind is kinds.SIGN:
        return not theirs.value["deleted"] and theirs.value["label"] in ("", own.value["label"])
    verdicts = {own.value["verdict"], theirs.value["verdict"]}
    if verdicts == {"accepted"}:
        return bool(own.value.get("touching") == theirs.value.get("touching"))
    return len(verdicts) == 1 or verdicts <= set(JOINED)


def _removes(change: Change) -> bool:
    """Tell whether a change takes a scan or an entry out of the collection."""
    return change.kind in _REMOVALS and bool(change.value)


def _keys(change: Change) -> list[str]:
    """List the scans and fragments that a change names."""
    return [key for key in change.kind.keys_of(change.subject, change.value) if key]


def _files(collection: Collection, keys: Iterable[str]) -> str:
    """List scans by their files, which no renaming confuses, and entries without a picture by their ids."""
    keys = list(keys)
    entries = collection.log.about(filter(is_fragment_key, keys), [kinds.ENTRY])
    scans = collection.scans_by_key(keys, removed=True).values()
    names = [f"{scan.file_name} ({scan.label})" if scan.region_px else scan.file_name for scan in scans]
    return listing(sorted([*names, *(collection.own_id(one.subject) for one in entries)]))
