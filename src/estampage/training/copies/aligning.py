"""Bend a published hand copy until its lines lie on the light lines of its rubbing."""

from itertools import product

import cv2
import numpy as np

from estampage.copies.network import toned
from estampage.imaging import masks

COPY_DPI = 240
CELL_PX = 12
ROUNDS = ((12, 2, 6.0), (6, 2, 2.5), (3, 1, 1.3))
"""Coarse to fine: the furthest shift and its step in pixels, and the blur in cells that ties neighbours."""


def align_copy(rubbing: np.ndarray, copy: np.ndarray) -> np.ndarray:
    """Warp a grey `copy` at `COPY_DPI` onto a grey `rubbing` of the same frame, at any resolution."""
    height, width = copy.shape
    relief = cv2.morphologyEx(toned(rubbing), cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8))
    relief = np.sqrt(relief + 0.02)  # A faint stroke counts nearly as much as a bright break.
    ridges = cv2.GaussianBlur(relief, (0, 0), 0.6) - cv2.GaussianBlur(relief, (0, 0), 2.5)
    ridges = cv2.resize(ridges, (width, height), interpolation=cv2.INTER_CUBIC)

    depth = masks.depth((copy < 128).view(np.uint8))
    rows, columns = np.nonzero((depth > 0) & (depth >= cv2.dilate(depth, np.ones((3, 3))) - 0.3))
    rows, columns = rows[::3], columns[::3]
    grid = (-(-height // CELL_PX), -(-width // CELL_PX))
    cells = rows // CELL_PX * grid[1] + columns // CELL_PX
    weights = np.bincount(cells, minlength=grid[0] * grid[1]).reshape(grid).astype(np.float32)

    flow = np.zeros((*grid, 2), np.float32)
    for reach_px, step_px, blur_cells in ROUNDS:
        shifts = np.array(list(product(range(-reach_px, reach_px + 1, step_px), repeat=2)), np.float32)
        x, y = (np.stack([columns, rows]) + flow.reshape(-1, 2)[cells].T).astype(np.float32)[:, None]
        support = cv2.GaussianBlur(weights, (0, 0), blur_cells) + 0.2
        fits = []
        for dx, dy in shifts:
            under = ridges[
                (y + dy).round().astype(int).clip(0, height - 1),
                (x + dx).round().astype(int).clip(0, width - 1),
            ]
            summed = np.bincount(cells, under[0], weights.size).reshape(grid).astype(np.float32)
            fit = cv2.GaussianBlur(summed, (0, 0), blur_cells) / support
            fits.append(fit - 0.012 * np.hypot(dx, dy) / reach_px)
        best = shifts[np.argmax(fits, axis=0)]
        flow += (
            cv2.GaussianBlur(best * support[..., None], (0, 0), blur_cells / 2)
            / cv2.GaussianBlur(support, (0, 0), blur_cells / 2)[..., None]
        )

    source = -cv2.resize(flow, None, fx=CELL_PX, fy=CELL_PX)[:height, :width]
    source[..., 0] += np.arange(width)
    source[..., 1] += np.arange(height)[:, None]
    return cv2.remap(copy, source, None, cv2.INTER_LINEAR, borderValue=255)
