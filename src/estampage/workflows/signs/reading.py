"""The signs on a collection's scans: the machine's draft, with what people corrected laid over it.

Boxes that the detector found are cache. Each sign that a person touched is a decision, and hides any found
box in its place, so that reading again, with any model or catalogue, changes nothing that a person did.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache
from itertools import starmap
from typing import Any

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.errors import EstampageError
from estampage.models import fingerprint
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.signs import detection
from estampage.signs.catalogue import Polygon, Sign, box_polygon, cut_out
from estampage.signs.identification import Candidate, Reading
from estampage.signs.order import reading_order
from estampage.workflows.scans.outlines import scan_picture
from estampage.workflows.signs.catalogue import collection_encoder, collection_identifier, reading_settings

FOUND, READ, VECTORS, STATES = "signs found", "signs read", "sign vectors", "sign states"
ALTERNATIVES = 10
SAME_PLACE = 0.6  # of the smaller box


@dataclass(frozen=True)
class ScanSign:
    """One sign on a scan, in the original's pixels."""

    id: str
    polygon_px: Polygon
    corrected: bool = False
    """A person drew, moved, ordered or labelled it."""
    confirmed: str = ""
    """The label that a person gave, which need not be in the catalogue."""
    line: int = 0
    """Its column or block, from 0."""
    candidates: tuple[Candidate, ...] = ()
    unfamiliar: bool = False

    @property
    def box_px(self) -> tuple[float, float, float, float]:
        xs, ys = zip(*self.polygon_px, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def label(self) -> str:
        """The person's label, else the machine's; empty if the sign is unlike anything in the catalogue."""
        return self.confirmed or ("" if self.unfamiliar or not self.candidates else self.candidates[0].label)

    @property
    def written(self) -> str:
        """In a transcription the machine's reading ends in `?`, and `□` is a sign that it cannot place."""
        return self.confirmed or (f"{self.label}?" if self.label else "□")


def scan_signs(collection: Collection, scan: Scan) -> list[ScanSign]:
    """A scan's signs in reading order. Until it is read, only those that a person drew."""
    signs = placed_signs(collection, scan)
    state = _state(collection, signs, corrected=bool(collection.decisions(kinds.SIGN, about=scan.key)))
    if collection.cache.get(STATES, scan.key) == state and (stored := collection.cache.get(READ, scan.key)):
        return unpack_signs(stored)
    vectors = b""
    if signs:
        page = scan_picture(collection, scan).grey
        crops = [Sign(cut_out(page, s.polygon_px), s.confirmed, text=f"line {s.line}") for s in signs]
        identifier = collection_identifier(collection)
        readings = identifier.identify(crops, top=ALTERNATIVES) if identifier else [Reading()] * len(signs)
        signs = [
            replace(s, candidates=r.candidates, unfamiliar=r.unfamiliar)
            for s, r in zip(signs, readings, strict=True)
        ]
        vectors = collection_encoder(collection).embed([crop.image for crop in crops]).astype("<f2").tobytes()
    with collection.cache.database.transaction():
        packed = json.dumps(list(map(astuple, signs))).encode()
        for shelf, value in ((STATES, state), (READ, packed), (VECTORS, vectors)):
            collection.cache.put(shelf, {scan.key: value})
    return signs


def scan_sign(collection: Collection, scan: Scan, sign_id: str) -> ScanSign:
    for sign in scan_signs(collection, scan):
        if sign.id == sign_id:
            return sign
    raise EstampageError(f"There is no sign {sign_id} on {scan.label}.")


def read_scan(collection: Collection, scan: Scan) -> list[ScanSign]:
    """Detect a scan's signs, unless that is done, and identify them if the collection has a catalogue."""
    stored = collection.cache.get(FOUND, scan.key)
    if stored is None or json.loads(stored)[0] != _fingerprint(detection.MODEL):
        page = scan_picture(collection, scan).grey
        x1, y1, x2, y2 = scan.region_px or (0, 0, *page.shape[::-1])
        boxes = detection.detect_signs(page[y1:y2, x1:x2]).boxes_px.round() + np.array([x1, y1, x1, y1])
        found = [_fingerprint(detection.MODEL), boxes.astype(int).tolist()]
        collection.cache.put(FOUND, {scan.key: json.dumps(found).encode()})
    return scan_signs(collection, scan)


def read_scans(
    collection: Collection, scans: Sequence[Scan], progress: Progress = silent
) -> Iterator[tuple[Scan, list[ScanSign] | EstampageError]]:
    """Read many scans on all cores. One that cannot be opened comes with its error, and stops no other."""

    def attempt(scan: Scan) -> list[ScanSign] | EstampageError:
        try:
            return read_scan(collection, scan)
        except EstampageError as error:
            return error

    collection_identifier(collection)  # once, before the threads each want it
    for done, result in enumerate(zip(scans, map_blocks(attempt, scans), strict=True), 1):
        progress("Reading", done, len(scans))
        yield result


def transcription(signs: Sequence[ScanSign]) -> str:
    """A line for each column or block."""
    lines: dict[int, list[str]] = {}
    for sign in signs:
        lines.setdefault(sign.line, []).append(sign.written)
    return "\n".join(" ".join(line) for line in lines.values())


def placed_signs(collection: Collection, scan: Scan) -> list[ScanSign]:
    """Where a scan's signs are and in what order, with no readings but people's."""
    decided = {one.item: one.value for one in collection.decisions(kinds.SIGN, about=scan.key)}
    signs = {
        id_: ScanSign(id_, _polygon(value["polygon_px"]), True, value["label"])
        for id_, value in decided.items()
        if not value["deleted"]
    }
    # A deleted or moved sign still claims the place where the detector found it.
    claimed = [sign.box_px for sign in signs.values()] + [
        v["found_px"] for v in decided.values() if v["found_px"]
    ]
    stored = collection.cache.get(FOUND, scan.key)
    for box in json.loads(stored)[1] if stored else []:
        id_ = _digest([scan.key, box])[:8]
        hidden = detection.overlaps(np.array(box), np.reshape(claimed, (-1, 4)))[1] > SAME_PLACE
        if id_ not in decided and not hidden.any():
            signs[id_] = ScanSign(id_, box_polygon(*box))
    ordered = collection.decision(kinds.SIGN_ORDER, scan.key)
    lines = [[signs.pop(id_) for id_ in line if id_ in signs] for line in (ordered.value if ordered else [])]
    rest = sorted(signs.values(), key=lambda sign: sign.id)
    columns = reading_order(np.array([sign.box_px for sign in rest]), reading_settings(collection).order)
    lines += [[rest[index] for index in column] for column in columns]
    return [replace(sign, line=number) for number, line in enumerate(filter(None, lines)) for sign in line]


def stale_scans(collection: Collection) -> list[Scan]:
    """Scans whose cached signs may be out of date: corrected, now or once, or read with other settings."""
    current = _state(collection, [])
    states = collection.cache.get_many(STATES, collection.cache.keys(STATES))
    keys = {key for key, state in states.items() if state.split()[:2] != current.split()[:2]}
    keys |= {one.key for one in collection.decisions(kinds.SIGN)}
    return list(collection.scans_by_key(keys).values())


def unpack_signs(stored: bytes) -> list[ScanSign]:
    return [
        ScanSign(id_, _polygon(points), corrected, label, line, tuple(starmap(Candidate, ranked)), unfamiliar)
        for id_, points, corrected, label, line, ranked, unfamiliar in json.loads(stored)
    ]


def _state(collection: Collection, signs: list[ScanSign], *, corrected: bool = False) -> bytes:
    """Names all that a scan's readings depend on."""
    reader = _digest([reading_settings(collection), _fingerprint(collection_encoder(collection).model)])
    return f"{reader} {corrected} {_digest(signs)}".encode()


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _polygon(points: Any) -> Polygon:
    return tuple((x, y) for x, y in points)


_fingerprint = cache(fingerprint)
