"""A colleague's decisions. Each is added, found to be there already, or listed as a conflict."""

import json
from functools import cache
from typing import Any

import numpy as np

from estampage.collection import Collection, Scan, pair_subject
from estampage.errors import EstampageError
from estampage.exchange.decision_files import (
    DecisionFile,
    SharedAction,
    SharedDecision,
    SharedScan,
    family,
    is_portable,
    scan_keys,
)
from estampage.imaging.geometry import Pose
from estampage.workflows.importing.outcome import Imported
from estampage.workflows.importing.signs import sign_in_place
from estampage.workflows.joins.decisions import objection
from estampage.workflows.joins.verdicts import JoinRecord
from estampage.workflows.scans.outlines import scan_outlines
from estampage.workflows.signs.reading import placed_signs, sign_kind

SAME_POSE_MM = 2.0
_AGREED = "agreed"


def import_decisions(collection: Collection, shared: DecisionFile, imported: Imported) -> None:
    """All of it is written or none, and each step keeps its author, date and note."""
    with collection.database.transaction():
        importer = _Importer(collection, shared, imported)
        for action in shared.actions:
            importer.take(action)


class _Importer:
    def __init__(self, collection: Collection, shared: DecisionFile, imported: Imported) -> None:
        self.collection, self.shared, self.imported = collection, shared, imported
        here = {scan.key: scan for scan in collection.scans(removed=True)}
        self.scans = {key: here.get(key) or self._cut_otherwise(one) for key, one in shared.scans.items()}
        # Conflicts are with what stood before the import, not among the colleague's own decisions.
        self.standing = JoinRecord(collection)
        self.worked_on = {
            key for one in collection.decisions() for key in scan_keys(one.kind, one.subject, one.value)
        }
        self.signs = cache(lambda key: placed_signs(collection, here[key]))

    def take(self, action: SharedAction) -> None:
        new, by = [], f"{action.summary} ({action.author})" if action.author else action.summary
        for one in action.decisions:
            if not (scans := self._scans_of(one)):
                continue
            one = _with_keys(one, [scan.key for scan in scans])
            if not (conflict := self._conflict(one, scans)):
                new.append(one)
            elif conflict == _AGREED:
                self.imported.known += 1
            else:
                self.imported.conflicts.append(f"{by}: {conflict}")
        if new:
            with self.collection.action(action.summary, author=action.author, note=action.note, at=action.at):
                for one in new:
                    self.collection.decide(one.kind, one.subject, one.value)
            self.imported.added += len(new)

    def _cut_otherwise(self, theirs: SharedScan) -> Scan | None:
        """The same piece of a split page, whose box is a few pixels off in this collection."""
        for scan in self.collection.imported_scans(theirs.sha256, theirs.page - 1):
            if scan.region_px and theirs.region_px:
                off_mm = np.abs(np.subtract(scan.region_px, theirs.region_px)).max() * scan.mm_per_px
                if off_mm < 3:
                    return self.collection.scans_by_key([scan.key]).get(scan.key)
        return None

    def _scans_of(self, one: SharedDecision) -> list[Scan]:
        if not is_portable(one.kind):
            self.imported.left_out.append(f"the {one.kind}, which holds only in its own collection")
            return []
        keys = scan_keys(one.kind, one.subject, one.value)
        if missing := [key for key in keys if not self.scans.get(key)]:
            names = [self.shared.scans[key].label if key in self.shared.scans else key for key in missing]
            self.imported.left_out += [f"decisions about {name}, whose scan is not here" for name in names]
            return []
        return [scan for key in keys if (scan := self.scans[key])]

    def _conflict(self, one: SharedDecision, scans: list[Scan]) -> str:
        """Why a decision cannot be taken over, `_AGREED` if it need not be, or nothing."""
        own = self.collection.decision(one.kind, one.subject)
        if own and own.value == one.value:
            return _AGREED
        if len(scans) == 2:
            return self._pair_conflict(one, own and own.value, *scans)
        if own is None:
            return self._sign_conflict(one.value, scans[0]) if family(one.kind) == "sign" else ""
        shown = json.dumps(own.value, ensure_ascii=False)
        return (
            f"here {one.kind.removeprefix('scan.')} is {shown}"
            if len(shown) < 80
            else f"here: {own.action.summary}"
        )

    def _sign_conflict(self, theirs: Any, scan: Scan) -> str:
        """Two people who draw one sign give it different ids."""
        signs = self.signs(scan.key) if scan.key in self.worked_on else []
        if not (sign := sign_in_place(signs, np.array(theirs["polygon_px"]))):
            return ""
        agreed = not theirs["deleted"] and theirs["label"] in ("", sign.confirmed)
        return _AGREED if agreed else f"here that sign is {sign.confirmed or 'unread'}"

    def _pair_conflict(self, one: SharedDecision, own: Any, a: Scan, b: Scan) -> str:
        theirs, status = one.value["verdict"], self.standing.status(a.fragment, b.fragment)
        if a.fragment == b.fragment:
            return "here they are one fragment"
        if one.kind == "duplicate":
            if own:
                return _AGREED if own["verdict"] == theirs else f"here that was {own['verdict']}"
            joined = status == "accepted" and not self.standing.are_duplicates(a.fragment, b.fragment)
            return "here they are an accepted join" if joined and theirs == "accepted" else ""
        joins = {"accepted", "known"}
        if theirs == "deferred" and status:
            return _AGREED
        if status not in ("", theirs) and not {status, theirs} <= joins:
            return f"here that join is {status}"
        if theirs != "accepted":
            return _AGREED if own else ""
        if own and own["b_to_a"]:
            return _AGREED if self._same_pose(own, one.value, b) else "here that join has another pose"
        matrix = one.value["b_to_a"]
        try:
            return objection(self.collection, a, b, matrix and Pose.from_pixels(matrix, a.mm_per_px))
        except EstampageError as error:
            return str(error)

    def _same_pose(self, own: Any, theirs: Any, b: Scan) -> bool:
        if not theirs["b_to_a"]:
            return True
        mine, other = (np.vstack([np.reshape(one["b_to_a"], (2, 3)), [0, 0, 1]]) for one in (own, theirs))
        there_and_back = (np.linalg.pinv(mine) if own["b"] == b.key else mine) @ other
        rings_px = [outline.points_mm / b.mm_per_px for outline in scan_outlines(self.collection, b).outlines]
        moves = [ring @ there_and_back[:2, :2].T + there_and_back[:2, 2] - ring for ring in rings_px]
        return all(np.hypot(*move.T).mean() * b.mm_per_px < SAME_POSE_MM for move in moves)


def _with_keys(one: SharedDecision, keys: list[str]) -> SharedDecision:
    """The decision, about this collection's own scans."""
    if len(keys) == 2:
        update = {"subject": pair_subject(*keys), "value": one.value | {"a": keys[0], "b": keys[1]}}
    else:
        update = {"kind": sign_kind(keys[0])} if family(one.kind) == "sign" else {"subject": keys[0]}
    return one.model_copy(update=update)
