"""Noticing writing that is too large for its scan's scale."""

import cv2
import numpy as np

from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.outlines import Outlined
from estampage.imaging.scale import LARGE_SIGN_MM
from estampage.signs.detection import Detections, glance, usual_size_px

SHORTEST_BONE_MM, LONG_BONE_MM = 35.0, 90.0
"""A short piece has no room for signs that are too large, and only a long one for the largest."""
FINE_STROKE_MM = 0.3
"""Finer strokes clear a piece, unless it is long: what was measured may be enlarged specks."""
FAR, FARTHEST, CLOSE = 4, 12, 1.3
"""From so many times as far, the detector sees signs of about 12 to 40 mm, 40 to 120, and 4 to 12."""
SURE = 0.55
FAR_SIDE_MM, CLOSE_SIDES_MM = 160.0, (50.0, 90.0)
"""Of the squares in the middle of a piece that are looked at: from `FAR`, and from `CLOSE` in turn."""


def has_room_for_large_signs(outlined: Outlined) -> bool:
    """Tell, without the picture, whether its largest piece could bear signs that are too large."""
    if not outlined.outlines:
        return False
    least_mm = LONG_BONE_MM if 0 < (outlined.stroke_mm or 0) < FINE_STROKE_MM else SHORTEST_BONE_MM
    return bool(np.ptp(outlined.outlines[0].points_mm, axis=0).max() >= least_mm)


def large_signs_mm(grey: np.ndarray, dpi: float, outlined: Outlined) -> float | None:
    """Return the usual size of the signs on a picture's largest piece, if any can be seen from afar.

    Most scans at the right scale show none, and cost at most a glance at a thumbnail.
    """
    ring_mm = outlined.outlines[0].points_mm
    length_mm = float(np.ptp(ring_mm, axis=0).max())
    (x1, y1), (x2, y2) = (np.array([ring_mm.min(0), ring_mm.max(0)]) * dpi / MM_PER_INCH).clip(0).astype(int)
    bone, shrink = grey[y1 : y2 + 1, x1 : x2 + 1], 2 if dpi > 200 else 1
    if min(bone.shape) < 8:
        return None
    bone, dpi = (
        cv2.resize(bone, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA),
        dpi / shrink,
    )

    px_per_mm = dpi / MM_PER_INCH

    def sure_signs(side_mm: float, distance: float) -> Detections:
        top, left = (max(0, round((side - side_mm * px_per_mm) / 2)) for side in bone.shape)
        found = glance(bone[top : len(bone) - top, left : bone.shape[1] - left], dpi * distance)
        # From afar, the bone itself passes for a sign.
        return found[(found.confidences >= SURE) & (found.sizes_px < 0.6 * max(bone.shape))]

    looks = [sure_signs(FAR_SIDE_MM, FAR)]
    if length_mm > LONG_BONE_MM:
        looks.append(sure_signs(length_mm + 1, FARTHEST))
    size_px = usual_size_px(*looks)
    # So may a column of signs, or a pattern of cracks: the true signs in the middle then outvote it.
    for side_mm in CLOSE_SIDES_MM:
        if not size_px or size_px <= LARGE_SIGN_MM * px_per_mm:
            break
        size_px = usual_size_px(*looks, sure_signs(side_mm, CLOSE))
        if side_mm >= length_mm:
            break
    return size_px and size_px / px_per_mm
