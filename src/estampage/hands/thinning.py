"""Thin a stack of masks to their middle lines, all in one pass.

scikit-image's `skeletonize` takes one mask at a time, and loading it costs as much as measuring 500 signs.
"""

from itertools import cycle

import cv2
import numpy as np

# The (row, column) steps to a pixel's neighbours, clockwise from above. Each is a bit of its neighbourhood.
_STEPS = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
_BITS = (1 << np.arange(8)).astype(np.uint8)


def _zhang_suen(ring: np.ndarray) -> np.ndarray:
    """Say for each neighbourhood whether its pixel goes, by Zhang and Suen's rule.

    It needs three neighbours, which spares diagonal lines. One corner stays, or a square would vanish.
    """
    count, runs = ring.sum(axis=0), (~ring & np.roll(ring, -1, axis=0)).sum(axis=0)
    above, _, right, _, below, _, left, _ = ring
    stays = right & below & (above | left | (count == 3))
    return np.asarray((runs == 1) & (count >= 3) & (count <= 6) & ~stays)


def _guo_hall(ring: np.ndarray) -> np.ndarray:
    """Say for each neighbourhood whether its pixel goes, by Guo and Hall's rule."""
    sides, corners, next_sides = ring[::2], ring[1::2], np.roll(ring[::2], -1, axis=0)
    keeps_whole = (~sides & (corners | next_sides)).sum(axis=0) == 1
    pairs = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    above, above_right, right, below_right = ring[:4]
    faces_outwards = ~(right & (above | above_right | ~below_right))
    return np.asarray(keeps_whole & (pairs >= 2) & (pairs <= 3) & faces_outwards)


_RING = np.arange(256) & _BITS[:, None] > 0
# The first rule keeps to the middle of a stroke. The second clears the steps that it leaves, which would
# pass for junctions. Each works from opposite sides in turn.
_STAGES = [(rule(_RING), rule(np.roll(_RING, 4, axis=0))) for rule in (_zhang_suen, _guo_hall)]


def thinned(masks: np.ndarray) -> np.ndarray:
    """Return the skeleton of each of the boolean (masks, rows, columns)."""
    padded = np.pad(masks, ((0, 0), (1, 1), (1, 1)))
    kernel, width = np.zeros((3, 3), np.float32), padded.shape[2]
    kernel[tuple(_STEPS.T + 1)] = _BITS
    neighbourhoods = cv2.filter2D(padded.view(np.uint8).reshape(-1, width), -1, kernel).ravel()
    left = np.flatnonzero(padded)
    for passes in _STAGES:
        idle_passes = 0
        for removable in cycle(passes):
            goes = removable.take(neighbourhoods.take(left))
            gone, left = left.compress(goes), left.compress(~goes)
            idle_passes = 0 if len(gone) else idle_passes + 1
            if idle_passes == len(passes):
                break
            for step, bit in zip(_STEPS @ (width, 1), _BITS, strict=True):
                neighbourhoods[gone - step] -= bit
    skeletons = np.zeros_like(padded)
    skeletons.put(left, True)
    return skeletons[:, 1:-1, 1:-1].copy()
