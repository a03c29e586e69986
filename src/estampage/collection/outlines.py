"""A scan's picture and outlines: found once and cached, or as a person corrected them."""

import io
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from estampage.collection import kinds
from estampage.collection.cache import Key, Shelf, short_hash
from estampage.collection.scans import Scan
from estampage.collection.store import Store
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline
from estampage.imaging.opening import Picture, open_picture
from estampage.imaging.outlines import Outlined, find_outlines
from estampage.messages import tr

# The pieces of a split page are mostly asked for one after another.
_shared_page = lru_cache(maxsize=2)(open_picture)


def scan_picture(collection: Store, scan: Scan) -> Picture:
    """The whole page that a scan is on."""
    return open_scan(collection.original_path(scan.original), scan)


def open_scan(path: Path, scan: Scan) -> Picture:
    """Like `scan_picture`, from the path of the original, for workers that do not open the collection."""
    if not path.is_file():
        raise EstampageError(
            tr(
                "The collection's copy of {scan} is missing. Add the file {file} again.",
                scan=scan.label,
                file=scan.file,
            )
        )
    return (_shared_page if scan.region_px else open_picture)(path, scan.page, pdf_scale=scan.pdf_scale)


def outline_key(scan: Scan) -> Key:
    """Names all that a found outline depends on."""
    return Key.of(scan.key, float(scan.dpi), scan.medium, float(scan.pdf_scale))


def outline_stamps(collection: Store, scans: Sequence[Scan]) -> dict[str, str]:
    """Under each scan's key, a text that changes whenever `scan_outlines` may, for other caches' keys."""
    corrected = collection.log.about((scan.key for scan in scans), [kinds.OUTLINE])
    by_hand = {one.subject: short_hash(one.value) for one in corrected}
    return {
        scan.key: f"{OUTLINES.version} {outline_key(scan).stamp} {by_hand.get(scan.key, '')}"
        for scan in scans
    }


def outline_scan(scan: Scan, picture: Picture) -> Outlined:
    """Find a scan's outlines. In a region of a split page, only the piece that it was cut around counts."""
    if scan.region_px is None:
        return find_outlines(picture.grey, scan.dpi, colour=picture.colour, medium=scan.medium)
    x1, y1, x2, y2 = scan.region_px
    colour = None if picture.colour is None else picture.colour[y1:y2, x1:x2]
    found = find_outlines(
        picture.grey[y1:y2, x1:x2], scan.dpi, colour=colour, medium=scan.medium, from_page=True
    )
    return found.moved(np.array([x1, y1]) * scan.mm_per_px)


def remember_outlines(collection: Store, found: Sequence[tuple[Scan, Outlined]]) -> None:
    """Cache outlines that were found at each scan's present scale."""
    collection.cache.open(OUTLINES).put({outline_key(scan): outlined for scan, outlined in found})


def scan_outlines(collection: Store, scan: Scan) -> Outlined:
    """A scan's outlines, with a person's correction in place of the found ones."""
    outlined = collection.cache.open(OUTLINES).fetch(
        outline_key(scan), lambda: outline_scan(scan, scan_picture(collection, scan))
    )
    if corrected := collection.decision(kinds.OUTLINE, scan.key):
        outlines = tuple(Outline.around(np.array(ring) * scan.mm_per_px) for ring in corrected.value)
        return replace(outlined, outlines=outlines, doubt="")
    return outlined


def ready_outlines(collection: Store, scans: Sequence[Scan]) -> dict[str, Outlined]:
    """`scan_outlines` for many scans at once, by key: for those that are cached and were never corrected."""
    corrected = {one.subject for one in collection.log.about((scan.key for scan in scans), [kinds.OUTLINE])}
    keys = (outline_key(scan) for scan in scans if scan.key not in corrected)
    return collection.cache.open(OUTLINES).get_many(keys)


def scan_rim_mm(collection: Store, scan: Scan) -> list[np.ndarray]:
    """The lines that a person marked as natural rim."""
    marked = collection.decision(kinds.RIM, scan.key)
    return [np.array(line) * scan.mm_per_px for line in marked.value] if marked else []


def _pack(outlined: Outlined) -> bytes:
    facts = [outlined.medium, outlined.dark_ground, outlined.stroke_mm, outlined.doubt, outlined.hollowed]
    sizes = [len(outline.points_mm) for outline in outlined.outlines]
    points = b"".join(outline.points_mm.astype("<f4").tobytes() for outline in outlined.outlines)
    return json.dumps([facts, sizes]).encode() + b"\n" + points


def _unpack(packed: bytes) -> Outlined:
    stream = io.BytesIO(packed)
    facts, sizes = json.loads(stream.readline())
    rings = (np.frombuffer(stream.read(8 * size), "<f4").reshape(-1, 2).astype(float) for size in sizes)
    return Outlined(tuple(Outline(ring) for ring in rings), *facts)


OUTLINES = Shelf("outlines", version=4, pack=_pack, unpack=_unpack, per_scan=True)
