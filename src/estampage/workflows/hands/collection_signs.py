"""The signs of a collection as samples of hands."""

from collections import Counter
from functools import lru_cache, partial

import numpy as np

from estampage.collection import Collection, kinds
from estampage.collection.outlines import scan_picture
from estampage.collection.verdicts import read_verdicts
from estampage.joins.groups import connected
from estampage.messages import tr
from estampage.properties import PROPERTIES
from estampage.properties.property import read_value
from estampage.properties.values import Values, property_of
from estampage.signs.catalogue import Polygon, cut_out
from estampage.workflows.hands.samples import ESTIMATED, SampleFile, in_one_spelling
from estampage.workflows.properties import fragment_properties
from estampage.workflows.scans.browsing import scan_book
from estampage.workflows.signs.search import all_signs

LIKELY = 0.7


def collection_entries(collection: Collection) -> list[SampleFile]:
    """List every sign, with its `sign`, its `bone`, and its fragment's metadata and properties."""
    values = fragment_properties(collection)
    metadata = {one.id: _with_properties(one.metadata, values[one.key]) for one in collection.fragments()}
    bones = whole_bones(collection)

    @lru_cache(maxsize=1)
    def page(key: str) -> np.ndarray:
        return scan_picture(collection, collection.scan(key)).grey

    def crop(key: str, polygon_px: Polygon) -> np.ndarray:
        return cut_out(page(key), polygon_px)

    entries = []
    numbers: Counter[str] = Counter()
    for scan, signs in all_signs(collection):
        cells = {"bone": scan.fragment, "book": scan_book(scan), "side": scan.side, "medium": scan.medium}
        if bones:
            cells["whole bone"] = bones.get(scan.fragment, scan.fragment)
        for sign in signs:
            numbers[scan.label] += 1
            known = metadata[scan.fragment] | cells | {"sign": sign.label}
            name = f"{scan.label} #{numbers[scan.label]}"
            entries.append(
                SampleFile(name, known, partial(crop, scan.key, sign.polygon_px), scan.key, sign.id)
            )
    return in_one_spelling(entries)


def column_label(column: str) -> str:
    """Name a property's column in the reader's language. Any other keeps its name."""
    prop = next((one for one in PROPERTIES if one.name == column.removeprefix(ESTIMATED)), None)
    if prop and column != prop.name:
        return tr("{name}, with estimates", name=tr(prop.label))
    return tr(prop.label) if prop else column


def value_label(column: str, value: str) -> str:
    """Word a value that Estampage wrote in the reader's language. A typed one stays as it is."""
    prop = property_of(column.removeprefix(ESTIMATED))
    classes = read_value(prop, value).classes if prop else ()
    return prop.class_names(classes) if prop and classes and value == prop.cell(classes) else value


def _with_properties(metadata: dict[str, str], values: Values) -> dict[str, str]:
    """Add a column for each property, and one more that also holds the likely estimates.

    The two stay apart because an estimate may rest on the hand itself.
    """
    columns = {}
    for prop in PROPERTIES:
        if not (value := values.get(prop.name)):
            continue
        if value.source != "machine":
            columns[prop.name] = value.text or prop.class_names(value.classes)
        if prop.is_estimated and value.classes:
            classes, share = prop.likeliest(value) if value.source == "machine" else (value.classes, 1.0)
            columns[ESTIMATED + prop.name] = prop.cell(classes) if share >= LIKELY else ""
    return metadata | columns


def whole_bones(collection: Collection) -> dict[str, str]:
    """Map the id of each fragment with accepted duplicates or joins to the one that stands for them all."""
    verdicts = read_verdicts(collection) + read_verdicts(collection, kinds.DUPLICATE)
    return connected(
        [(one.a.fragment, one.b.fragment) for one in verdicts if one.status in ("accepted", "known")]
    )
