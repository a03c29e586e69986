"""Breaking a bone, and wearing the broken edges."""

from collections.abc import Sequence

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.simulate.bone import Slab
from estampage.imaging.simulate.noise import noise_field, wander


def shatter(
    slab: Slab,
    rng: np.random.Generator,
    pieces: int,
    *,
    curves: Sequence[np.ndarray] = (),
    slant: float = 0.45,
) -> Slab:
    """Break a bone anew into about `pieces`, each crack ending at an older one.

    Cracks are chained from `curves`, stretches of real edges as (n, 2) millimetres, or else invented.
    They run across a piece's longer side, give or take `slant` radians.
    """
    labels = _whole(slab)
    for label in range(2, pieces + 1):
        areas = np.bincount(labels[::3, ::3].ravel())[1:].astype(float) ** 3
        region = (labels == 1 + rng.choice(len(areas), p=areas / areas.sum())).astype(np.uint8)
        x, y, width, height = cv2.boundingRect(region)
        centre = rng.uniform(0.33, 0.67, 2) * [width, height]
        angle = rng.normal(0 if height * rng.lognormal(0, 0.3) > width else np.pi / 2, slant)
        reach_mm = np.hypot(width, height) / slab.px_per_mm
        crack = _crack_mm(rng, 1.6 * reach_mm, curves)
        crack -= crack[len(crack) // 2]
        side = np.concatenate([crack, [2 * reach_mm * (1 + 1j), 2 * reach_mm * (-1 + 1j)]])
        side = side * np.exp(1j * angle) * slab.px_per_mm
        cut = masks.polygon_mask((height, width), np.column_stack([side.real, side.imag]) + centre)
        window = np.s_[y : y + height, x : x + width]
        labels[window][(cut & region[window]) > 0] = label
    return Slab(_worn(slab, labels, rng, rng.uniform(0.5, 1.4)), labels, slab.px_per_mm)


def _whole(slab: Slab) -> np.ndarray:
    return masks.shrink(masks.grow((slab.labels > 0).astype(np.uint8), slab.px_per_mm), slab.px_per_mm)


def _crack_mm(rng: np.random.Generator, length_mm: float, curves: Sequence[np.ndarray]) -> np.ndarray:
    """A crack that runs roughly along x, as complex numbers."""
    crack = np.zeros(1, complex)
    while crack[-1].real < length_mm:
        if curves:
            stretch = curves[int(rng.integers(len(curves)))][:: rng.choice([-1, 1])] @ [
                1,
                rng.choice([-1j, 1j]),
            ]
        else:
            steps = int(rng.integers(20, 60))
            heading = 0.22 * wander(rng, steps, 18) + rng.uniform(0.1, 0.4) * wander(rng, steps, 5)
            stretch = np.cumsum(0.5 * np.exp(1j * heading))
        chord = stretch[-1] - stretch[0]
        kink = np.exp(1j * rng.normal(0, 0.35)) * rng.uniform(0.8, 1.25)
        crack = np.concatenate([crack, crack[-1] + (stretch[1:] - stretch[0]) * abs(chord) / chord * kink])
    return crack


def _worn(slab: Slab, labels: np.ndarray, rng: np.random.Generator, wear: float) -> np.ndarray:
    """The ink, stopping short of each crack by an amount that each side has to itself."""
    ink, scale = slab.ink.copy(), slab.px_per_mm
    for label in np.unique(labels[::2, ::2])[1:]:
        x, y, width, height = cv2.boundingRect((labels == label).astype(np.uint8))
        window = np.s_[max(0, y - 2) : y + height + 2, max(0, x - 2) : x + width + 2]
        own, shape = labels[window] == label, labels[window].shape
        from_crack_mm = masks.depth((own | (labels[window] == 0)).astype(np.uint8)).clip(0, 1e3) / scale
        lost_mm = rng.uniform(0.25, 0.7) * np.exp(0.45 * noise_field(rng, shape, 4 * scale))
        chips = noise_field(rng, shape, rng.uniform(2.5, 7) * scale) - rng.uniform(0.6, 1.8)
        lost_mm = np.minimum(wear * (lost_mm + 1.6 * chips.clip(0)), 3.0)
        ragged_mm = rng.uniform(0.05, 0.25) * noise_field(rng, shape, rng.uniform(0.5, 1.2) * scale)
        kept = np.clip((from_crack_mm - lost_mm + ragged_mm) / rng.uniform(0.15, 0.6) + 0.5, 0, 1)
        ink[window][own] = (ink[window] * kept)[own]
    return ink
