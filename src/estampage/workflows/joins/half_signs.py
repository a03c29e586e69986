"""Finding the pieces whose edge may have the other half of a sign."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.joins.groups import distances_mm
from estampage.joins.seams.completing import CompletedSign, carved_edge_mm, completed_signs, meeting_marks_mm
from estampage.joins.seams.query import stretch
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.options import require_top
from estampage.workflows.joins.preparing import Prepared, prepare
from estampage.workflows.joins.search import find_edge_partners, one_scan
from estampage.workflows.signs.settings import Choices

REACH_MM = 7.0
"""How far from the place where its strokes leave the bone a half sign may be pointed at."""
BESIDE_POINTS = 9
"""So much of the edge on each side of the sign is searched with it."""
SAME_SIGN_MM = 4.0
FITS_EXAMINED = 150


class OtherHalf(NamedTuple):
    """A piece that fits the edge at a half sign, and has carving there."""

    join: Join
    sign: CompletedSign | None
    """The whole sign, if the machine sees one. Else only strokes meet."""


class OtherHalves(NamedTuple):
    """The stretch of edge that was searched, as (n, 2) pixels of the scan, and what fits it."""

    line_px: np.ndarray
    partners: list[OtherHalf]


def find_other_halves(
    collection: Collection,
    scan: Scan | str,
    point_px: Sequence[float],
    *,
    top: int = 20,
    any_rotation: bool = False,
    loops: bool = True,
    pictures_only: bool = False,
    progress: Progress = silent,
    **limits: Any,
) -> OtherHalves:
    """Search the edge at the half sign that lies at an (x, y) of a scan, given itself or by its name.

    Pieces that meet it with blank bone are left out, and so are joins that were accepted or rejected. The
    others go by their scores, with what the whole sign adds. The options are those of `find_edge_partners`.
    Raises `EstampageError` if no stroke runs off a free edge there.
    """
    require_top(top)
    if len(point_px) != 2 or not np.isfinite(point_px).all():
        raise EstampageError(tr("A half sign is given by one point, an x and a y."))
    scan, prepared = one_scan(collection, scan), prepare(collection, progress=progress)
    row, at = _nearest_stroke(prepared, scan, np.multiply(point_px, scan.mm_per_px))
    library, choices = prepared.library, Choices(collection)
    line_mm = stretch(library.ring_mm(row), at - BESIDE_POINTS, 2 * BESIDE_POINTS + 1)
    broken_at_mm, line_px = line_mm[BESIDE_POINTS], line_mm / scan.mm_per_px
    count = max(FITS_EXAMINED, top)
    fits = find_edge_partners(
        collection,
        scan,
        line_px.tolist(),
        any_rotation=any_rotation,
        top=count,
        loops=loops,
        pictures_only=pictures_only,
        progress=progress,
        **limits,
    )

    def is_here(points_mm: np.ndarray) -> bool:
        """Tell whether the box of some points comes near the place where the sign breaks off."""
        nearest_mm = broken_at_mm.clip(points_mm.min(axis=0), points_mm.max(axis=0))
        return bool(np.linalg.norm(nearest_mm - broken_at_mm) <= 1)

    found = []
    for join in fits.best(count, statuses=("", "deferred", "known")):
        for other in prepared.rows.rows_of(join.b.key):
            pair = library, row, library, other, join.b_to_a
            if (np.linalg.norm(meeting_marks_mm(*pair) - broken_at_mm, axis=1) <= SAME_SIGN_MM).any():
                signs = (
                    completed_signs(*pair) if choices.of(scan).oracle and choices.of(join.b).oracle else []
                )
                found.append(OtherHalf(join, next((one for one in signs if is_here(one.corners_mm)), None)))
                break
    return OtherHalves(line_px, sorted(found, key=_merit, reverse=True)[:top])


def _merit(half: OtherHalf) -> float:
    """Return a partner's score with what the whole sign adds, unless the ranking has counted that."""
    return half.join.score + (half.sign.log_odds if half.sign and not half.join.completed_signs else 0.0)


def _nearest_stroke(prepared: Prepared, scan: Scan, point_mm: np.ndarray) -> tuple[int, int]:
    """Find the row, and the point of its ring, at which the carving nearest a point runs off the edge."""
    library, found = prepared.library, []
    for row in prepared.rows.rows_of(scan.key):
        if len(carved_mm := carved_edge_mm(library, row)):
            away_mm = np.linalg.norm(carved_mm - point_mm, axis=1)
            middle_mm = carved_mm[away_mm <= away_mm.min() + 1].mean(axis=0, keepdims=True)
            found.append((away_mm.min(), row, int(distances_mm(library.ring_mm(row), middle_mm).argmin())))
    if not found or min(found)[0] > REACH_MM:
        raise EstampageError(tr("No stroke runs off the edge of {scan} there.", scan=scan.label))
    return min(found)[1:]
