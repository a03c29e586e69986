"""Breaking whole rubbings into pieces, and showing each as another rubbing of it might look."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from estampage.imaging import masks
from estampage.properties import plastron
from estampage.properties.shell_place import MOST_PX_PER_MM, centre_px, window_of
from estampage.training.place.shells import Whole

SMALLEST_MM2 = 150
_COARSE = 2
"""Breaks are found in a picture so many times smaller."""


@dataclass(frozen=True, eq=False)
class Cut:
    """One piece of a whole rubbing."""

    whole: Whole
    box: tuple[slice, slice]
    mask: np.ndarray

    @property
    def area_mm2(self) -> float:
        return np.count_nonzero(self.mask) / MOST_PX_PER_MM**2

    def on_drawing(self, points_px: np.ndarray) -> np.ndarray:
        """Convert points of the mask to the drawing of the plastron."""
        matrix = self.whole.to_drawing
        assert matrix is not None
        corner = np.array([self.box[1].start, self.box[0].start])
        return np.asarray((points_px + corner) @ matrix[:, :2].T + matrix[:, 2])


def uncut(whole: Whole) -> Cut:
    return Cut(whole, (slice(0, None), slice(0, None)), whole.mask)


def break_up(whole: Whole, usual_mm2: float, rng: np.random.Generator) -> list[Cut]:
    """Break a rubbing into pieces of about that area: along white lines and sutures, or straight."""
    size = [side // _COARSE for side in whole.ink.shape[::-1]]
    white = 1 - cv2.resize(whole.ink, size, interpolation=cv2.INTER_AREA).clip(0, 1)
    body = cv2.resize(whole.mask, size, interpolation=cv2.INTER_NEAREST) > 0
    # Capped at times, so that a thin suture parts pieces as readily as a broad groove.
    height = np.minimum(cv2.GaussianBlur(white, (0, 0), 0.8), rng.choice([0.2, 1]))
    if whole.to_drawing is not None and rng.random() < 0.4:
        height = 0.5 * height + 0.5 * _sutures(whole.to_drawing, size)
    seeds, count = np.zeros(body.shape, int), max(2, round(uncut(whole).area_mm2 / usual_mm2))
    seeds.flat[rng.choice(np.flatnonzero(body), count)] = np.arange(1, count + 1)
    parts = watershed(height, seeds, mask=body, compactness=rng.choice([0, 0, 0.0005, 0.003, 0.03]))
    parts = cv2.resize(parts.astype(np.uint16), whole.ink.shape[::-1], interpolation=cv2.INTER_NEAREST)
    cuts = []
    for number, box in enumerate(ndimage.find_objects(parts), 1):
        if box and (own := (parts[box] == number)).sum() > SMALLEST_MM2 * MOST_PX_PER_MM**2:
            # A piece ends with its ink, not in the middle of the line that it was parted along.
            inked = np.pad((own & (whole.ink[box] > 0.4)).astype(np.uint8), 8)
            inked = cv2.medianBlur(masks.bridge(inked, 2 * MOST_PX_PER_MM), 5)[8:-8, 8:-8]
            if rings := masks.outer_contours(inked):
                cuts.append(Cut(whole, box, masks.filled(own.shape, rings[:1])))
    return [cut for cut in cuts if cut.area_mm2 > SMALLEST_MM2]


def _sutures(to_drawing: np.ndarray, size: list[int]) -> np.ndarray:
    """Draw the usual sutures on a plate as broad ridges, along which its own lines can lead a break."""
    to_plate = cv2.invertAffineTransform(to_drawing) / _COARSE
    lines = [(line @ to_plate[:, :2].T + to_plate[:, 2]).astype(np.int32) for line in plastron.SUTURES]
    return cv2.GaussianBlur(cv2.polylines(np.zeros(size[::-1], np.float32), lines, False, 1, 5), (0, 0), 3)


def shown_again(cut: Cut, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
    """Turn, scale, mirror and re-ink a piece.

    Gives its window, its centre on the drawing and the shell's length: NaN where the place is unknown.
    """
    size, flip = np.exp(rng.normal(0, 0.1)), rng.choice([-1, 1])
    zoom = min(1.0, 120 / max(cut.mask.shape))
    layers = np.dstack([cut.whole.ink[cut.box], cut.mask]).astype(np.float32)
    layers = cv2.resize(layers, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    side = round(1.25 * max(layers.shape))
    linear = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 8), 1)[:, :2] * [
        flip * np.exp(rng.normal(0, 0.06)),
        1,
    ]
    matrix = np.column_stack([linear, side / 2 - linear @ np.array(layers.shape[1::-1]) / 2])
    ink, mask = cv2.split(cv2.warpAffine(layers, matrix, (side, side)))

    def noise(cells: int) -> np.ndarray:
        return cv2.resize(rng.standard_normal((cells, cells), np.float32), (side, side))

    ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.3, 0.9)).clip(0, 1.2) ** np.float32(
        np.exp(rng.normal(0, 0.4))
    )
    ink *= 1 + 0.08 * noise(4) + np.float32(rng.exponential(0.035)) * noise(side // 2)
    if rng.random() < 0.2:
        ink *= (rng.uniform(1.2, 2.5) - noise(side // 3) - noise(5) / 2).clip(0.2, 1)
    window = window_of(ink, (mask > 0.5).astype(np.uint8), MOST_PX_PER_MM * zoom / size)
    if cut.whole.to_drawing is None:
        return window, np.full(2, np.nan), np.nan
    return window, cut.on_drawing(centre_px(cut.mask)) * [flip, 1], cut.whole.length_mm * size
