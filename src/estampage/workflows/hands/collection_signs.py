"""The signs of a collection as samples of hands."""

from collections import Counter
from functools import lru_cache, partial

import numpy as np

from estampage.collection import Collection, kinds
from estampage.collection.outlines import scan_picture
from estampage.collection.verdicts import read_verdicts
from estampage.joins.groups import connected
from estampage.properties import PROPERTIES
from estampage.properties.values import Values
from estampage.signs.catalogue import Polygon, cut_out
from estampage.workflows.hands.samples import SampleFile, in_one_spelling
from estampage.workflows.properties import fragment_properties
from estampage.workflows.scans.browsing import scan_book
from estampage.workflows.signs.search import all_signs


def collection_entries(collection: Collection) -> list[SampleFile]:
    """List every sign, with its `sign`, its `bone`, and its fragment's metadata and properties."""
    values = fragment_properties(collection)
    metadata = {one.id: _with_properties(one.metadata, values[one.key]) for one in collection.fragments()}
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


def _with_properties(metadata: dict[str, str], values: Values) -> dict[str, str]:
    """Add a column for each property. Estimates are left out: they may rest on the hand itself."""
    known = {
        prop.name: value.text or prop.class_names(value.classes)
        for prop in PROPERTIES
        if (value := values.get(prop.name)) and value.source != "machine"
    }
    return metadata | known


def _whole_bones(collection: Collection) -> dict[str, str]:
    """For each fragment that has accepted duplicates or joins, the one that stands for them all."""
    verdicts = read_verdicts(collection) + read_verdicts(collection, kinds.DUPLICATE)
    return connected(
        [(one.a.fragment, one.b.fragment) for one in verdicts if one.status in ("accepted", "known")]
    )
