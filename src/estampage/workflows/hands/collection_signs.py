"""The signs of a collection as samples of hands."""

from collections import Counter
from functools import lru_cache, partial

import numpy as np

from estampage.collection import Collection, kinds
from estampage.collection.outlines import scan_picture
from estampage.collection.verdicts import read_verdicts
from estampage.joins.groups import connected
from estampage.signs.catalogue import Polygon, cut_out
from estampage.workflows.hands.samples import SampleFile, in_one_spelling
from estampage.workflows.scans.browsing import scan_book
from estampage.workflows.signs.search import all_signs


def collection_entries(collection: Collection) -> list[SampleFile]:
    """Every sign that was found or drawn, with its `sign`, its `bone` and its fragment's metadata."""
    metadata = {fragment.id: fragment.metadata for fragment in collection.fragments()}
    whole_bones = _whole_bones(collection)

    @lru_cache(maxsize=1)
    def page(key: str) -> np.ndarray:
        return scan_picture(collection, collection.scan(key)).grey

    def crop(key: str, polygon_px: Polygon) -> np.ndarray:
        return cut_out(page(key), polygon_px)

    entries = []
    numbers: Counter[str] = Counter()
    for scan, signs in all_signs(collection):
        cells = {"bone": scan.fragment, "book": scan_book(scan), "side": scan.side, "medium": scan.medium}
        if whole_bones:
            cells["whole bone"] = whole_bones.get(scan.fragment, scan.fragment)
        for sign in signs:
            numbers[scan.label] += 1
            known = metadata[scan.fragment] | cells | {"sign": sign.label}
            name = f"{scan.label} #{numbers[scan.label]}"
            entries.append(
                SampleFile(name, known, partial(crop, scan.key, sign.polygon_px), scan.key, sign.id)
            )
    return in_one_spelling(entries)


def _whole_bones(collection: Collection) -> dict[str, str]:
    """For each fragment that has accepted duplicates or joins, the one that stands for them all."""
    verdicts = read_verdicts(collection) + read_verdicts(collection, kinds.DUPLICATE)
    return connected(
        [(one.a.fragment, one.b.fragment) for one in verdicts if one.status in ("accepted", "known")]
    )
