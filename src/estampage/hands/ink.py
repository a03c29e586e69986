"""Find the strokes in the picture of one sign, whatever its polarity, brightness and margins."""

from collections.abc import Sequence

import cv2
import numpy as np

from estampage.imaging.levels import border, grey_percentile

MIN_CONTRAST = 8
MIN_SIDE_PX = 5
SPECK_SHARE = 0.02


def is_blank(grey: np.ndarray) -> bool:
    """Whether a picture is too flat or too small to hold a stroke."""
    return max(grey.shape) < MIN_SIDE_PX or int(np.ptp(grey)) < MIN_CONTRAST


def dark_on_light(pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Invert the pictures (uint8) whose strokes are lighter than their ground.

    Strokes cover less of a picture than its ground does, and less still of its border. Where that
    does not settle it (a tight crop, a sign at the edge of a rubbing), a picture follows the majority.
    """
    shares = np.array([_dark_shares(grey) for grey in pictures]).reshape(-1, 2)
    area, border = shares.T
    usually_light = np.count_nonzero(area > 0.5) > len(area) / 2
    surely_dark = (area < 0.35) & (border <= area)
    surely_light = (area > 0.65) & (border >= area)
    light = surely_light | (usually_light & ~surely_dark)
    return [255 - grey if invert else grey for grey, invert in zip(pictures, light, strict=True)]


def crop_to_ink(grey: np.ndarray) -> np.ndarray:
    """Cut a dark-on-light picture to the box of its strokes, ignoring specks."""
    dark = _dark(grey)
    count, marks = cv2.connectedComponents(dark.view(np.uint8))
    if count == 1:
        return grey
    if count > 2:
        areas = np.bincount(marks[dark])
        dark = (areas >= SPECK_SHARE * areas.max()).take(marks)
    left, top, width, height = cv2.boundingRect(dark.view(np.uint8))
    return grey[top : top + height, left : left + width]


def tones(grey: np.ndarray) -> tuple[float, float]:
    """Return the grey of the strokes' cores and of the ground in a dark-on-light picture."""
    dark = _dark(grey)
    if dark.all() or not dark.any():
        return 0.0, 255.0
    return grey_percentile(grey, 20, dark.view(np.uint8)), grey_percentile(grey, 50, (~dark).view(np.uint8))


def mottle(grey: np.ndarray) -> float:
    """How uneven a dark-on-light picture's ground is for its contrast: paper 0, a rubbing 0.15."""
    stroke, ground = tones(grey)
    clear = grey[cv2.dilate(_dark(grey).astype(np.uint8), np.ones((5, 5), np.uint8)) == 0]
    if not len(clear):
        return 0.0
    return (grey_percentile(clear, 90) - grey_percentile(clear, 10)) / (ground - stroke)


def centred(grey: np.ndarray, side_px: int, margin_px: int = 0) -> np.ndarray:
    """Scale the strokes of a dark-on-light picture to fill a square of their ground's grey."""
    return _on_square(crop_to_ink(grey), tones(grey)[1], side_px, margin_px)


def coverage(grey: np.ndarray, side_px: int, margin_px: int) -> np.ndarray:
    """Return `centred` as 0 for ground to 1 for stroke: brightness, contrast and resolution are gone."""
    stroke, ground = tones(grey)
    shares = ((ground - np.arange(256, dtype=np.float32)) / (ground - stroke)).clip(0, 1)
    return cv2.LUT(_on_square(crop_to_ink(grey), ground, side_px, margin_px), shares)


def _on_square(crop: np.ndarray, ground: float, side_px: int, margin_px: int) -> np.ndarray:
    scale = (side_px - 2 * margin_px) / max(crop.shape)
    height, width = (max(1, round(length * scale)) for length in crop.shape)
    square = np.full((side_px, side_px), round(ground), np.uint8)
    top, left = (side_px - height) // 2, (side_px - width) // 2
    square[top : top + height, left : left + width] = cv2.resize(
        crop, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    return square


def _dark(grey: np.ndarray) -> np.ndarray:
    threshold, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    return grey <= int(threshold)


def _dark_shares(grey: np.ndarray) -> tuple[float, float]:
    dark = _dark(grey)
    edge = border(dark)
    return np.count_nonzero(dark) / dark.size, np.count_nonzero(edge) / edge.size
