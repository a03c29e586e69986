"""A person's corrections to a scan's outline and natural rim."""

from collections.abc import Sequence

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline
from estampage.imaging.outlines import SMALLEST_PIECE_MM2
from estampage.messages import Message, tr


def correct_outlines(
    collection: Collection,
    scan: Scan,
    rings_px: Sequence[Sequence[Sequence[float]]] | None,
    *,
    author: str = "",
) -> None:
    """Replace a scan's outlines by rings of (x, y) pixels of the original. None restores the found ones.

    A ring within another is a hole in it.
    """
    if rings_px is not None:
        _check_on_page(collection, scan, rings_px, fewest=3)
        areas_mm2 = [Outline.around(np.array(ring) * scan.mm_per_px).area_mm2 for ring in rings_px]
        if min(areas_mm2, default=0) < SMALLEST_PIECE_MM2:
            raise EstampageError(
                tr("An outline must enclose at least {area:g} mm².", area=SMALLEST_PIECE_MM2)
            )
    with collection.step(Message("Correct the outline of {scan}", {"scan": scan.label}), author=author):
        collection.decide(kinds.OUTLINE, scan.key, _as_points(rings_px) if rings_px else None)


def mark_rim(
    collection: Collection, scan: Scan, lines_px: Sequence[Sequence[Sequence[float]]], *, author: str = ""
) -> None:
    """Set all the stretches of a scan's edge that are natural rim, each a line of (x, y) pixels along it."""
    _check_on_page(collection, scan, lines_px, fewest=2)
    with collection.step(Message("Mark the natural rim of {scan}", {"scan": scan.label}), author=author):
        collection.decide(kinds.RIM, scan.key, _as_points(lines_px) or None)


def _check_on_page(
    collection: Collection, scan: Scan, lines_px: Sequence[Sequence[Sequence[float]]], *, fewest: int
) -> None:
    reach = max(scan_picture(collection, scan).grey.shape)
    for line in lines_px:
        if len(line) < fewest or any(len(point) != 2 for point in line):
            raise EstampageError(
                tr("A line along the edge needs at least {fewest} points, each an x and a y.", fewest=fewest)
            )
        if not all(-0.1 * reach <= value <= 1.1 * reach for point in line for value in point):
            raise EstampageError(tr("A line along the edge must lie on the picture."))


def _as_points(lines_px: Sequence[Sequence[Sequence[float]]]) -> list[list[tuple[float, float]]]:
    return [[(float(x), float(y)) for x, y in line] for line in lines_px]
