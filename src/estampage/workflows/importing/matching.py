"""Which of this collection's scans and fragments a colleague's keys mean."""

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.exchange.decision_files import DecisionFile, SharedScan

SAME_BOX_MM = 3.0


def match_keys(collection: Collection, shared: DecisionFile) -> dict[str, str]:
    """For each key of the file that means something here, the key here. Ids play no part."""
    here = collection.scans_by_key(shared.scans, removed=True)
    keys = {
        key: scan.key
        for key, theirs in shared.scans.items()
        if (scan := here.get(key) or _cut_otherwise(collection, theirs))
    }
    for key, fragment in sorted(shared.fragments.items(), key=lambda one: one[1].split_off):
        scans = [keys[one] for one in fragment.scans if one in shared.scans and one in keys]
        if collection.holders([key]):
            keys[key] = key
        elif fragment.split_off and (scans or not fragment.scans):
            alike = scans and _split_alike(collection, scans, set(shared.undone))
            keys[key] = alike if alike and alike not in keys.values() else key
        elif scans and (added := collection.decision(kinds.SCAN, scans[0])):
            keys[key] = added.value["fragment_key"]
    return keys


def _cut_otherwise(collection: Collection, theirs: SharedScan) -> Scan | None:
    """The same piece of a split page, whose box is a few pixels off in this collection."""
    for scan in collection.imported_scans(theirs.sha256, theirs.page - 1):
        if scan.region_px and theirs.region_px:
            off_px = np.abs(np.subtract(scan.region_px, theirs.region_px)).max()
            if off_px * scan.mm_per_px < SAME_BOX_MM:
                return scan
    return None


def _split_alike(collection: Collection, scans: list[str], undone: set[str]) -> str:
    """The fragment of just these scans here too, merged since or not, unless the import will take it back."""
    home, holder = collection.home(scans[0]), collection.holders(scans[:1])[scans[0]]
    made = collection.decision(kinds.FRAGMENT, home)
    held = (scan.key for scan in collection.scans_held_by([holder], removed=True))
    alone = {key for key in held if collection.home(key) == home} <= set(scans)
    return home if alone and made and made.step.uid not in undone else ""
