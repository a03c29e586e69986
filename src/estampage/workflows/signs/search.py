"""Where else a sign occurs in a collection, by its label or by its picture."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.parallel import in_blocks
from estampage.signs.catalogue import cut_out
from estampage.signs.framing import is_blank
from estampage.signs.labels import Lexicon
from estampage.workflows.scans.outlines import scan_picture
from estampage.workflows.signs.catalogue import collection_encoder
from estampage.workflows.signs.reading import (
    READ,
    VECTORS,
    ScanSign,
    scan_sign,
    scan_signs,
    stale_scans,
    unpack_signs,
)


@dataclass(frozen=True)
class Occurrence:
    """`score` is the likeness to the picture, or the belief in the label: 1 where a person gave it."""

    scan: Scan
    sign: ScanSign
    score: float


def sign_picture(collection: Collection, scan: Scan, sign: ScanSign) -> np.ndarray:
    return cut_out(scan_picture(collection, scan).grey, sign.polygon_px)


def all_signs(collection: Collection) -> Iterator[tuple[Scan, list[ScanSign]]]:
    """Each scan that has signs, found or drawn, with them."""
    for scan, stored in _shelf(collection, READ):
        if signs := unpack_signs(stored):
            yield scan, signs


def occurrences_of_label(collection: Collection, label: str, *, top: int | None = None) -> list[Occurrence]:
    """Signs with this label in any spelling: those that people confirmed first, then the surest drafts."""
    wanted = Lexicon([label.strip()])
    found = [
        Occurrence(scan, sign, 1.0 if sign.confirmed else float(np.exp(sign.candidates[0].score)))
        for scan, signs in all_signs(collection)
        for sign in signs
        if sign.label and wanted.find(sign.label)
    ]
    return sorted(found, key=lambda one: (not one.sign.confirmed, -one.score))[:top]


def occurrences_of_picture(collection: Collection, grey: np.ndarray, *, top: int = 50) -> list[Occurrence]:
    """The signs most like a picture of one, whatever they are labelled."""
    if is_blank(grey):
        raise EstampageError("The picture is blank: it shows no sign to look for.")
    query = collection_encoder(collection).embed([grey])[0]
    likenesses = (
        (likeness, scan, place)
        for scan, stored in _shelf(collection, VECTORS)
        for place, likeness in enumerate(np.frombuffer(stored, "<f2").reshape(-1, len(query)) @ query)
    )
    best = heapq.nlargest(top, likenesses, key=lambda one: one[0])
    return [
        Occurrence(scan, scan_signs(collection, scan)[place], float(score)) for score, scan, place in best
    ]


def occurrences_of_sign(
    collection: Collection, scan: Scan, sign_id: str, *, top: int = 50
) -> list[Occurrence]:
    """The other signs most like one of the collection's own."""
    picture = sign_picture(collection, scan, scan_sign(collection, scan, sign_id))
    found = occurrences_of_picture(collection, picture, top=top + 1)
    return [one for one in found if (one.scan.key, one.sign.id) != (scan.key, sign_id)][:top]


def _shelf(collection: Collection, shelf: str) -> Iterator[tuple[Scan, bytes]]:
    """Every scan's entry, once the stale ones are brought up to date."""
    for scan in stale_scans(collection):
        scan_signs(collection, scan)
    for scans in in_blocks(collection.scans(), 2000):
        stored = collection.cache.get_many(shelf, (scan.key for scan in scans))
        yield from ((scan, stored[scan.key]) for scan in scans if scan.key in stored)
