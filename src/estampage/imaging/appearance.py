"""What the surface of a piece tells: its medium, the width of its strokes, and whether it is a reverse."""

from statistics import median
from typing import Literal

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.ground import Ink
from estampage.imaging.levels import grey_percentile, percentile

Medium = Literal["rubbing", "copy", "photograph"]
FEWEST_HOLLOWS = 7
STROKE_BAND_PX = 240


def guess_medium(ink: Ink, bone: np.ndarray, colour: np.ndarray | None, px_per_mm: float) -> Medium:
    """A copy is mostly paper; a rubbing shows it in the strokes; a photograph hides its ground."""
    interior = masks.shrink(bone, px_per_mm).view(bool)
    amount = ink.amount[interior if interior.any() else bone > 0]
    usual = percentile(amount, 50)
    if usual < 0.15 and np.mean(amount > 0.5) < 0.3:
        # A pen draws the whole edge and leaves few broad patches. A faint rubbing does neither.
        patches = masks.shrink((ink.amount > 0.5).view(np.uint8) & bone, 0.8 * px_per_mm)
        drawn = masks.grow((ink.amount > 0.3).view(np.uint8), 2)[bone > masks.shrink(bone, 1)]
        if drawn.mean() > 0.9 or cv2.countNonZero(patches) < 0.02 * amount.size:
            return "copy"
    if 0.15 < usual < 0.7 and np.mean(amount < 0.08) < 0.03 and _has_dark_strokes(ink, interior, px_per_mm):
        return "photograph"
    tinted = False
    if colour is not None:
        lab = cv2.split(cv2.cvtColor(colour, cv2.COLOR_RGB2LAB))
        lightness, a, b = (grey_percentile(band, 50, bone) for band in lab)
        tinted = lightness > 90 and np.hypot(a - 128, b - 128) > 10
    coloured_on_dark = ink.dark_ground and colour is not None
    if coloured_on_dark or ((ink.dark_ground or tinted) and np.mean(amount < 0.2) < 0.004):
        return "photograph"
    return "rubbing"


def _has_dark_strokes(ink: Ink, interior: np.ndarray, px_per_mm: float) -> bool:
    """Carving is shadowed in a photograph, and light in a rubbing. The skew of the fine detail tells."""
    levels = (ink.amount.clip(0, 1.25) * 200).astype(np.uint8)
    detail = (levels.astype(np.float32) - cv2.medianBlur(levels, round(2 * px_per_mm) | 1))[interior]
    return (
        not ink.dark_ground
        and detail.size > 0
        and np.mean(detail**3) > 1.2 * max(np.mean(detail**2), 25) ** 1.5
    )


def is_hollowed(ink: Ink, bone: np.ndarray, px_per_mm: float) -> bool:
    """Whether a rubbing shows rows of hollows 鑽鑿: bare, upright, and broader than any stroke or groove.

    A small fragment has too few of them to be told from flaking.
    """
    size_mm = cv2.countNonZero(bone) ** 0.5 / px_per_mm
    if size_mm < 40:
        return False
    around = masks.window(bone)
    amount = ink.amount[around]
    depth = masks.depth((amount < 0.35).view(np.uint8) & bone[around])
    radius_px = float(np.clip(size_mm / 65, 1, 2)) * px_per_mm
    heights_px, crisp, reach = [], 0, int(2 * radius_px)
    for core in masks.outer_contours((depth > radius_px).view(np.uint8)):
        x, y, width, height = cv2.boundingRect(core)
        box = np.s_[y : y + height, x : x + width]
        if height > max(1.1 * width, 2 * radius_px) and 1.2 < depth[box].max() / radius_px < 4:
            heights_px.append(height)
            # Faint ink has bare patches too, but they are mottled, and lie among others.
            shore = amount[max(0, y - reach) : y + height + reach, max(0, x - reach) : x + width + reach]
            crisp += bool(amount[box][depth[box] > radius_px].std() < 0.045 and np.mean(shore > 0.5) > 0.2)
    share = sum(heights_px) * radius_px / (size_mm * px_per_mm) ** 2
    return len(heights_px) >= FEWEST_HOLLOWS and crisp >= 5 and share > 0.006


def stroke_width_px(grey: np.ndarray, bone: np.ndarray, dark_ground: bool) -> float | None:
    """The median of area over length, for the long, light marks on the bone. `bone` may be at any scale.

    Of a large bone, only a band across the middle is looked at.
    """
    if cv2.countNonZero(interior := masks.shrink(bone, 3)) in (0, bone.size):
        return None
    step = 3 if cv2.countNonZero(interior) > 3000 else 1
    sampled = cv2.resize(interior, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_NEAREST)
    coarse = cv2.resize(grey, sampled.shape[::-1], interpolation=cv2.INTER_NEAREST)
    half = (
        grey_percentile(coarse, 50, sampled) + grey_percentile(coarse, 30 if dark_ground else 70, 1 - sampled)
    ) / 2
    zoom, (x, y, width, height) = np.divide(grey.shape, bone.shape), cv2.boundingRect(interior)
    kept = min(height, max(STROKE_BAND_PX, STROKE_BAND_PX**2 // width))
    band = np.array([[y + (height - kept) // 2, x], [y + (height + kept) // 2, x + width]])
    (top, left), (bottom, right) = (band * zoom).round().astype(int)
    if not (fine := grey[top:bottom, left:right]).size:
        return None
    inside = interior[band[0, 0] : band[1, 0], x : x + width]
    light = (fine < half if dark_ground else fine > int(half)).view(np.uint8)
    light &= cv2.resize(inside, fine.shape[::-1], interpolation=cv2.INTER_NEAREST)
    contours = [
        one for one in cv2.findContours(light, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0] if len(one) > 12
    ]
    lengths = [cv2.arcLength(contour, True) / 2 for contour in contours]
    widths = (
        cv2.contourArea(contour) / length + 1 for contour, length in zip(contours, lengths, strict=True)
    )
    strokes = [width for width, length in zip(widths, lengths, strict=True) if length > 6 * width]
    return median(strokes) if len(strokes) >= 4 else None


def sharpness(ink: Ink, bone: np.ndarray) -> float | None:
    """Return the ratio of fine to coarser detail in the middle of a large bone; None for a small one.

    It is about 0.9 at the right scale, and 0.4 in a picture that was enlarged several times.
    """
    x, y, width, height = cv2.boundingRect(bone)
    if max(width, height) < 1.3 * STROKE_BAND_PX:
        return None
    left, top = (max(0, start + (side - STROKE_BAND_PX) // 2) for start, side in ((x, width), (y, height)))
    middle = np.s_[top : top + STROKE_BAND_PX, left : left + STROKE_BAND_PX]
    amount = ink.amount[middle]
    soft = cv2.GaussianBlur(amount, (0, 0), 1)
    fine, coarse = (
        cv2.meanStdDev(detail, mask=bone[middle])[1].item()
        for detail in (amount - soft, soft - cv2.GaussianBlur(soft, (0, 0), 2))
    )
    return fine / coarse if coarse > 0.01 else None
