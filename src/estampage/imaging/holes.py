"""The holes in a rubbing, where another piece may lie. Masks are uint8, at the working scale of `outlines`.

Flaking and faint ink leave bare patches too, but those have specks in them and a ragged shore. The hollows
鑽鑿 of a reverse are as crisp as holes, and are told by their size and by the bone that they lie in.
"""

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.bones import GROOVE_MM, STROKE_MM
from estampage.imaging.ground import Ink

SMALLEST_HOLE_MM2 = 90.0
NARROWEST_HOLE_MM = 6.5
FAINTEST_BONE, FIRM_INK = 0.38, 0.55
"""Amounts of ink. The wax that fills a mended gap prints grey, below both."""
SPECK_MM = 0.8
MOST_SPECKS = 0.03
"""As a share of a hole."""
SHORE_MM, LEAST_FIRM_SHORE = 2.5, 0.65
"""The band around a hole, and the share of it that is firmly inked."""
LARGEST_HOLLOW_MM2 = 300.0
SMALLEST_MENDED_MM2, LEAST_FIRM_OBVERSE = 2500.0, 0.65
"""A patch of a hollow's size is a hole only in so large a bone, with such a share of firm ink."""


def find_holes(ink: Ink, bone: np.ndarray, px_per_mm: float) -> list[np.ndarray]:
    """Return the (n, 2) border pixels of each hole in the mask of one piece, the largest first."""
    bare = bone & (ink.amount < FAINTEST_BONE).view(np.uint8)
    bare_mm2, bone_mm2 = (cv2.countNonZero(mask) / px_per_mm**2 for mask in (bare, bone))
    if bare_mm2 < (SMALLEST_HOLE_MM2 if bone_mm2 >= SMALLEST_MENDED_MM2 else LARGEST_HOLLOW_MM2):
        return []
    speck_px = SPECK_MM / 2 * px_per_mm
    bare |= bone & (1 - masks.grow(masks.shrink(bone - bare, speck_px), speck_px + 1))
    broad = masks.shrink(bare, NARROWEST_HOLE_MM / 2 * px_per_mm)
    if not broad.any():
        return []
    cores = masks.outer_contours(masks.shrink(bare, GROOVE_MM / 2 * px_per_mm))
    cores = [core for core in cores if _within_box(broad, core).any()]
    open_ground = masks.shrink(bare, STROKE_MM / 2 * px_per_mm)
    holes = [hole for core in cores if (hole := _hole_around(core, open_ground, ink, px_per_mm)) is not None]

    firm = np.count_nonzero(bone & (ink.amount > FIRM_INK)) / px_per_mm**2
    areas_mm2 = np.array([cv2.contourArea(hole) for hole in holes]) / px_per_mm**2
    firm_share = firm / max(1.0, bone_mm2 - areas_mm2[areas_mm2 > LARGEST_HOLLOW_MM2].sum())
    may_be_hollowed = bone_mm2 < SMALLEST_MENDED_MM2 or firm_share < LEAST_FIRM_OBVERSE
    least_mm2 = LARGEST_HOLLOW_MM2 if may_be_hollowed else SMALLEST_HOLE_MM2
    return [holes[place] for place in np.argsort(-areas_mm2) if areas_mm2[place] >= least_mm2]


def _within_box(mask: np.ndarray, ring_px: np.ndarray) -> np.ndarray:
    """Cut a mask to the box of a contour."""
    x, y, width, height = cv2.boundingRect(ring_px)
    return mask[y : y + height, x : x + width]


def _hole_around(
    core_px: np.ndarray, open_ground: np.ndarray, ink: Ink, px_per_mm: float
) -> np.ndarray | None:
    """Outline the bare patch around a core that is broader than any groove. None unless it looks like a hole.

    `open_ground` is the mask of what is bare and broader than a stroke.
    """
    x, y, width, height = cv2.boundingRect(core_px)
    margin = round((GROOVE_MM + STROKE_MM + SHORE_MM) * px_per_mm)
    corner = np.maximum([x - margin, y - margin], 0)
    window = np.s_[corner[1] : y + height + margin, corner[0] : x + width + margin]
    core, amount = masks.filled(open_ground[window].shape, [core_px - corner]), ink.amount[window]
    # It reaches into its corners as an outline does, but not on along the cracks that start there.
    inner = masks.grow(core, GROOVE_MM * px_per_mm) & open_ground[window]
    inner = masks.fill_holes(masks.parts_holding(inner, core & inner))
    if np.mean(amount[inner.view(bool)] >= FAINTEST_BONE) > MOST_SPECKS:
        return None
    patch = masks.grow(inner, STROKE_MM / 2 * px_per_mm)
    shore = masks.grow(patch, SHORE_MM * px_per_mm) > masks.grow(patch, SPECK_MM / 2 * px_per_mm)
    is_crisp = np.mean(amount[shore] > FIRM_INK) >= LEAST_FIRM_SHORE
    return masks.outer_contours(patch)[0] + corner if is_crisp else None
