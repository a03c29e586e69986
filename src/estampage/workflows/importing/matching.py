"""Which of this collection's scans and fragments a colleague's keys mean."""

import numpy as np

from estampage.collection import Collection, Scan
from estampage.exchange.decision_files import DecisionFile, SharedFragment, SharedScan

SAME_BOX_MM = 3.0


def match_keys(collection: Collection, shared: DecisionFile) -> dict[str, str]:
    """For each key of the file that means something here, the key here. Ids play no part."""
    here = collection.scans_by_key(shared.scans, removed=True)
    keys = {
        key: scan.key
        for key, theirs in shared.scans.items()
        if (scan := here.get(key) or _cut_otherwise(collection, theirs))
    }
    for key, fragment in shared.fragments.items():
        scans = [keys[one] for one in fragment.scans if one in shared.scans and one in keys]
        if collection.holders([key]):
            keys[key] = key
        elif scans:
            keys[key] = _fragment_here(collection, fragment, scans) or key
    return keys


def _cut_otherwise(collection: Collection, theirs: SharedScan) -> Scan | None:
    """The same piece of a split page, whose box is a few pixels off in this collection."""
    for scan in collection.imported_scans(theirs.sha256, theirs.page - 1):
        if scan.region_px and theirs.region_px:
            off_px = np.abs(np.subtract(scan.region_px, theirs.region_px)).max()
            if off_px * scan.mm_per_px < SAME_BOX_MM:
                return scan
    return None


def _fragment_here(collection: Collection, theirs: SharedFragment, scans: list[str]) -> str:
    """The fragment that has these scans. One that was split off is here only if it is apart here too."""
    if not theirs.split_off:
        return collection.home(scans[0])
    holder = collection.holders(scans[:1])[scans[0]]
    return holder if {scan.key for scan in collection.scans_held_by([holder])} <= set(scans) else ""
