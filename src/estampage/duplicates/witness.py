"""Whether two pieces, each placed inside one older scan, meet there."""

from collections.abc import Sequence

import numpy as np

from estampage.imaging import masks

PX_PER_MM = 2.0
GAP_MM = 3.0
SEAM_MM = 5.0
OVERLAP = 0.15
"""Of the smaller piece. More than this, and the two are duplicates of each other."""


def lie_side_by_side(a_mm: Sequence[np.ndarray], b_mm: Sequence[np.ndarray]) -> bool:
    """Whether two bones, each some (n, 2) rings in one frame, share a seam and next to no area."""
    if not (a_mm and b_mm):
        return False
    corners = np.concatenate([*a_mm, *b_mm])
    corner = corners.min(axis=0) - 1
    shape = tuple(((corners.max(axis=0) - corner + 1) * PX_PER_MM).astype(int)[::-1])
    a, b = (
        np.maximum.reduce([masks.polygon_mask(shape, (ring - corner) * PX_PER_MM) for ring in rings])
        for rings in (a_mm, b_mm)
    )
    seam_mm = np.count_nonzero((a - masks.shrink(a, 1)) & masks.grow(b, GAP_MM * PX_PER_MM)) / PX_PER_MM
    # Even where two corners merely touch, the edge stays near for a gap's length on either side.
    return bool(seam_mm >= SEAM_MM + 2 * GAP_MM and (a & b).sum() <= OVERLAP * min(a.sum(), b.sum()))
