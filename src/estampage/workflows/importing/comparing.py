"""One decision of a colleague's beside what this collection has decided: new, agreed, or a conflict."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from estampage.collection import Change, Collection, Decision, Scan, Step, kinds
from estampage.collection.outlines import scan_outlines
from estampage.collection.verdicts import JOINED, STATUS_NAMES, decisions_between
from estampage.messages import tr
from estampage.names import MEDIUM_NAMES, SIDE_NAMES
from estampage.workflows.importing.signs import sign_in_place
from estampage.workflows.scans.removing import work_on
from estampage.workflows.signs.reading import placed_signs

SAME_POSE_MM = 2.0


class Conflict(Exception):
    """This collection has decided otherwise. The text names the fragment and both values."""


@dataclass(frozen=True)
class Offer:
    """A colleague's decision, in this collection's keys."""

    change: Change
    step: Step
    replaces: list[str] | None
    """The `uid`s of the steps that it replaced for them. None if the file is too old to say."""

    def follows(self, own: Decision[Any]) -> bool:
        """Whether `own` is only the colleague's earlier word, which they have changed since."""
        earlier, same_author = own.step, own.step.author == self.step.author
        if self.replaces is None:
            return earlier.source == "import" and same_author and earlier.at <= self.step.at
        return earlier.uid in self.replaces and (
            earlier.source == "import" or bool(same_author and earlier.author)
        )


