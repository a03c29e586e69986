"""Telling a piece from what it lies on: uneven grey paper, or a photographer's cloth."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging.levels import border, grey_percentile, percentile
from estampage.imaging.shades import without_shades

FAINTEST_INK = 0.12
"""Darkness, as a share of the paper's brightness, below which a page counts as blank."""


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
    yy, xx = np.repeat(y[::step], len(x[::step])), np.tile(x[::step], len(y[::step]))
    terms = np.array([np.ones_like(xx), xx, yy, xx * xx, xx * yy, yy * yy])
    values = grey[::step, ::step].ravel().astype(np.float32)
    level = grey_percentile(grey, 70, (grey >= threshold).view(np.uint8))
    paper, fit = values >= level * 0.85, np.zeros(6)
    for _ in range(3):
        # The ridge keeps the surface flat where the bone hides nearly all of the paper.
        known = terms * paper
        fit = np.linalg.solve(known @ terms.T + 2 * np.eye(6), known @ (values - level))
        paper = values > (level + fit.astype(np.float32) @ terms) * 0.94
    c, x, y = fit.astype(np.float32), x[None], y[:, None]
    surface = (c[4] * y) * x
    surface += level + c[0] + c[1] * x + c[3] * x * x
    surface += (c[2] + c[5] * y) * y
    return np.maximum(surface, 1, out=surface)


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
    light = grey > threshold
    if light.all() or not light.any():
        return Ink(np.zeros(grey.shape, np.float32), 0.0, False)
    dark_ground = bool(border(light).mean() < 0.12)
    if dark_ground and (page := _page_within(light)) is not None:
        grey, dark_ground = np.where(page, grey, np.median(grey[light])).astype(np.uint8), False
    if dark_ground:
        grey, threshold = 255 - grey, 255 - threshold
    darkness = 1 - _without_gutter(grey / _paper_brightness(grey, threshold))
    if px_per_mm and not dark_ground:
        darkness = without_shades(darkness, px_per_mm, pasted=pasted)
    if colour is not None:
        # Bone can be as bright as its ground, and differ only in hue.
        hue = cv2.cvtColor(colour, cv2.COLOR_RGB2LAB)[..., 1:].astype(np.float32)
        unlike = np.linalg.norm(hue - np.median(border(hue), axis=0), axis=2)
        darkness = np.maximum(darkness, np.minimum(unlike - 8, 30) / 50 * (unlike > 8))
    lighter = darkness[darkness < 0]
    noise = -percentile(lighter, 50) * 1.5 if lighter.size else 0.0
    inked = darkness[darkness > max(FAINTEST_INK, 5 * noise)]
    if inked.size < 20:
        return Ink(np.zeros(grey.shape, np.float32), 0.0, dark_ground)
    full = percentile(inked, 80)
    return Ink(darkness / np.float32(full), noise / full, dark_ground)
