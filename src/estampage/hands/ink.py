"""Find the strokes in the picture of one sign, whatever its polarity, brightness and margins."""

from collections.abc import Sequence

import cv2
import numpy as np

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
    _, _, stats, _ = cv2.connectedComponentsWithStats(_dark(grey).astype(np.uint8))
    marks = stats[1:]
    if not len(marks):
        return grey
    marks = marks[marks[:, cv2.CC_STAT_AREA] >= SPECK_SHARE * marks[:, cv2.CC_STAT_AREA].max()]
    left, top = marks[:, :2].min(axis=0)
    right, bottom = (marks[:, :2] + marks[:, 2:4]).max(axis=0)
    return grey[top:bottom, left:right]


def tones(grey: np.ndarray) -> tuple[float, float]:
    """The grey of the strokes' cores and of the ground in a dark-on-light picture."""
    dark = _dark(grey)
    if dark.all() or not dark.any():
        return 0.0, 255.0
    return float(np.percentile(grey[dark], 20)), float(np.median(grey[~dark]))


def mottle(grey: np.ndarray) -> float:
    """How uneven a dark-on-light picture's ground is for its contrast: paper 0, a rubbing 0.15."""
    stroke, ground = tones(grey)
    clear = grey[cv2.dilate(_dark(grey).astype(np.uint8), np.ones((5, 5), np.uint8)) == 0]
    return float(np.ptp(np.percentile(clear, (10, 90)))) / (ground - stroke) if len(clear) else 0.0


def centred(grey: np.ndarray, side_px: int, margin_px: int = 0) -> np.ndarray:
    """The strokes of a dark-on-light picture, scaled to fill a square of their ground's grey."""
    crop = crop_to_ink(grey)
    scale = (side_px - 2 * margin_px) / max(crop.shape)
    height, width = (max(1, round(length * scale)) for length in crop.shape)
    square = np.full((side_px, side_px), round(tones(grey)[1]), np.uint8)
    top, left = (side_px - height) // 2, (side_px - width) // 2
    square[top : top + height, left : left + width] = cv2.resize(
        crop, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    return square


def coverage(grey: np.ndarray, side_px: int, margin_px: int) -> np.ndarray:
    """`centred`, as 0 for ground to 1 for stroke: brightness, contrast and resolution are gone."""
    stroke, ground = tones(grey)
    square = centred(grey, side_px, margin_px).astype(np.float32)
    return np.clip((ground - square) / (ground - stroke), 0, 1)


def _dark(grey: np.ndarray) -> np.ndarray:
    threshold, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    return grey <= threshold


def _dark_shares(grey: np.ndarray) -> tuple[float, float]:
    dark = _dark(grey)
    border = np.concatenate([dark[0], dark[-1], dark[:, 0], dark[:, -1]])
    return float(dark.mean()), float(border.mean())
