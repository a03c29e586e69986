"""A scan's pictures, at the sizes that a screen needs."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from estampage.cache import Job, Stage
from estampage.collection import Collection, Scan
from estampage.collection.outlines import OUTLINES, PICTURE, scan_outlines, scan_picture
from estampage.errors import EstampageError
from estampage.exchange.faces import cut_layer
from estampage.imaging.geometry import MM_PER_INCH, Outline, Pose
from estampage.imaging.opening import Picture
from estampage.messages import tr

THUMBNAIL_PX, PIECE_PX, PAGE_PX = 320, 2400, 4800
MARGIN_MM = 1.0

Box = tuple[float, float, float, float]


def picture_version(collection: Collection, scan: Scan) -> str:
    """Return a stamp that changes with a scan's outlines, and so with its thumbnail and pieces."""
    return OUTLINES.stamps(collection, [scan])[scan.key]


def scan_part(collection: Collection, scan: Scan, part: int) -> Outline:
    """One of a scan's outlines, by its number."""
    outlines = scan_outlines(collection, scan).outlines
    if not 0 <= part < len(outlines):
        raise EstampageError(tr("{scan} has no outline {number}.", scan=scan.label, number=part + 1))
    return outlines[part]


def page_box_px(collection: Collection, scan: Scan) -> Box:
    """The part of the original that `page_picture` shows."""
    if scan.region_px:
        return scan.region_px
    height, width = scan_picture(collection, scan).grey.shape
    return 0, 0, width, height


def page_picture(collection: Collection, scan: Scan) -> bytes:
    """The scan as it was added, in JPEG."""
    return encoded(_page(scan, scan_picture(collection, scan), PAGE_PX), "JPEG")


def piece_box_mm(scan: Scan, outline: Outline) -> Box:
    """The part of the scan that `piece_picture` covers."""
    dpi, box_px = _framing(scan, outline.points_mm, PIECE_PX)
    x1, y1, x2, y2 = ((box_px - 0.5) * MM_PER_INCH / dpi).round(3).tolist()  # Points are pixels' centres.
    return x1, y1, x2, y2


def piece_picture(collection: Collection, scan: Scan, outline: Outline) -> bytes:
    """One piece, cut out along its outline, in WebP."""
    return encoded(_cut(scan, scan_picture(collection, scan), [outline], PIECE_PX), "WEBP")


def thumbnail(collection: Collection, scan: Scan) -> bytes:
    """All the pieces of a scan, small and on white, in JPEG. It is cached."""
    return THUMBNAILS.value(collection, scan)


def thumbnail_sizes_mm(collection: Collection, scans: Sequence[Scan]) -> dict[str, tuple[float, float]]:
    """Give the width and height of each scan's `thumbnail`, by key, if it shows outlines of a true size."""
    sizes = {}
    for scan, outlined in OUTLINES.values(collection, [scan for scan in scans if not scan.unscaled]):
        if not isinstance(outlined, EstampageError) and outlined.outlines and not outlined.doubt:
            width, height = (
                np.ptp(np.vstack([one.points_mm for one in outlined.outlines]), axis=0) + 2 * MARGIN_MM
            )
            sizes[scan.key] = round(float(width), 1), round(float(height), 1)
    return sizes


def encoded(image: Image.Image, form: str) -> bytes:
    file = io.BytesIO()
    image.save(file, form, quality=88, method=0)  # WebP's quickest method
    return file.getvalue()


def _pixels(scan: Scan, picture: Picture) -> np.ndarray:
    """Choose the colour of a photograph, and the grey of anything else."""
    return picture.colour if scan.medium == "photograph" and picture.colour is not None else picture.grey


def _draw_thumbnail(scan: Scan, job: Job) -> bytes:
    """Draw a scan's pieces on white, or the whole scan where a doubtful outline might hide bone."""
    outlined, picture = job.get(OUTLINES), job.get(PICTURE)
    if outlined.doubt or not outlined.outlines:
        return encoded(_page(scan, picture, THUMBNAIL_PX), "JPEG")
    pieces = _cut(scan, picture, list(outlined.outlines), THUMBNAIL_PX)
    small = Image.new("RGB", pieces.size, "white")
    small.paste(pieces, mask=pieces)
    return encoded(small, "JPEG")


THUMBNAILS = Stage("thumbnails", 2, _draw_thumbnail, needs=(PICTURE, OUTLINES), pack=bytes, unpack=bytes)


def _page(scan: Scan, picture: Picture, longest_px: int) -> Image.Image:
    page = Image.fromarray(_pixels(scan, picture)).crop(scan.region_px)
    page.thumbnail((longest_px, longest_px))
    return page


def _framing(scan: Scan, points_mm: np.ndarray, longest_px: int) -> tuple[float, np.ndarray]:
    """The resolution at which to draw some points, and their box in its pixels."""
    start, end = points_mm.min(axis=0) - MARGIN_MM, points_mm.max(axis=0) + MARGIN_MM
    dpi = min(scan.dpi, longest_px / (end - start).max() * MM_PER_INCH)
    return dpi, np.round(np.concatenate([start, end]) * dpi / MM_PER_INCH).astype(int)


def _cut(scan: Scan, picture: Picture, outlines: list[Outline], longest_px: int) -> Image.Image:
    dpi, box_px = _framing(scan, np.vstack([one.points_mm for one in outlines]), longest_px)
    pixels, canvas = _pixels(scan, picture), Image.new("RGBA", (box_px[2:] - box_px[:2]).clip(1).tolist())
    for outline in outlines:
        layer = cut_layer("", pixels, scan.mm_per_px, outline, Pose(), dpi)
        assert layer.rgba is not None
        canvas.alpha_composite(Image.fromarray(layer.rgba), tuple((layer.corner_px - box_px[:2]).tolist()))
    return canvas
