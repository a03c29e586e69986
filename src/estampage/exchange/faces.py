"""Posed pieces, cut out and laid side by side on one grid of pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH, Pose
from estampage.imaging.limits import check_pixels

FRINGE_MM = 0.25
"""Kept outside the outline, so that the cut takes nothing off the ink's edge."""


@dataclass(frozen=True, eq=False)
class Layer:
    """One piece, in the pixels of its face."""

    name: str
    ring_px: np.ndarray
    corner_px: tuple[int, int]
    rgba: np.ndarray | None
    """None where there is no scan of this side, and only the outline can be drawn."""

    def moved(self, x: int, y: int) -> "Layer":
        corner = self.corner_px[0] + x, self.corner_px[1] + y
        return Layer(self.name, self.ring_px + np.array([x, y]), corner, self.rgba)


@dataclass(frozen=True, eq=False)
class Face:
    """One side of an assembly. Its layers start at (0, 0)."""

    title: str
    layers: tuple[Layer, ...]
    size_px: tuple[int, int]
    dpi: float


def cut_layer(
    name: str,
    pixels: np.ndarray | None,
    mm_per_px: float,
    ring_mm: np.ndarray,
    pose: Pose,
    dpi: float,
) -> Layer:
    """Cut a piece out of its grey or RGB picture along its outline, and pose it at `dpi`."""
    px_per_mm = dpi / MM_PER_INCH
    ring = pose.apply(ring_mm) * px_per_mm
    reach = FRINGE_MM * px_per_mm + 2
    corner = np.floor(ring.min(axis=0) - reach).astype(int)
    width, height = (np.ceil(ring.max(axis=0) + reach).astype(int) - corner).tolist()
    check_pixels(width, height)
    if pixels is None:
        return Layer(name, ring, (int(corner[0]), int(corner[1])), None)
    matrix = np.reshape(pose.to_pixels(mm_per_px, 1 / px_per_mm), (2, 3))
    matrix[:, 2] -= corner
    if (zoom := mm_per_px * px_per_mm) < 0.7:  # Warping alone would alias.
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.4 / zoom)
    posed = cv2.warpAffine(
        pixels, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    inside = masks.polygon_mask((height, width), ring - corner)
    alpha = (np.clip(reach - 1 - masks.depth(1 - inside), 0, 1) * 255).astype(np.uint8)
    rgba = np.dstack([posed] * (3 if posed.ndim == 2 else 1) + [alpha])
    return Layer(name, ring, (int(corner[0]), int(corner[1])), rgba)


def lay_out(title: str, layers: Sequence[Layer], dpi: float) -> Face:
    x, y = np.min([layer.corner_px for layer in layers], axis=0).tolist()
    moved = tuple(layer.moved(-x, -y) for layer in layers)
    far = np.vstack([layer.ring_px for layer in moved]).max(axis=0)
    width, height = np.ceil(far + FRINGE_MM * dpi / MM_PER_INCH + 2).astype(int).tolist()
    check_pixels(width, height)
    return Face(title, moved, (width, height), dpi)
