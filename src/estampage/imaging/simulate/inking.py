"""Pieces that were worn and rubbed apart from each other, as those of two collections are."""

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.simulate.bone import Slab
from estampage.imaging.simulate.noise import noise_field

MARGIN_STEP_MM = 0.25
MARGIN_DEPTHS_MM = np.arange(-1.5, 3, MARGIN_STEP_MM)
"""The columns of a strip of real margin. Its rows run along the edge, `MARGIN_STEP_MM` apart."""


def rub_apart(slab: Slab, rng: np.random.Generator, margins: np.ndarray) -> Slab:
    """Give each piece its own ink, and widen the gaps between them to as much as 3 mm.

    `margins` is a long strip of real edges, straightened: the share of the ink that each point keeps.
    """
    ink, scale = slab.ink.copy(), slab.px_per_mm
    widening_mm = 1.2 * rng.random() ** 2
    for label in np.unique(slab.labels[::2, ::2])[1:]:
        x, y, width, height = cv2.boundingRect((slab.labels == label).astype(np.uint8))
        window = np.s_[max(0, y - 2) : y + height + 2, max(0, x - 2) : x + width + 2]
        own = slab.labels[window] == label
        depth_mm = masks.depth(own.astype(np.uint8)).clip(0, 1e3) / scale
        depth_mm -= widening_mm * np.exp(0.3 * noise_field(rng, own.shape, 12 * scale))
        amount = ink[window] * own / np.float32(255)
        if rng.random() < 0.25:
            amount = _heavier(amount, rng, scale)
        if rng.random() < 0.45:
            amount *= _drier(depth_mm, rng, scale)
        borrowed = rng.random() < 0.6
        amount *= _margin(depth_mm, rng, scale, margins) if borrowed else (3 * depth_mm + 0.5).clip(0, 1)
        ink[window][own] = (255 * amount[own]).astype(np.uint8)
    return Slab(ink, slab.labels, scale)


def _heavier(amount: np.ndarray, rng: np.random.Generator, px_per_mm: float) -> np.ndarray:
    """Wet ink fills the pores and narrows the strokes. A hand copy, once filled in, looks much the same."""
    soft = cv2.GaussianBlur(amount, (0, 0), rng.uniform(0.1, 0.3) * px_per_mm)
    return np.asarray(((soft - 0.15) / rng.uniform(0.35, 0.6)).clip(0, 1))


def _drier(depth_mm: np.ndarray, rng: np.random.Generator, px_per_mm: float) -> np.ndarray:
    """A dry pad inks only the high spots, and least where the bone curves away towards an edge."""
    shape = depth_mm.shape
    patches, slopes = (noise_field(rng, shape, rng.uniform(12, 30) * px_per_mm) for _ in range(2))
    dryness = rng.uniform(0, 0.22) * np.exp(0.5 * patches)
    dryness += rng.uniform(0, 0.4) * slopes.clip(0) * np.exp(-depth_mm.clip(0) / rng.uniform(2, 8))
    grit = noise_field(rng, shape, rng.uniform(0.22, 0.6) * px_per_mm, stretch=rng.uniform(1, 1.5))
    return np.asarray((1 - dryness.clip(0, 0.8) * (1 + rng.uniform(0.5, 2) * grit)).clip(0, 1))


def _margin(
    depth_mm: np.ndarray, rng: np.random.Generator, px_per_mm: float, margins: np.ndarray
) -> np.ndarray:
    """A stretch of the real margins, wound once round the piece."""
    height, width = depth_mm.shape
    y, x = np.ogrid[-height / 2 : height / 2, -width / 2 : width / 2]
    rows = int(1.7 * (height + width) / px_per_mm / MARGIN_STEP_MM) + 1
    strip = np.take(margins, rng.integers(len(margins)) + np.arange(rows), axis=0, mode="wrap")
    along = (np.arctan2(y, x) / (2 * np.pi) + 0.5) * (rows - 1)
    across = ((depth_mm - 0.3) / rng.uniform(0.5, 1.1) - MARGIN_DEPTHS_MM[0]) / MARGIN_STEP_MM
    places = (across.clip(0, len(MARGIN_DEPTHS_MM) - 1).astype(np.float32), along.astype(np.float32))
    return cv2.remap(strip, *places, cv2.INTER_LINEAR)
