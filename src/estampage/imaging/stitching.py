"""Drawing pieces together, each cut out by its own outline."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import Outline, Pose

MARGIN_MM = 4.0


@dataclass(frozen=True, eq=False)
class PosedPiece:
    """A piece of a grey picture, and the pose from the picture's millimetres to the drawing's."""

    grey: np.ndarray
    mm_per_px: float
    outline: Outline
    pose: Pose


@dataclass(frozen=True, eq=False)
class Stitched:
    """A grey picture that covers `box_mm` (x1, y1, x2, y2) of the poses' frame."""

    grey: np.ndarray
    box_mm: tuple[float, float, float, float]


def stitch(pieces: Sequence[PosedPiece], *, px_per_mm: float = 10.0, longest_px: int = 800) -> Stitched:
    """Lay the pieces on white, within the bounding box of their posed outlines."""
    points = np.vstack([one.pose.apply(one.outline.points_mm) for one in pieces])
    start, end = points.min(axis=0) - MARGIN_MM, points.max(axis=0) + MARGIN_MM
    px_per_mm = min(px_per_mm, longest_px / (end - start).max())
    size = np.ceil((end - start) * px_per_mm).astype(int)
    darkness = np.zeros(size[::-1], np.uint8)
    for one in pieces:
        placed = Pose(0, *-start) @ one.pose
        ring_px, *holes_px = (placed.apply(ring) * px_per_mm for ring in one.outline.rings_mm)
        corner = (ring_px.min(axis=0) - 3).astype(int).clip(0)
        right, bottom = (ring_px.max(axis=0) + 4).astype(int)
        window = darkness[corner[1] : bottom, corner[0] : right]
        zoom = px_per_mm * one.mm_per_px
        # Shrunk first, since a warp that shrinks much would drop thin strokes.
        shrink = zoom if zoom < 0.8 else 1.0
        grey = cv2.resize(one.grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        first_pixel_mm = (0.5 / shrink - 0.5) * one.mm_per_px
        scales = [zoom / shrink, zoom / shrink, px_per_mm]
        matrix = (placed @ Pose(0, first_pixel_mm, first_pixel_mm)).matrix * scales
        matrix[:, 2] -= corner
        moved = cv2.warpAffine(grey, matrix, window.shape[::-1], flags=cv2.INTER_CUBIC, borderValue=255)
        bone = masks.polygon_mask(window.shape, *(ring - corner for ring in (ring_px, *holes_px)))
        mask = cv2.dilate(255 * bone, np.ones((2, 2), np.uint8))
        np.maximum(
            window, cv2.multiply(~moved, cv2.GaussianBlur(mask, (3, 3), 0.6), scale=1 / 255), out=window
        )
    (x1, y1), (x2, y2) = start, start + size / px_per_mm
    return Stitched(~darkness, (float(x1), float(y1), float(x2), float(y2)))
