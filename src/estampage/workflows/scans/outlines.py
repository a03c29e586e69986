"""A scan's picture and outlines: found once and cached, or as a person corrected them."""

import io
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline
from estampage.imaging.opening import Picture, open_picture
from estampage.imaging.outlines import SMALLEST_PIECE_MM2, Outlined, find_outlines

SHELF = "outlines 3"

# The pieces of a split page are mostly asked for one after another.
_shared_page = lru_cache(maxsize=2)(open_picture)


def scan_picture(collection: Collection, scan: Scan) -> Picture:
    """The whole page that a scan is on."""
    return (_shared_page if scan.region_px else open_picture)(
        collection.original_path(scan.original), page=scan.page
    )


def outline_key(scan: Scan) -> str:
    """Names all that a found outline depends on."""
    return f"{scan.key} {scan.dpi:.6g} {scan.medium}"


def outline_scan(scan: Scan, picture: Picture) -> Outlined:
    """Find a scan's outlines. In a region of a split page, only the largest piece is the scan's."""
    if scan.region_px is None:
        return find_outlines(picture.grey, scan.dpi, colour=picture.colour, medium=scan.medium)
    x1, y1, x2, y2 = scan.region_px
    colour = None if picture.colour is None else picture.colour[y1:y2, x1:x2]
    found = find_outlines(picture.grey[y1:y2, x1:x2], scan.dpi, colour=colour, medium=scan.medium)
    corner_mm = np.array([x1, y1]) * scan.mm_per_px
    return replace(found, outlines=tuple(Outline(one.points_mm + corner_mm) for one in found.outlines[:1]))


def remember_outlines(collection: Collection, found: Sequence[tuple[Scan, Outlined]]) -> None:
    """Cache outlines that were found at each scan's present scale."""
    collection.cache.put(SHELF, {outline_key(scan): _pack(outlined) for scan, outlined in found})


def scan_outlines(collection: Collection, scan: Scan) -> Outlined:
    """A scan's outlines, with a person's correction in place of the found ones."""
    if (packed := collection.cache.get(SHELF, outline_key(scan))) is None:
        packed = _pack(outline_scan(scan, scan_picture(collection, scan)))
        collection.cache.put(SHELF, {outline_key(scan): packed})
    outlined = _unpack(packed)
    if corrected := collection.decision("outline", scan.key):
        outlines = tuple(Outline.around(np.array(ring) * scan.mm_per_px) for ring in corrected.value)
        return replace(outlined, outlines=outlines, doubt="")
    return outlined


def correct_outlines(
    collection: Collection,
    scan: Scan,
    rings_px: Sequence[Sequence[Sequence[float]]] | None,
    *,
    author: str = "",
) -> None:
    """Replace a scan's outlines by rings of (x, y) pixels of the original. None restores the found ones."""
    if rings_px is not None:
        _check_on_page(collection, scan, rings_px, fewest=3)
        areas_mm2 = [Outline.around(np.array(ring) * scan.mm_per_px).area_mm2 for ring in rings_px]
        if min(areas_mm2, default=0) < SMALLEST_PIECE_MM2:
            raise EstampageError(f"An outline must enclose at least {SMALLEST_PIECE_MM2:g} mm².")
    with collection.action(f"Correct the outline of {scan.label}", author=author):
        collection.decide("outline", scan.key, rings_px)


def mark_rim(
    collection: Collection, scan: Scan, lines_px: Sequence[Sequence[Sequence[float]]], *, author: str = ""
) -> None:
    """Set all the stretches of a scan's edge that are natural rim, each a line of (x, y) pixels along it."""
    _check_on_page(collection, scan, lines_px, fewest=2)
    with collection.action(f"Mark the natural rim of {scan.label}", author=author):
        collection.decide("rim", scan.key, lines_px or None)


def scan_rim_mm(collection: Collection, scan: Scan) -> list[np.ndarray]:
    """The lines that a person marked as natural rim."""
    marked = collection.decision("rim", scan.key)
    return [np.array(line) * scan.mm_per_px for line in marked.value] if marked else []


def _check_on_page(
    collection: Collection, scan: Scan, lines_px: Sequence[Sequence[Sequence[float]]], *, fewest: int
) -> None:
    reach = max(scan_picture(collection, scan).grey.shape)
    for line in lines_px:
        if len(line) < fewest or any(len(point) != 2 for point in line):
            raise EstampageError(f"A line along the edge needs at least {fewest} points, each an x and a y.")
        if not all(-0.1 * reach <= value <= 1.1 * reach for point in line for value in point):
            raise EstampageError("A line along the edge must lie on the picture.")


def _pack(outlined: Outlined) -> bytes:
    facts = [outlined.medium, outlined.dark_ground, outlined.stroke_mm, outlined.doubt]
    sizes = [len(outline.points_mm) for outline in outlined.outlines]
    points = b"".join(outline.points_mm.astype("<f4").tobytes() for outline in outlined.outlines)
    return json.dumps([facts, sizes]).encode() + b"\n" + points


def _unpack(packed: bytes) -> Outlined:
    stream = io.BytesIO(packed)
    facts, sizes = json.loads(stream.readline())
    rings = (np.frombuffer(stream.read(8 * size), "<f4").reshape(-1, 2).astype(float) for size in sizes)
    return Outlined(tuple(Outline(ring) for ring in rings), *facts)
