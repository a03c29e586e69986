"""Where else a sign occurs in a collection, by its label or by its picture."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import legible
from estampage.signs.catalogue import cut_out
from estampage.signs.encoder import Encoder
from estampage.signs.framing import is_blank
from estampage.signs.labels import Lexicon
from estampage.spelling import Variants
from estampage.workflows.signs.reading import all_readings, scan_sign
from estampage.workflows.signs.results import ScanSign
from estampage.workflows.signs.variants import variant_groups


@dataclass(frozen=True)
class Occurrence:
    """`score` is the likeness to the picture, or the belief in the label: 1 where a person gave it."""

    scan: Scan
    sign: ScanSign
    score: float


def sign_picture(collection: Collection, scan: Scan, sign: ScanSign) -> np.ndarray:
    return cut_out(scan_picture(collection, scan).grey, sign.polygon_px)


def all_signs(collection: Collection) -> Iterator[tuple[Scan, list[ScanSign]]]:
    """Each scan that has signs, found or drawn, with them. Raises `EstampageError` if one cannot be read."""
    for scan, signs in all_readings(collection).signs():
        if isinstance(signs, EstampageError):
            raise signs
        if signs:
            yield scan, signs


def occurrences_of_label(collection: Collection, label: str, *, top: int | None = None) -> list[Occurrence]:
    """Every sign with this label in any spelling: people's first, then the typed, then the surest drafts."""
    label = _undoubted(legible(label))
    wanted, variants = Lexicon([label]), Variants(variant_groups(collection))
    found = [
        Occurrence(scan, sign, sign.belief)
        for scan, signs in all_signs(collection)
        for sign in signs
        if (own := _undoubted(sign.label))
        and (wanted.find(own) or variants.of_label(own) == variants.of_label(label))
    ]
    return sorted(found, key=lambda one: (not one.sign.confirmed, not one.sign.typed, -one.score))[:top]


def _undoubted(label: str) -> str:
    """Drop the `?` that a draft writes after a reading, or a person after a doubtful one."""
    return label.strip().rstrip("?？") or label.strip()


def occurrences_of_picture(collection: Collection, grey: np.ndarray, *, top: int = 50) -> list[Occurrence]:
    """The signs most like a picture of one, whatever they are labelled. The shipped encoder compares them."""
    if is_blank(grey):
        raise EstampageError(tr("The picture is blank: it shows no sign to look for."))
    query, readings = Encoder().embed([grey])[0], all_readings(collection)
    likenesses = (
        (likeness, scan, place)
        for scan, vectors in readings.vectors()
        for place, likeness in enumerate((vectors.reshape(-1, len(query)) @ query).tolist())
    )
    best = heapq.nlargest(top, likenesses, key=lambda one: one[0])
    return [Occurrence(scan, readings.of(scan)[place], score) for score, scan, place in best]


def occurrences_of_sign(
    collection: Collection, scan: Scan, sign_id: str, *, top: int = 50
) -> list[Occurrence]:
    """The other signs most like one of the collection's own."""
    picture = sign_picture(collection, scan, scan_sign(collection, scan, sign_id))
    found = occurrences_of_picture(collection, picture, top=top + 1)
    return [one for one in found if (one.scan.key, one.sign.id) != (scan.key, sign_id)][:top]