class OfferReview:
    """Compares the offers of one file. `uids` are its steps, and `subjects` all that it decides."""

    def __init__(self, collection: Collection, uids: set[str], subjects: set[str]) -> None:
        self._collection, self._uids, self._subjects = collection, uids, subjects
        self._signs = cache(lambda key: placed_signs(collection, self._scan(key)))

    def changes_for(self, offer: Offer) -> list[Change]:
        """What to write for an offer: nothing if it is agreed. Raises `Conflict`."""
        collection, (kind, subject, value) = self._collection, offer.change
        if self._met_before(offer):
            return []
        own = collection.decision(kind, subject)
        if value is None:
            if own is None or own.step.uid not in (offer.replaces or ()):
                return []
        elif kind.about == "pair":
            return self._verdict_changes(offer)
        elif (own and own.value == value) or self._is_so_already(offer.change):
            return []
        if own and not offer.follows(own):
            raise self._conflict(offer.change, own.value)
        if kind is kinds.REMOVED and value:
            self._check_removal(subject)
        if kind is kinds.SIGN and value and not own and self._is_drawn_here(offer.change):
            return []
        return [offer.change]

    def _met_before(self, offer: Offer) -> bool:
        """Whether it was imported once, or is a step of this collection's that has come back."""
        kind, subject, value = offer.change
        return any(
            one.step.uid == offer.step.uid
            and one.value == value
            and not (one.step.undone and one.step.source == "import")
            for one in self._collection.log.past(kind.name, subject)
        )

    def _is_so_already(self, change: Change) -> bool:
        if change.kind in (kinds.MERGED, kinds.MOVED):
            holders = self._collection.holders([change.subject, change.value])
            return holders.get(change.subject) == holders.get(change.value)
        return False

    def _verdict_changes(self, offer: Offer) -> list[Change]:
        kind, subject, theirs = offer.change
        holders = self._collection.holders(theirs[end] for end in "ab")
        if len(holders) == 2 and len(set(holders.values())) == 1 and theirs["verdict"] == "deferred":
            return []
        own = decisions_between(self._collection, kind, *holders.values()) if len(holders) == 2 else []
        followed = [
            one for one in own if offer.follows(one) and (one.subject == subject or offer.replaces is None)
        ]
        standing = [one for one in own if one not in followed]
        if any(self._says_as_much(one.value, theirs) for one in standing):
            return []
        for one in standing:
            verdicts = {one.value["verdict"], theirs["verdict"]}
            same_seam = one.subject == subject or one.value.get("touching") != theirs.get("touching")
            if not verdicts <= set(JOINED) or (verdicts == {"accepted"} and same_seam):
                raise self._conflict(offer.change, one.value)
        outdated = [
            one for one in followed if one.subject != subject and one.value["verdict"] != theirs["verdict"]
        ]
        return [*(Change(kind, one.subject, None) for one in outdated), offer.change]

    def _says_as_much(self, own: Any, theirs: Any) -> bool:
        if theirs["verdict"] == "deferred" or (theirs["verdict"] == "known" and own["verdict"] in JOINED):
            return True
        if (own["verdict"], own.get("touching")) != (theirs["verdict"], theirs.get("touching")):
            return False
        if "relation" in theirs or not theirs["b_to_a"]:
            return True
        same_scans = {own["a"], own["b"]} == {theirs["a"], theirs["b"]}
        return bool(own["b_to_a"]) and same_scans and self._apart_mm(own, theirs) < SAME_POSE_MM

    def _apart_mm(self, own: Any, theirs: Any) -> float:
        """How far two poses of the same scans put a piece from each other, on average."""
        b = self._scan(theirs["b"])
        mine, other = (np.vstack([np.reshape(one["b_to_a"], (2, 3)), [0, 0, 1]]) for one in (own, theirs))
        there_and_back = (np.linalg.pinv(mine) if own["b"] == b.key else mine) @ other
        rings_px = [
            outline.points_mm / b.mm_per_px for outline in scan_outlines(self._collection, b).outlines
        ]
        moves = [ring @ there_and_back[:2, :2].T + there_and_back[:2, 2] - ring for ring in rings_px]
        return max((float(np.hypot(*move.T).mean()) * b.mm_per_px for move in moves), default=0.0)

    def _check_removal(self, key: str) -> None:
        scan = self._scan(key)
        if unseen := [step for step in work_on(self._collection, [scan]) if step.uid not in self._uids]:
            raise Conflict(
                tr("{id} is removed there, but here it has “{step}”", id=scan.label, step=unseen[0])
            )

    def _is_drawn_here(self, change: Change) -> bool:
        """Two people who draw one sign give it different ids."""
        key, theirs = change.subject.partition(" ")[0], change.value
        if not self._collection.decisions(kinds.SIGN, about=key):
            return False
        own = [sign for sign in self._signs(key) if kinds.item_subject(key, sign.id) not in self._subjects]
        if not (sign := sign_in_place(own, np.array(theirs["polygon_px"]))):
            return False
        if theirs["deleted"] or theirs["label"] not in ("", sign.confirmed):
            raise self._conflict(change, {"label": sign.confirmed, "deleted": False})
        return True

    def _scan(self, key: str) -> Scan:
        return self._collection.scans_by_key([key], removed=True)[key]

    def _conflict(self, theirs: Change, own: Any) -> Conflict:
        kind, subject, value = theirs
        keys = [key for key in kind.keys_of(subject, None) if key]
        ids = " · ".join(
            self._collection.own_id(holder) for holder in self._collection.holders(keys).values()
        )
        item = subject.partition(" ")[2] if kind in (kinds.ALIAS, kinds.METADATA) else ""
        here, there = self._in_words(kind, own), self._in_words(kind, value)
        if kind is kinds.JOIN and here == there:
            apart_mm = self._apart_mm(own, value)
            return Conflict(
                tr("{id}: the join has another pose here, {mm:.0f} mm from theirs", id=ids, mm=apart_mm)
            )
        return Conflict(
            tr(
                "{id}, {what}: {here} here, {there} there",
                id=ids,
                what=f"{tr(kind.title)} {item}".strip(),
                here=here,
                there=there,
            )
        )

    def _in_words(self, kind: kinds.Kind[Any], value: Any) -> str:
        if value is None:
            return tr("withdrawn")
        if kind.about == "pair":
            distant = value.get("touching") is False
            return tr("a distant join") if distant else tr(STATUS_NAMES[value["verdict"]])
        if kind in (kinds.MERGED, kinds.MOVED):
            return self._collection.own_id(value) or tr("split off")
        if kind is kinds.SIGN:
            return tr("deleted") if value["deleted"] else value["label"] or "□"
        if kind is kinds.SCALE:
            return f"{value['dpi']:g} dpi"
        if kind in (kinds.OUTLINE, kinds.RIM):
            return tr("a line of {count:,} points", count=sum(map(len, value)))
        if isinstance(value, bool):
            return tr("yes") if value else tr("no")
        if kind in (kinds.SIDE, kinds.MEDIUM):
            return tr((SIDE_NAMES | MEDIUM_NAMES)[value])
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)[:200]
