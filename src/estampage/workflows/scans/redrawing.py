"""Correcting an outline by one stroke of the pen. The natural rim stays on the edge as it moves."""

from collections.abc import Sequence

import cv2
import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import scan_outlines, scan_picture, scan_rim_mm
from estampage.errors import EstampageError
from estampage.imaging.geometry import resample, signed_area
from estampage.imaging.ground import measure_ink
from estampage.imaging.masks import polygon_mask
from estampage.imaging.outlines import lies_within
from estampage.joins.groups import distances_mm
from estampage.messages import Message, tr
from estampage.workflows.scans.outlines import correct_outlines, mark_rim

Line = Sequence[Sequence[float]]

REACH_MM = 5.0
"""A stroke that starts and ends so near to an outline means that outline."""
LOOP_GAP = 0.15
"""The widest gap in a stroke that goes all round, as a share of its length."""
HOLE_INK = 0.5
"""The most ink in a drawn hole, as a share of that on the bone around it."""
STEP_MM = 0.25


def redraw_outline(collection: Collection, scan: Scan, stroke_px: Line, *, author: str = "") -> None:
    """Redraw the stretch of outline between a stroke's ends, or take a stroke all round as an outline.

    A stroke round bare paper within a piece is a hole. Raises `EstampageError` if it is none of these.
    """
    with collection.gate():
        stroke = np.array(stroke_px, float).reshape(-1, 2) * scan.mm_per_px
        outlines = scan_outlines(collection, scan).outlines
        edges, holes = (
            [one.points_mm for one in outlines],
            [hole for one in outlines for hole in one.holes_mm],
        )
        if _is_loop(stroke) and any(_is_hole_in(edge, stroke, collection, scan) for edge in edges):
            rings = [*edges, stroke, *(hole for hole in holes if not _meet(hole, stroke))]
        else:
            rings = _redrawn(edges, holes, stroke)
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


def _is_loop(stroke: np.ndarray) -> bool:
    """Tell whether a stroke comes back to about where it started."""
    length_mm = np.hypot(*np.diff(stroke, axis=0).T).sum()
    return len(stroke) > 2 and bool(np.hypot(*(stroke[-1] - stroke[0])) < LOOP_GAP * length_mm)


def _is_hole_in(edge_mm: np.ndarray, loop_mm: np.ndarray, collection: Collection, scan: Scan) -> bool:
    """Tell whether a loop lies within an outline, around far less ink than the rest of it has."""
    if not lies_within(loop_mm, edge_mm):
        return False
    amount = measure_ink(scan_picture(collection, scan).grey).amount
    edge_px, loop_px = edge_mm / scan.mm_per_px, loop_mm / scan.mm_per_px
    inside, around = (polygon_mask(amount.shape, *rings) for rings in ([loop_px], [edge_px, loop_px]))
    return cv2.mean(amount, inside)[0] < HOLE_INK * cv2.mean(amount, around)[0]


def _redrawn(edges: list[np.ndarray], holes: list[np.ndarray], stroke: np.ndarray) -> list[np.ndarray]:
    """Apply a stroke to the nearest edge or hole, or as a new edge. Return the edges, and then the holes."""
    if len(stroke) > 1:
        ends, is_loop = stroke[[0, -1]], _is_loop(stroke)
        gap_mm, ring = float(np.hypot(*(ends[1] - ends[0]))), _nearest([*edges, *holes], ends)
        if ring is not None and not (is_loop and _area(stroke) > _area(ring) / 2):
            even = resample(ring, STEP_MM)
            # The ends of a long stroke may be further off.
            if distances_mm(ends, even).max() < max(REACH_MM, gap_mm / 2):
                redrawn = max((np.vstack([stroke, arc]) for arc in _arcs(even, *ends[::-1])), key=_area)
                edges, holes = ([redrawn if one is ring else one for one in own] for own in (edges, holes))
                return _with_their_holes(edges, holes)
        if is_loop:
            edges = sorted(
                [stroke, *(one for one in edges if not _meet(one, stroke))], key=_area, reverse=True
            )
            return _with_their_holes(edges, holes)
    raise EstampageError(tr("Start and end on the outline, or draw all the way round a piece."))


def _with_their_holes(edges: list[np.ndarray], holes: list[np.ndarray]) -> list[np.ndarray]:
    """List some edges, and those of the holes that still lie within one of them."""
    return [*edges, *(hole for hole in holes if any(lies_within(hole, edge) for edge in edges))]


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
