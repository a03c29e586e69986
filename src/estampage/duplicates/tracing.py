"""A scan reduced to what a rubbing and a hand copy share: where the bone is, and the lines on it.

Everything here is in working pixels, not millimetres: two prints of one bone may disagree about its size.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.outlines import Outlined, find_outlines

ZOOM = 0.55
"""Working pixels per original pixel: a sign scanned at 300 dpi becomes about 40 across."""
SIZE_PX = (85, 760)
"""The root of the bone's working area is kept within these bounds."""
AMPLE_PX = 140
"""No bone is shrunk below this size."""
LONGEST_PX = 1600
MARGIN_PX = 12
SCALE_TRUSTED_WITHIN = {"rubbing": 2.2, "copy": 1.2, "photograph": 1.2}
"""Outlines are found alike at scales within this factor. Beyond it, a copy's takes in its number."""
CALM_GRAIN = 9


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

    @cached_property
    def size_px(self) -> float:
        """The side of a square as large as the bone."""
        return math.sqrt(cv2.countNonZero(self.bone))


@dataclass(frozen=True, eq=False)
class BoneCrop:
    """The bone at working size, its ink dark."""

    grey: np.ndarray
    bone: np.ndarray
    to_original: np.ndarray
    drawn: bool


def crop_bone(grey: np.ndarray) -> BoneCrop | None:
    """Find the bone in a uint8 picture, whatever its resolution. None for a blank page."""
    px_per_mm, grain = _usual_px_per_mm(grey), _grain(grey)
    # Blurred just enough that grain cannot be taken for ink.
    calmed = cv2.GaussianBlur(grey, (0, 0), grain / 14) if grain > CALM_GRAIN else grey
    return crop_outlined(grey, find_outlines(calmed, px_per_mm * MM_PER_INCH), px_per_mm)


def crop_bone_with_hint(grey: np.ndarray, found: Outlined, px_per_mm: float) -> BoneCrop | None:
    """Like `crop_bone`, but quicker where outlines `found` at a stated scale and medium suit the picture."""
    finer, within = px_per_mm / _usual_px_per_mm(grey), SCALE_TRUSTED_WITHIN[found.medium]
    # Too coarse a scale, as a whole plate seems to have, could only have parted the bone.
    plausible = finer < within and (finer > 1 / within or len(found.outlines) == 1)
    trusted = plausible and not found.doubt and _grain(grey) <= CALM_GRAIN
    if trusted and (crop := crop_outlined(grey, found, px_per_mm)):
        inside, around = (crop.grey[::2, ::2][crop.bone[::2, ::2] == where] for where in (1, 0))
        if inside.size and around.size and crop.drawn == (np.median(inside) > 0.85 * np.median(around)):
            return crop
    return crop_bone(grey)


def crop_outlined(grey: np.ndarray, found: Outlined, px_per_mm: float) -> BoneCrop | None:
    """Take the bone to be what these outlines enclose. None if there are none."""
    if not (rings_px := [outline.points_mm * px_per_mm for outline in found.outlines]):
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
    return BoneCrop(255 - small if negative else small, bone, to_original, found.medium != "rubbing")


def _working_size(size_px: float) -> float:
    """A small bone is shrunk less, but hardly enlarged: a chip must keep the scale of the bone it left."""
    return float(np.clip(max(ZOOM * size_px, min(size_px, AMPLE_PX)), *SIZE_PX))


def trace(crop: BoneCrop) -> Tracing:
    """Bring out narrow lines, faint or bold, and the banks of wide gaps, which a copyist draws as lines."""
    light = cv2.GaussianBlur(255 - crop.grey if crop.drawn else crop.grey, (0, 0), 0.7)
    low, high = _percentiles(light, [3, 99])
    broad = cv2.morphologyEx(light, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13)))
    lines = light - broad
    lines = np.maximum(lines - np.float32(1.2 * _percentiles(lines, [50], crop.bone)[0]), 0)
    depth = masks.depth(np.pad(crop.bone, 1))[1:-1, 1:-1]
    rim = 1.5
    if crop.drawn:
        # The pen's line around the bone is no stroke. Its width is its ink over its length.
        rim += min(7.0, np.mean(lines[(depth > 0) & (depth <= 8)] > 0.3 * (high - low)) * 8)
    else:
        banks = cv2.morphologyEx(broad, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        lines = np.maximum(lines, np.float32(0.6) * banks * (depth > 6) * (banks > 0.25 * (high - low)))
    lines = (lines * np.clip((depth - rim) / 2, 0, 1)).astype(np.float32)
    around = np.sqrt(np.maximum(cv2.blur(cv2.blur(lines * lines, (21, 21)), (21, 21)), 0))
    strokes = np.tanh(lines / (1.8 * around + 0.13 * max(high - low, 8)))
    # Sixteen levels are as good as more, and make the cache much smaller.
    return Tracing((255 * strokes).astype(np.uint8) & 0xF0, crop.bone, crop.to_original, crop.drawn)


def _percentiles(grey: np.ndarray, shares: list[int], mask: np.ndarray | None = None) -> list[int]:
    """Of a uint8 picture. Counting is several times quicker than numpy's sorting."""
    counts = cv2.calcHist([grey], [0], mask, [256], [0, 256]).cumsum()
    return np.searchsorted(counts, counts[-1] * np.array(shares) / 100).tolist()


def _usual_px_per_mm(grey: np.ndarray) -> float:
    """The scale at which the page is of a size that catalogues print."""
    return max(grey.shape) / float(np.clip(max(grey.shape) / 12, 45, 160))


def _grain(grey: np.ndarray) -> float:
    sample = grey[:: max(1, len(grey) // 64)]
    return _percentiles(cv2.absdiff(sample[:, 1:], sample[:, :-1]), [60])[0] if sample.shape[1] > 1 else 0.0
