"""A scan reduced to what a rubbing and a hand copy share: where the bone is, and the lines on it.

Everything here is in working pixels, not millimetres: two prints of one bone may disagree about its size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.outlines import find_outlines

ZOOM = 0.55
"""Working pixels per original pixel: a sign scanned at 300 dpi becomes about 40 across."""
SIZE_PX = (85, 760)
"""The root of the bone's working area is kept within these bounds."""
AMPLE_PX = 140
"""No bone is shrunk below this size."""
LONGEST_PX = 1600
MARGIN_PX = 12


@dataclass(frozen=True, eq=False)
class Tracing:
    """Two uint8 maps of one shape. Print around the bone is in neither."""

    strokes: np.ndarray
    """0 to 240 in steps of 16: how plainly a stroke, crack or groove shows."""
    bone: np.ndarray
    """1 on the bone."""
    to_original: np.ndarray
    """The 3 x 3 matrix from working pixels to the original's."""
    drawn: bool
    """Whether the lines were dark on light, as in a hand copy."""

    @property
    def size_px(self) -> float:
        """The side of a square as large as the bone."""
        return math.sqrt(cv2.countNonZero(self.bone))


@dataclass(frozen=True, eq=False)
class Cutout:
    """The bone at working size, its ink dark."""

    grey: np.ndarray
    bone: np.ndarray
    to_original: np.ndarray
    drawn: bool


def cut_out(grey: np.ndarray, rings_px: Sequence[np.ndarray] = ()) -> Cutout | None:
    """Find the bone in a uint8 picture, or take it to be inside `rings_px`. None for a blank page."""
    # No stated resolution is trusted: the page is taken to be of a size that catalogues print.
    px_per_mm = max(grey.shape) / float(np.clip(max(grey.shape) / 12, 45, 160))
    found = find_outlines(_calmed(grey), px_per_mm * MM_PER_INCH)
    rings_px = rings_px or [outline.points_mm * px_per_mm for outline in found.outlines]
    if not rings_px:
        return None
    corners = np.concatenate(rings_px)
    size = math.sqrt(sum(cv2.contourArea(ring.astype(np.float32)) for ring in rings_px))
    zoom = min(_working_size(size) / size, LONGEST_PX / np.ptp(corners, axis=0).max())
    x1, y1 = np.maximum(corners.min(axis=0) - MARGIN_PX / zoom, 0).astype(int)
    x2, y2 = (corners.max(axis=0) + MARGIN_PX / zoom).astype(int) + 1
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    small = cv2.resize(grey[y1:y2, x1:x2], None, fx=zoom, fy=zoom, interpolation=how)
    corner = np.array([x1, y1]) + 0.5 / zoom - 0.5
    bone = np.maximum.reduce([masks.polygon_mask(small.shape, (ring - corner) * zoom) for ring in rings_px])
    to_original = np.array([[1 / zoom, 0, corner[0]], [0, 1 / zoom, corner[1]], [0, 0, 1]])
    negative = found.dark_ground and found.medium != "photograph"
    return Cutout(255 - small if negative else small, bone, to_original, found.medium != "rubbing")


def _working_size(size_px: float) -> float:
    """A small bone is shrunk less, but hardly enlarged: a chip must keep the scale of the bone it left."""
    return float(np.clip(max(ZOOM * size_px, min(size_px, AMPLE_PX)), *SIZE_PX))


def trace(cutout: Cutout) -> Tracing:
    """Bring out narrow lines, faint or bold, and the banks of wide gaps, which a copyist draws as lines."""
    light = cv2.GaussianBlur(255 - cutout.grey if cutout.drawn else cutout.grey, (0, 0), 0.7)
    low, high = np.percentile(light, [3, 99])
    broad = cv2.morphologyEx(light, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13)))
    lines = (light - broad).astype(np.float32)
    lines = np.maximum(lines - 1.2 * np.median(lines[cutout.bone > 0]), 0)
    depth = masks.depth(np.pad(cutout.bone, 1))[1:-1, 1:-1]
    rim = 1.5
    if cutout.drawn:
        # The pen's line around the bone is no stroke. Its width is its ink over its length.
        rim += min(7.0, np.mean(lines[(depth > 0) & (depth <= 8)] > 0.3 * (high - low)) * 8)
    else:
        banks = cv2.morphologyEx(broad, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        lines = np.maximum(lines, 0.6 * banks * (depth > 6) * (banks > 0.25 * (high - low)))
    lines = (lines * np.clip((depth - rim) / 2, 0, 1)).astype(np.float32)
    around = np.sqrt(np.maximum(cv2.blur(cv2.blur(lines * lines, (21, 21)), (21, 21)), 0))
    strokes = np.tanh(lines / (1.8 * around + 0.13 * max(high - low, 8)))
    # Sixteen levels are as good as more, and make the cache much smaller.
    return Tracing((255 * strokes).astype(np.uint8) & 0xF0, cutout.bone, cutout.to_original, cutout.drawn)


def _calmed(grey: np.ndarray) -> np.ndarray:
    """Blur a picture just enough that its grain cannot be taken for ink."""
    sample = grey[:: max(1, len(grey) // 64)].astype(np.int16)
    grain = float(np.percentile(np.abs(np.diff(sample)), 60)) if sample.shape[1] > 1 else 0.0
    return cv2.GaussianBlur(grey, (0, 0), grain / 14) if grain > 9 else grey
