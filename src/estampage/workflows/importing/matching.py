"""Which of this collection's scans and fragments a colleague's keys mean, and which are one bone there."""

from collections import defaultdict

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.scans import was_split_off
from estampage.exchange.decision_files import DecisionFile, SharedScan
from estampage.joins.groups import connected
from estampage.workflows.scans.identity import fragment_of_row

SAME_BOX_MM = 3.0


def match_keys(collection: Collection, shared: DecisionFile) -> dict[str, str]:
    """Give, for each key of the file that means something here, the key here.

    Pictures decide. An id counts only for a catalogue's entry that has no picture there.
    An entry whose id means nothing here keeps its key, and will be founded.
    """
    listed = [*shared.scans, *(scan for fragment in shared.fragments.values() for scan in fragment.scans)]
    scan_keys = {key: key for key in collection.scans_by_key(listed, removed=True)}
    for key, theirs in shared.scans.items():
        if key not in scan_keys and (scan := _cut_otherwise(collection, theirs)):
            scan_keys[key] = scan.key
    keys = scan_keys | {key: key for key in collection.holders(shared.fragments)}
    named = {one.subject for step in shared.actions for one in step.decisions}
    entered = {
        one.subject
        for step in shared.actions
        for one in step.decisions
        if one.kind == kinds.ENTRY.name and one.value
    }
    taken = set(keys.values())
    for key, fragment in sorted(shared.fragments.items(), key=lambda one: not one[1].scans):
        if key in keys:
            continue
        scans = [scan_keys[one] for one in fragment.scans if one in scan_keys]
        if fragment.split_off and (scans or not fragment.scans):
            alike = _split_off_here(collection, scans)
            keys[key] = alike if alike and alike not in named and alike not in taken else key
        elif scans:
            keys[key] = filed_under(collection, scans[0])
        elif found := fragment_of_row(collection, fragment.id):
            keys |= {} if fragment.scans or found[0].key in taken else {key: found[0].key}
        elif key in entered:
            keys[key] = key
        taken.add(keys.get(key, ""))
    return keys


def filed_under(collection: Collection, scan_key: str) -> str:
    """Return the key of the fragment that a scan came into when it was added."""
    return str(collection.decisions(kinds.SCAN, about=scan_key)[0].value["fragment_key"])


def _cut_otherwise(collection: Collection, theirs: SharedScan) -> Scan | None:
    """Find the same piece of a split page, whose box is a few pixels off in this collection."""
    for scan in collection.imported_scans(theirs.sha256, theirs.page - 1):
        if scan.region_px and theirs.region_px:
            off_px = np.abs(np.subtract(scan.region_px, theirs.region_px)).max()
            if off_px * scan.mm_per_px < SAME_BOX_MM:
                return scan
    return None


def _split_off_here(collection: Collection, scans: list[str]) -> str:
    """Find the fragment as which just these scans were split off here too. Empty if there is none."""
    if not (scans and was_split_off(home := collection.home(scans[0]))):
        return ""
    return (
        home if {one.subject for one in collection.decisions(kinds.MOVED, about=home)} == set(scans) else ""
    )


class TheirBones:
    """The scans and fragments that are one in the colleague's collection, in this collection's keys."""

    def __init__(self, shared: DecisionFile, keys: dict[str, str]) -> None:
        fragments = sorted(shared.fragments.items(), key=lambda one: one[1].split_off)
        within = {scan: key for key, fragment in fragments for scan in fragment.scans}
        within |= {
            one.subject: one.value
            for step in shared.actions
            for one in step.decisions
            if one.kind in (kinds.MOVED.name, kinds.MERGED.name) and isinstance(one.value, str)
        }
        bones = connected(within.items())
        self.absorbed: set[str] = set()
        """Their keys of the fragments that are, here, only part of what another of theirs means."""
        self._bone_of: dict[str, str] = {}
        self._members: dict[str, set[str]] = defaultdict(set)
        for key in sorted(keys, key=lambda key: (key in within, keys[key] != key)):
            if keys[key] in self._bone_of:
                self.absorbed.add(key)
            elif key in within or key in shared.fragments:
                self._bone_of[keys[key]] = bones.get(key, key)
                self._members[bones.get(key, key)].add(keys[key])

    def __contains__(self, key: str) -> bool:
        return key in self._bone_of

    def members(self, key: str) -> set[str]:
        """Return the scans and fragments that are one with a key there; none if the file does not say."""
        return self._members[self._bone_of[key]] if key in self._bone_of else set()
