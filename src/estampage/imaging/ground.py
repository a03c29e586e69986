"""Telling a piece from what it lies on: uneven grey paper, or a photographer's cloth."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging.levels import border, grey_percentile, percentile
from estampage.imaging.shades import without_shades

FAINTEST_INK = 0.12
"""Darkness, as a share of the paper's brightness, below which a page counts as blank."""

_X_POWER, _Y_POWER = np.array([[0, 1, 0, 2, 1, 0], [0, 0, 1, 0, 1, 2]])
"""In each of the six terms of a quadratic surface."""
_RIDGE = 2 * np.eye(6, dtype=np.float32)
"""Keeps that surface flat where the bone hides nearly all of the paper."""


@dataclass(frozen=True, eq=False)
class Ink:
    """How far each pixel stands out from the ground: 0 for the ground, about 1 for full ink."""

    amount: np.ndarray
    noise: float
    dark_ground: bool


def _paper_brightness(grey: np.ndarray, threshold: float) -> np.ndarray:
    """A quadratic surface through the paper, which follows a page that darkens towards its gutter."""
    step = max(1, max(grey.shape) // 48)
    y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in grey.shape)
    x_powers, y_powers = np.array([x**0, x, x * x]), np.array([y**0, y, y * y])
    terms = (y_powers[_Y_POWER, ::step, None] * x_powers[_X_POWER, None, ::step]).reshape(6, -1)
    level = grey_percentile(grey, 70, least=int(threshold))
    above = grey[::step, ::step].ravel() - np.float32(level)
    paper = above >= -0.15 * level
    for _ in range(3):
        known = terms * paper.astype(np.float32)
        fit = cv2.solve(known @ terms.T + _RIDGE, (known @ above)[:, None])[1].ravel()
        paper = above > 0.94 * (fit @ terms) - 0.06 * level
    y = y[:, None]
    surface = (fit[1] + fit[4] * y) * x
    surface += level + fit[0] + fit[3] * x * x
    surface += (fit[2] + fit[5] * y) * y
    return np.maximum(surface, 1, out=surface) if surface.min() < 1 else surface


def _without_gutter(brightness: np.ndarray) -> np.ndarray:
    """Lift a soft shadow that runs the whole length of one side of the page."""
    for view in (brightness, brightness.T):
        margin = view.shape[1] // 10 + 1
        for side in (view[:, :margin], view[:, -margin:]):
            sample = np.sort(side[::3], axis=0)
            lightest = sample[round(0.92 * (len(sample) - 1))]
            shaded = (lightest > 0.5) & (lightest < 0.97)
            if shaded.any():
                side[:, shaded] = np.minimum(side[:, shaded] / lightest[shaded], 1)
    return brightness


def _page_within(light: np.ndarray) -> np.ndarray | None:
    """The mask of a rectangular page lying on a dark scanner bed, if that is what the picture shows."""
    contours, _ = cv2.findContours(light.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    page = max(contours, key=cv2.contourArea)
    area, (width, height) = cv2.contourArea(page), cv2.minAreaRect(page)[1]
    if area < 0.5 * light.size or area < 0.96 * width * height:
        return None
    mask = cv2.fillPoly(np.zeros(light.shape, np.uint8), [page], 1)
    return cv2.erode(mask, np.ones((5, 5), np.uint8)) > 0


def measure_ink(
    grey: np.ndarray, px_per_mm: float = 0.0, colour: np.ndarray | None = None, *, pasted: bool = False
) -> Ink:
    """Separate the ground from a uint8 picture of either polarity. `colour` helps with photographs.

    Given the scale, shadows on the paper are lifted too. A `pasted` picture is a catalogue's page, or part
    of one, which may hold papers of several greys.
    """
    threshold, _ = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    light = grey > int(threshold)
    if light.all() or not light.any():
        return Ink(np.zeros(grey.shape, np.float32), 0.0, False)
    dark_ground = bool(border(light).mean() < 0.12)
    if dark_ground and (page := _page_within(light)) is not None:
        grey, dark_ground = np.where(page, grey, np.median(grey[light])).astype(np.uint8), False
    if dark_ground:
        grey, threshold = 255 - grey, 255 - threshold
    darkness = _paper_brightness(grey, threshold)
    np.subtract(1, _without_gutter(np.divide(grey, darkness, out=darkness)), out=darkness)
    if px_per_mm and not dark_ground:
        darkness = without_shades(darkness, px_per_mm, pasted=pasted)
    if colour is not None:
        # Bone can be as bright as its ground, and differ only in hue.
        _, a, b = cv2.split(cv2.cvtColor(colour, cv2.COLOR_RGB2LAB))
        unlike = cv2.magnitude(*(hue - np.float32(np.median(border(hue))) for hue in (a, b)))
        darkness = np.maximum(darkness, (unlike - 8).clip(0, 30) / 50)
    sample = darkness[:: darkness.size // 20_000 | 1]
    lighter = sample[sample < 0]
    noise = -percentile(lighter, 50) * 1.5 if lighter.size else 0.0
    inked = darkness[darkness > max(FAINTEST_INK, 5 * noise)]
    if inked.size < 20:
        return Ink(np.zeros(grey.shape, np.float32), 0.0, dark_ground)
    full = percentile(inked, 80)
    return Ink(darkness / np.float32(full), noise / full, dark_ground)
