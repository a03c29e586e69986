"""Compare intricate line drawings, such as Maya glyphs, detail by detail.

The encoder's small frame loses their inner lines. Here the early layers of an ImageNet network describe each
cell of a grid, and a cell may match any cell next to its place in the other drawing.
"""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from estampage.models import open_network, shipped
from estampage.parallel import in_blocks
from estampage.progress import Progress
from estampage.signs.catalogue import Catalogue
from estampage.signs.framing import is_drawing, shrink, trim
from estampage.signs.matching import Index, describe_catalogue, unit

NETWORK, LAYERS = shipped("dhf.onnx"), ["layer2a", "layer2b"]
SIDE_PX, GRID, CHANNELS = 96, 8, 96
INTRICATE = 7.5
"""The length of a drawing's edges over its size. Oracle-bone signs have 5 to 7, and Maya glyphs 9 to 12."""
SAMPLE = 200
SHIFT_COST = 0.01
CELL_WEIGHTS = np.pad(np.ones((GRID - 2, GRID - 2), np.float32), 1, constant_values=0.35)
"""The outer cells count for less: most glyphs have the same rounded frame."""
CROWD, CROWD_SHARE = 10, 0.5


def is_intricate(catalogue: Catalogue) -> bool:
    """Whether a catalogue is mostly of drawings, with many lines each."""
    images = [sign.image for sign in catalogue.signs[:: 1 + len(catalogue.signs) // SAMPLE]]
    return np.median([_edge_length(_ink(image)) if is_drawing(image) else 0 for image in images]) > INTRICATE


def index_details(catalogue: Catalogue, progress: Progress) -> Index:
    """Describe each sign, and learn from the catalogue itself what the width of the pen changes."""
    from scipy.linalg import eigh

    raw = np.array(describe_catalogue(catalogue, lambda some: [_cells(_ink(one)) for one in some], progress))
    sample = np.arange(0, len(raw), 1 + len(raw) // SAMPLE)
    rng, mean = np.random.default_rng(0), raw[sample].mean(axis=(0, 1, 2))
    redrawn = np.array([_cells(_ink(catalogue.signs[row].image, rng)) for row in sample])
    signal, noise = (_scatter(one) for one in (raw[sample] - mean, redrawn - raw[sample]))
    noise += (0.1 * noise.diagonal().mean() + 1e-6) * np.eye(len(noise))
    axes = eigh(signal, noise)[1][:, -CHANNELS:].astype(np.float32)
    cells = unit((raw - mean) @ axes)
    # A plain glyph is somewhat like every other, and would come first too often.
    to_others = np.where(
        catalogue.classes[sample, None] == catalogue.classes, 0, _likeness(cells[sample], cells)
    )
    crowding = np.sort(to_others, axis=0)[-CROWD:].mean(axis=0)
    return {"cells": cells, "cell_mean": mean, "cell_axes": axes, "crowding": crowding - crowding.min()}


def detail_distances(index: Index, images: Sequence[np.ndarray]) -> np.ndarray:
    """(images, the catalogue's signs), from 0 to about 1. An image may be mirrored."""
    raw = np.array([_cells(ink[:, ::step]) for ink in map(_ink, images) for step in (1, -1)])
    likeness = _likeness(unit((raw - index["cell_mean"]) @ index["cell_axes"]), index["cells"])
    return (1 - np.maximum(likeness[::2], likeness[1::2]) + CROWD_SHARE * index["crowding"]).clip(0)


def _ink(grey: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """A square with the paper at 0 and the ink at 1. With `rng`, as a finer or broader pen would draw it."""
    grey = cv2.normalize(shrink(grey), None, 0, 255, cv2.NORM_MINMAX)
    corners = grey[[0, 0, -1, -1], [0, -1, 0, -1]]
    paper = 255 * round((corners.mean() + grey.mean()) / 510)
    sign = trim(np.pad(cv2.absdiff(grey, np.full_like(grey, paper)), max(grey.shape) // 10))
    sign = cv2.resize(sign, None, fx=(zoom := 2 * SIDE_PX / max(sign.shape)), fy=zoom)
    if rng:
        change = rng.choice([-3, 4, 6])
        sign = (cv2.dilate if change > 0 else cv2.erode)(sign, np.ones((abs(change),) * 2))
    height, width = (2 * max(2, round(SIDE_PX / 2 * (side / max(sign.shape)) ** 0.3)) for side in sign.shape)
    sign = cv2.resize(sign, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)
    square = np.pad(sign, [((SIDE_PX - side) // 2,) * 2 for side in sign.shape])
    return np.roll(square, rng.integers(-2, 3, 2), (0, 1)) if rng else square


def _edge_length(ink: np.ndarray) -> float:
    return float(np.hypot(*np.gradient(ink)).sum()) / SIDE_PX


def _cells(ink: np.ndarray) -> np.ndarray:
    """(GRID, GRID, the layers' channels)."""
    picture = np.repeat(2.2 - 4.2 * ink[None, None], 3, axis=1)
    layers = (
        np.sqrt(one[0].transpose(1, 2, 0)) for one in open_network(NETWORK).run(LAYERS, {"input": picture})
    )
    return np.dstack([cv2.resize(cv2.GaussianBlur(one, (0, 0), 0.45), (GRID, GRID)) for one in layers])


def _scatter(cells: np.ndarray) -> np.ndarray:
    rows = cells.reshape(-1, cells.shape[-1])
    return rows.T @ rows / len(rows)


def _likeness(queries: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """(queries, signs): 1 less the root mean square of every cell's distance to its best match nearby."""
    parts = []
    for rows in in_blocks(range(len(signs)), 500):
        block = np.ascontiguousarray(signs[rows].transpose(1, 2, 3, 0))
        best = np.full((2, GRID, GRID, len(queries), len(rows)), -1, np.float32)
        for y, x, dy, dx in product(range(GRID), range(GRID), (-1, 0, 1), (-1, 0, 1)):
            if 0 <= y + dy < GRID and 0 <= x + dx < GRID:
                cosines = queries[:, y, x] @ block[y + dy, x + dx] - SHIFT_COST * (dy * dy + dx * dx)
                for own in (best[0, y, x], best[1, y + dy, x + dx]):
                    np.maximum(own, cosines, out=own)
        squares = np.square(1 - best).mean(axis=0)
        parts.append(1 - np.sqrt(np.tensordot(CELL_WEIGHTS / CELL_WEIGHTS.sum(), squares)))
    return np.hstack(parts)
