"""Parting a rubbing of a mended bone where it shows white lines: real cracks, sutures and grooves."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.simulate.bone import Slab

SMALLEST_CORE_MM2 = 25.0
REACH_MM = 4.5
"""A piece ends at most this far from its core."""
FAINTEST_BONE = 110
"""Of uint8 ink."""
NO_PIECE = 255
"""The label of bone that only one of two rubbings shows."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """One rubbing of a whole bone."""

    ink: np.ndarray
    """uint8, as `Slab.ink`."""
    on_bone_px: np.ndarray
    """(rows, columns, 2) float32: the x and y at which each pixel lay on the bone, since paper stretches."""

    @classmethod
    def unstretched(cls, ink: np.ndarray) -> "Sheet":
        return cls(ink, pixel_places(ink.shape))


def pixel_places(shape: tuple[int, ...]) -> np.ndarray:
    """Give each pixel's own x and y, as a (rows, columns, 2) float32 map for `cv2.remap`."""
    y, x = np.indices(shape, np.float32)
    return np.dstack([x, y])


def find_cores(ink: np.ndarray, px_per_mm: float, rng: np.random.Generator) -> np.ndarray:
    """Label the patches of firm ink that white lines keep apart, in a uint8 picture of ink.

    How faint or broken a line may be is drawn at random, so each call parts the bone a little differently.
    The labels are uint8, the largest patch first. They stay clear of the lines, which `grow_cores` finds.
    """
    soft = cv2.GaussianBlur(ink, (0, 0), 0.13 * px_per_mm)
    firm = soft > rng.uniform(0.55, 0.78) * np.median(soft[::4, ::4][soft[::4, ::4] > 100])
    # Pores and lone signs part nothing.
    _, marks, stats, _ = cv2.connectedComponentsWithStats((~firm).view(np.uint8))
    firm |= (stats[:, cv2.CC_STAT_AREA] < rng.uniform(2, 12) * px_per_mm**2)[marks]
    inner = masks.shrink(firm.view(np.uint8), rng.uniform(0.45, 1.15) * px_per_mm)
    count, patches, stats, _ = cv2.connectedComponentsWithStats(inner, connectivity=4)
    areas_mm2 = stats[:, cv2.CC_STAT_AREA] / px_per_mm**2
    kept = 1 + np.argsort(-areas_mm2[1:])[: min(NO_PIECE - 1, np.sum(areas_mm2[1:] >= SMALLEST_CORE_MM2))]
    labels = np.zeros(count, np.uint8)
    labels[kept] = 1 + np.arange(len(kept))
    return labels[patches]


def grow_cores(ink: np.ndarray, cores: np.ndarray, px_per_mm: float) -> np.ndarray:
    """Grow labelled cores until they meet along the lightest lines of a uint8 picture of ink."""
    from skimage.segmentation import watershed

    anywhere = (cores > 0).view(np.uint8)
    # Flooding only the ground between the cores takes a fifth of the time.
    between = masks.grow(anywhere, REACH_MM * px_per_mm) > masks.shrink(anywhere, 1.5)
    height = 255 - cv2.GaussianBlur(ink, (0, 0), 0.2 * px_per_mm)
    return np.maximum(cores, watershed(height, cores * between, mask=between).astype(np.uint8))


def part_sheet(sheet: Sheet, cores: np.ndarray, px_per_mm: float) -> Slab:
    """Part a sheet along its own white lines, into the pieces whose `cores` were found in another rubbing.

    A piece that this sheet does not show is left out, and so is bone that has no core.
    """
    moved = cv2.remap(cores, sheet.on_bone_px, None, cv2.INTER_NEAREST)
    inked = cv2.blur(sheet.ink, (round(px_per_mm),) * 2) > FAINTEST_BONE
    shown = np.bincount(moved[::2, ::2].ravel(), inked[::2, ::2].ravel(), 256)
    own = moved * (inked & (shown > 0.75 * np.bincount(moved[::2, ::2].ravel(), minlength=256))[moved])
    far = masks.depth((own == 0).view(np.uint8)) > REACH_MM * px_per_mm
    own[far & inked] = NO_PIECE
    labels = grow_cores(sheet.ink, own, px_per_mm)
    # The wax in a mended gap prints grey. It belongs to neither piece, and both would show the cut.
    firm = masks.grow((cv2.blur(sheet.ink, (2, 2)) > FAINTEST_BONE).view(np.uint8), 1)
    return Slab(sheet.ink * firm, labels * (labels != NO_PIECE), px_per_mm)
