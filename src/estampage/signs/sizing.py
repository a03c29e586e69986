"""Noticing writing that is too large for its scan's scale."""

import numpy as np

from estampage.signs.detection import detect_signs, usual_size_px

SHORTEST_BONE_MM = 35.0
"""A shorter piece has no room for signs that are too large."""
DISTANCES = (4, 12)
"""From so many times as far, the detector sees signs of about 12 to 40 mm, and of 40 to 120."""
SURE = 0.55
CLOSE_LOOK_MM = 90.0


def large_signs_mm(grey: np.ndarray, dpi: float, ring_px: np.ndarray) -> float | None:
    """Return the usual size of the signs within an (n, 2) outline, if any can be seen from afar.

    Most scans at the right scale show none, and cost two glances at a thumbnail.
    """
    px_per_mm = dpi / 25.4
    (x1, y1), (x2, y2) = ring_px.min(axis=0).clip(0).astype(int), ring_px.max(axis=0).astype(int)
    bone = grey[y1:y2, x1:x2]
    if max(bone.shape) < SHORTEST_BONE_MM * px_per_mm:
        return None
    looks = [detect_signs(bone, dpi=dpi * distance, threshold=SURE) for distance in DISTANCES]
    looks = [look[look.sizes_px < 0.6 * max(bone.shape)] for look in looks]  # A bone passes for a sign.
    if not any(len(look.confidences) for look in looks):
        return None
    # So may a column of signs, or a pattern of cracks: the true signs then outvote it.
    top, left = (max(0, round((side - CLOSE_LOOK_MM * px_per_mm) / 2)) for side in bone.shape)
    middle = bone[top : len(bone) - top, left : bone.shape[1] - left]
    size_px = usual_size_px(*looks, detect_signs(middle, dpi=dpi * 1.3, threshold=SURE))
    return size_px and size_px / px_per_mm
