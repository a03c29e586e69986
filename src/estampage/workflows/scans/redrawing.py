"""Correcting an outline by one stroke of the pen. The natural rim stays on the edge as it moves."""

from collections.abc import Sequence

import cv2
import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import scan_outlines, scan_rim_mm
from estampage.errors import EstampageError
from estampage.imaging.geometry import resample, signed_area
from estampage.joins.groups import distances_mm
from estampage.messages import Message, tr
from estampage.workflows.scans.outlines import correct_outlines, mark_rim

Line = Sequence[Sequence[float]]

REACH_MM = 5.0
"""A stroke that starts and ends so near to an outline means that outline."""
LOOP_GAP = 0.15
"""The widest gap in a stroke that goes all round, as a share of its length."""
STEP_MM = 0.25


def redraw_outline(collection: Collection, scan: Scan, stroke_px: Line, *, author: str = "") -> None:
    """Redraw the stretch of outline between a stroke's ends, or take a stroke all round as an outline.

    Raises `EstampageError` if the stroke is neither.
    """
    with collection.gate():
        stroke = np.array(stroke_px, float).reshape(-1, 2) * scan.mm_per_px
        rings = _redrawn(_rings_mm(collection, scan), stroke)
        set_outlines(collection, scan, [(ring / scan.mm_per_px).tolist() for ring in rings], author=author)


def set_outlines(
    collection: Collection, scan: Scan, rings_px: Sequence[Line] | None, *, author: str = ""
) -> None:
    """Like `correct_outlines`, and in the same step move the rim on to the new edge.

    Rim goes with its piece if that is no longer outlined.
    """
    with collection.step(Message("Correct the outline of {scan}", {"scan": scan.label}), author=author):
        before, rim = _rings_mm(collection, scan), scan_rim_mm(collection, scan)
        correct_outlines(collection, scan, rings_px)
        after, moved = _rings_mm(collection, scan), []
        for line in rim:
            was_on = _nearest(before, line)
            if heirs := [ring for ring in after if was_on is None or _meet(ring, was_on)]:
                moved.append(_along(heirs, line))
        if rim:
            mark_rim(collection, scan, [(line / scan.mm_per_px).tolist() for line in moved if len(line) > 1])


def set_rim(collection: Collection, scan: Scan, lines_px: Sequence[Line] | None, *, author: str = "") -> None:
    """Like `mark_rim`, with each line laid on the outline as it is now.

    No lines at all say that the scan has no natural rim. None leaves that to the search's own guess again.
    """
    if lines_px is not None and not lines_px:
        with collection.step(Message("{scan} has no natural rim", {"scan": scan.label}), author=author):
            collection.decide(kinds.RIM, scan.key, [])
        return
    with collection.gate():
        rings = _rings_mm(collection, scan)
        lines = [np.array(line, float).reshape(-1, 2) * scan.mm_per_px for line in lines_px or ()]
        laid = [_along(rings, line) if rings and len(line) > 1 else line for line in lines]
        mark_rim(collection, scan, [(line / scan.mm_per_px).tolist() for line in laid], author=author)


def _rings_mm(collection: Collection, scan: Scan) -> list[np.ndarray]:
    return [one.points_mm for one in scan_outlines(collection, scan).outlines]


def _redrawn(rings: list[np.ndarray], stroke: np.ndarray) -> list[np.ndarray]:
    if len(stroke) > 1:
        ends, length_mm = stroke[[0, -1]], np.hypot(*np.diff(stroke, axis=0).T).sum()
        gap_mm, ring = float(np.hypot(*(ends[1] - ends[0]))), _nearest(rings, ends)
        is_loop = len(stroke) > 2 and gap_mm < LOOP_GAP * length_mm
        if ring is not None and not (is_loop and _area(stroke) > _area(ring) / 2):
            even = resample(ring, STEP_MM)
            # The ends of a long stroke may be further off.
            if distances_mm(ends, even).max() < max(REACH_MM, gap_mm / 2):
                redrawn = max((np.vstack([stroke, arc]) for arc in _arcs(even, *ends[::-1])), key=_area)
                return [redrawn if one is ring else one for one in rings]
        if is_loop:
            return sorted(
                [stroke, *(one for one in rings if not _meet(one, stroke))], key=_area, reverse=True
            )
    raise EstampageError(tr("Start and end on the outline, or draw all the way round a piece."))


def _area(ring: np.ndarray) -> float:
    return abs(signed_area(ring))


def _off_mm(line: np.ndarray, other: np.ndarray) -> float:
    """How far a line's points lie from another's, on average."""
    return float(distances_mm(line[:: len(line) // 100 + 1], other).mean())


def _nearest(rings: list[np.ndarray], line: np.ndarray) -> np.ndarray | None:
    return min(rings, key=lambda ring: _off_mm(line, resample(ring, 1.0)), default=None)


def _arcs(ring: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two ways round a ring from its point nearest `start` to that nearest `end`."""
    first, last = (int(np.hypot(*(ring - point).T).argmin()) for point in (start, end))
    round_, cut = np.vstack([ring[first:], ring[: first + 1]]), (last - first) % len(ring)
    return round_[: cut + 1], round_[cut:][::-1]


def _along(rings: list[np.ndarray], line: np.ndarray) -> np.ndarray:
    """The stretch of edge that runs between a line's ends, the way that the line does."""
    ring = _nearest(rings, line)
    assert ring is not None
    arcs = _arcs(resample(ring, 2 * STEP_MM), line[0], line[-1])
    return min(arcs, key=lambda arc: _off_mm(arc, line) + _off_mm(line, arc))


def _meet(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether either ring has a point in the other."""
    return any(
        cv2.pointPolygonTest(outer.astype(np.float32), point, False) >= 0
        for outer, inner in ((a, b), (b, a))
        for point in inner[:: len(inner) // 100 + 1].tolist()
    )
