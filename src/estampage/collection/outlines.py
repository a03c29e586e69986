"""A scan's picture and outlines: found once and cached, or as a person corrected them."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from estampage.cache import Job, Results, Stage
from estampage.collection import kinds
from estampage.collection.originals import original_path
from estampage.collection.scans import Scan
from estampage.collection.store import Store
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline
from estampage.imaging.opening import Picture, open_picture
from estampage.imaging.outlines import Outlined, find_outlines, nested_outlines
from estampage.imaging.rulers import Ruler, find_ruler
from estampage.messages import tr, tr_later

# The pieces of a split page are mostly asked for one after another.
_shared_page = lru_cache(maxsize=2)(open_picture)


def scan_picture(collection: Store, scan: Scan) -> Picture:
    """Decode the whole page that a scan is on."""
    return _open_scan(collection.original_path(scan.original), scan)


def _open_scan(path: Path, scan: Scan) -> Picture:
    """Decode a scan's page from its original. Raises `EstampageError` if that is missing or damaged."""
    if not path.is_file():
        raise EstampageError(
            tr(
                "The collection's copy of {scan} is missing. Add the file {file} again.",
                scan=scan.label,
                file=scan.file,
            )
        )
    return (_shared_page if scan.region_px else open_picture)(path, scan.page, pdf_scale=scan.pdf_scale)


def outline_scan(scan: Scan, picture: Picture) -> Outlined:
    """Find a scan's outlines. In a region of a split page, only the piece that it was cut around counts."""
    x1, y1, x2, y2 = scan.region_px or (0, 0, *picture.grey.shape[::-1])
    colour = None if picture.colour is None else picture.colour[y1:y2, x1:x2]
    found = find_outlines(
        picture.grey[y1:y2, x1:x2],
        scan.dpi,
        colour=colour,
        medium=scan.medium,
        from_page=bool(scan.region_px),
    ).moved(np.array([x1, y1]) * scan.mm_per_px)
    if not found.outlines or found.medium == "photograph":
        return found
    return replace(found, pixel_mm=picture.pdf_stretch * scan.mm_per_px)


def ruler_in(scan: Scan, picture: Picture, outlined: Outlined) -> Ruler | None:
    """Find the ruler beside a photographed bone. A piece that was cut from a page has none."""
    if scan.region_px or scan.medium != "photograph" or not outlined.outlines:
        return None
    bones_px = [one.points_mm / scan.mm_per_px for one in outlined.outlines]
    return find_ruler(picture.grey, picture.colour, bones_px)


def scan_outlines(collection: Store, scan: Scan) -> Outlined:
    """Return a scan's outlines, with a person's correction in place of the found ones."""
    return OUTLINES.value(collection, scan)


def remember_outlines(collection: Store, found: Sequence[tuple[Scan, Outlined]]) -> None:
    """Cache outlines that were found at each scan's present scale, while it was being added."""
    scans = [scan for scan, _ in found]
    results, corrected = Results(collection, scans, OUTLINES), drawn_px(collection, scans, kinds.OUTLINE)
    results.entries(OUTLINES).put(
        {results.key(OUTLINES, scan): one for scan, one in found if scan.key not in corrected}
    )


def drawn_px(collection: Store, scans: Sequence[Scan], kind: kinds.Kind[Any]) -> dict[str, Any]:
    """Return the outlines or rims that people drew on some scans, by key."""
    return {one.subject: one.value for one in collection.log.about((scan.key for scan in scans), [kind])}


def scan_rim_mm(collection: Store, scan: Scan) -> list[np.ndarray]:
    """Return the lines that a person marked as natural rim."""
    marked = collection.decision(kinds.RIM, scan.key)
    return [np.array(line) * scan.mm_per_px for line in marked.value] if marked else []


def _decode(scan: Scan, job: Job) -> Picture:
    """Decode a scan's page for the stages that need it."""
    return _open_scan(original_path(job.folder, scan.original), scan)


def _outline_inputs(collection: Store, scans: Sequence[Scan]) -> Iterator[dict[str, Any]]:
    """Yield each scan's scale and medium, and the rings that a person drew on it."""
    corrected = drawn_px(collection, scans, kinds.OUTLINE)
    for scan in scans:
        yield {"dpi": float(scan.dpi), "medium": scan.medium, "rings_px": corrected.get(scan.key)}


def _outline(scan: Scan, job: Job) -> Outlined:
    """Find a scan's outlines, and put a person's rings in their place. A ring within another is a hole."""
    found = outline_scan(scan, job.get(PICTURE))
    if not (rings_px := job.inputs["rings_px"]):
        return found
    outlines = nested_outlines([np.array(ring) * scan.mm_per_px for ring in rings_px])
    return replace(found, outlines=outlines, doubt="")


def _pack(outlined: Outlined) -> bytes:
    facts = [getattr(outlined, field.name) for field in fields(Outlined)[1:]]
    sizes = [[len(ring) for ring in outline.rings_mm] for outline in outlined.outlines]
    points = b"".join(ring.astype("<f4").tobytes() for one in outlined.outlines for ring in one.rings_mm)
    return json.dumps([facts, sizes]).encode() + b"\n" + points


def _unpack(packed: bytes) -> Outlined:
    stream = io.BytesIO(packed)
    facts, sizes = json.loads(stream.readline())
    rings = (
        [np.frombuffer(stream.read(8 * size), "<f4").reshape(-1, 2).astype(float) for size in own]
        for own in sizes
    )
    eroded = facts[0] == "photograph"
    return Outlined(tuple(Outline(edge, tuple(holes), eroded) for edge, *holes in rings), *facts)


PICTURE = Stage(
    "picture", 1, _decode, inputs=lambda _, scans: (float(scan.pdf_scale) for scan in scans), stored=False
)
OUTLINES = Stage(
    "outlines",
    11,
    _outline,
    title=tr_later("Outlining"),
    needs=(PICTURE,),
    inputs=_outline_inputs,
    pack=_pack,
    unpack=_unpack,
)
