"""What else befalls the pieces of a broken bone: further losses, and the speckle of another rubbing."""

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.simulate import Slab
from estampage.imaging.simulate.noise import noise_field
from estampage.joins.pieces import FULL_INK, PX_PER_MM, Piece

LARGEST_SPECK_MM2 = 0.45
SMALLEST_SPECKLE_MM = 5


def lose_ends(slab: Slab, rng: np.random.Generator) -> Slab:
    """Break an end off most pieces, so that their corners and outlines no longer line up."""
    labels = slab.labels.copy()
    y, x = (axis.astype(np.float32) for axis in np.ogrid[: labels.shape[0], : labels.shape[1]])
    for label in range(1, slab.labels.max() + 1):
        own = (slab.labels == label).astype(np.uint8)
        seam = np.argwhere(cv2.dilate(own, None) & (slab.labels > 0) & (1 - own)) @ [1j, 1]
        if len(seam) < 10 * slab.px_per_mm or rng.random() < 0.25:
            continue
        heading = np.exp(0.5j * np.angle(np.sum((seam - seam.mean()) ** 2))) * rng.choice([-1, 1])
        cut = seam[np.argsort((seam / heading).real)[int(rng.uniform(0.7, 0.95) * len(seam))]]
        heading *= np.exp(1j * rng.normal(0, 0.3))
        beyond_px = (x - cut.real) * heading.real + (y - cut.imag) * heading.imag
        beyond_px += rng.uniform(0.2, 0.9) * slab.px_per_mm * noise_field(rng, own.shape, 8 * slab.px_per_mm)
        labels[(own > 0) & (beyond_px > 0)] = 0
    return Slab(slab.ink, labels, slab.px_per_mm)


def speckle_of(piece: Piece) -> np.ndarray | None:
    """The largest square of a piece's pores without its strokes, as the share of ink that they take away."""
    depth = masks.depth(piece.mask())
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    reach = int(min(0.7 * depth.max() - PX_PER_MM, 12 * PX_PER_MM))
    if 2 * reach < SMALLEST_SPECKLE_MM * PX_PER_MM:
        return None
    square = piece.ink[y - reach : y + reach, x - reach : x + reach]
    light = cv2.morphologyEx(square, cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8)) / np.float32(FULL_INK)
    _, marks, stats, _ = cv2.connectedComponentsWithStats((light > 0.25).astype(np.uint8))
    large = (stats[:, cv2.CC_STAT_AREA] > LARGEST_SPECK_MM2 * PX_PER_MM**2)[marks] & (marks > 0)
    return np.asarray(light.clip(0, 1) * (1 - masks.grow(large.astype(np.uint8), 2)))
