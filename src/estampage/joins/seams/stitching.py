"""A part of a seam as one picture, as it was before the break."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import Pose
from estampage.joins.pieces import Piece, to_canvas

FRAYED_MM = 0.45
"""So far in from its outline, a piece's ink fades, and would look like a stroke along the seam."""
WIDEST_GAP_MM = 3.5
_FILL_SIGMAS_MM = (0.25, 0.8)


@dataclass(frozen=True, eq=False)
class StitchedSeam:
    """Grey pictures of one window, with dark bone and light strokes, and uint8 masks of its parts."""

    broken: np.ndarray
    mended: np.ndarray
    """With the gap filled from both its sides."""
    sides: tuple[np.ndarray, np.ndarray]
    gap: np.ndarray

    def without_side(self, side: int, box: tuple[slice, slice]) -> np.ndarray:
        """Return a part of the mended picture, with blank bone in place of the gap and of side 0 or 1."""
        part = self.mended[box]
        ground = np.median(part[(self.sides[0][box] | self.sides[1][box]) > 0])
        return np.where(self.sides[side][box] | self.gap[box], np.uint8(ground), part)


def stitch_seam(
    pieces: tuple[Piece, Piece], poses: tuple[Pose, Pose], size_px: tuple[int, int], px_per_mm: float
) -> StitchedSeam:
    """Draw two pieces in a window whose first pixel is the origin of the frame that `poses` take them to."""
    inks, bodies = [], []
    for piece, pose in zip(pieces, poses, strict=True):
        inks.append(cv2.warpAffine(piece.ink, to_canvas(piece, pose, px_per_mm), size_px))
        inside = masks.polygon_mask(inks[-1].shape, pose.apply(piece.ring_mm) * px_per_mm)
        bodies.append(1 - inside if piece.is_hole else inside)
    a, b = (masks.shrink(body, FRAYED_MM * px_per_mm) for body in bodies)
    firm, brush = a | b, np.ones([round(WIDEST_GAP_MM * px_per_mm) | 1] * 2, np.uint8)
    between = cv2.morphologyEx(bodies[0] | bodies[1], cv2.MORPH_CLOSE, brush)
    gap = between & cv2.dilate(bodies[0], brush) & cv2.dilate(bodies[1], brush) & (1 - firm)

    ink = np.maximum(*inks)
    known = cv2.merge([ink * firm, firm]).astype(np.float32)
    near, far = (cv2.GaussianBlur(known, (0, 0), sigma_mm * px_per_mm) for sigma_mm in _FILL_SIGMAS_MM)
    sums, weights = cv2.split(near + 1e-3 * far)
    mended = cv2.copyTo(cv2.convertScaleAbs(sums / (weights + 1e-9)), gap, ink.copy())
    return StitchedSeam(255 - ink, 255 - mended, (a, b), gap)
