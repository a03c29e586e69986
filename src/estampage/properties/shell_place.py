"""Where on a plastron a piece lay, and whether it is of a plastron at all, from its rubbing."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from estampage.imaging.levels import percentile
from estampage.models import open_network, shipped
from estampage.properties import plastron

NETWORK = shipped("shell_place.onnx")
WINDOW_PX = 96
FILLED_PX = 88
MOST_PX_PER_MM = 3.0
"""A piece is scaled to fill the window, but shown no finer than this, which a book's plates have too."""
CELLS = (20, 15)
"""Rows and columns of the grid over the shell."""
LENGTHS_MM = np.geomspace(110, 380, 7)
NEARLY_WHOLE = 0.6
"""Of a plastron's area."""
_LIKELIEST = 400
"""So many cells and lengths are tried to find the plate."""

SHELL_PLACE = np.dtype(
    [
        ("plastron", "<f4"),  # The probability that the piece is of one. The rest supposes that it is.
        ("area_mm2", "<f4"),
        ("centre_mm", "<f4", 2),  # Of the piece, in its scan.
        ("cells", "<f2", CELLS),  # The probability of each cell to hold that centre.
        ("lengths", "<f2", len(LENGTHS_MM)),  # The probability of each length of the shell.
        ("plates", "<f2", len(plastron.PLATES)),  # The probability of each to hold most of the piece.
    ]
)
"""All zeros say nothing."""


def window_of(ink: np.ndarray, mask: np.ndarray, px_per_mm: float) -> np.ndarray:
    """Make the network's input from a piece's ink and its mask: (3, `WINDOW_PX`, `WINDOW_PX`) floats."""
    x, y, width, height = cv2.boundingRect(mask)
    zoom = min(MOST_PX_PER_MM / px_per_mm, FILLED_PX / max(width, height, 1))
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    window = np.zeros((3, WINDOW_PX, WINDOW_PX), np.float32)
    left, top = ((WINDOW_PX - side) // 2 for side in size)
    for layer, picture in zip(window, (ink * mask, mask), strict=False):
        part = picture[y : y + max(1, height), x : x + max(1, width)].astype(np.float32)
        layer[top : top + size[1], left : left + size[0]] = cv2.resize(
            part, size, interpolation=cv2.INTER_AREA
        )
    # Measured against the piece's own ink, so that a pale printing looks like a dark one.
    inside = window[0][window[1] > 0.5]
    window[0] = (window[0] / max(1e-3, percentile(inside, 70) if inside.size else 1)).clip(0, 1.2)
    window[2] = np.log(zoom * px_per_mm / 1.5)
    return window


def centre_px(mask: np.ndarray) -> np.ndarray:
    """Find the centre of gravity of a mask, as (x, y)."""
    moments = cv2.moments(mask)
    return np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1)


def predict_place(
    ink: np.ndarray, mask: np.ndarray, px_per_mm: float, corner_mm: np.ndarray, network: Path = NETWORK
) -> np.ndarray:
    """Place one piece, whose first pixel lies at `corner_mm`, and return an array of one `SHELL_PLACE`.

    The network also sees the mirror image, and the two answers are averaged.
    """
    window, place = window_of(ink, mask, px_per_mm), np.zeros(1, SHELL_PLACE)
    cells, lengths, odds = open_network(network).run(None, {"input": np.stack([window, window[..., ::-1]])})
    place["cells"] = _softmax((cells[0] + cells[1, :, ::-1]) / 2)
    place["lengths"], place["plastron"] = _softmax(lengths.mean(axis=0)), 0.5 + np.tanh(odds.mean() / 2) / 2
    place["area_mm2"] = np.count_nonzero(mask) / px_per_mm**2
    place["centre_mm"] = corner_mm + centre_px(mask) / px_per_mm
    place["plates"] = _plate_probabilities(place[0], corner_mm + spread_points_px(mask) / px_per_mm)
    return place


def _softmax(logits: np.ndarray) -> np.ndarray:
    """Turn logits into probabilities. Importing scipy's takes as long as placing 200 pieces."""
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum())


def mirrored_places(places: np.ndarray) -> np.ndarray:
    """Return where the mirror images of some pieces, with every x negated, would lie. `plates` stays."""
    mirrored = places.copy()
    mirrored["cells"], mirrored["centre_mm"] = places["cells"][..., ::-1], places["centre_mm"] * [-1, 1]
    return mirrored


def likeliest_points(place: np.void, points_mm: np.ndarray) -> np.ndarray:
    """Lay points of a piece on the drawing of the plastron, in its likeliest place and size."""
    centre = cell_centres().reshape(-1, 2)[place["cells"].argmax()]
    return np.asarray(centre + (points_mm - place["centre_mm"]) / likeliest_length_mm(place))


def likeliest_length_mm(place: np.void) -> float:
    """Estimate the length of the shell that a piece came from."""
    return float(np.exp(np.average(np.log(LENGTHS_MM), weights=place["lengths"].astype(float))))


def is_nearly_whole(place: np.void) -> bool:
    """Say whether a piece covers most of the plastron that it came from."""
    whole_mm2 = cv2.contourArea(plastron.OUTLINE.astype(np.float32)) * likeliest_length_mm(place) ** 2
    return bool(place["area_mm2"] >= NEARLY_WHOLE * whole_mm2)


def plate_shares(place: np.void) -> dict[str, float]:
    """Give each plate's probability to be the piece's position. A nearly whole plastron is on all alike."""
    if is_nearly_whole(place):
        return dict.fromkeys(plastron.PLATES, 1 / len(plastron.PLATES))
    return dict(zip(plastron.PLATES, place["plates"].tolist(), strict=True))


def cell_centres() -> np.ndarray:
    """Give the middle of each cell on the drawing of the plastron: (rows, columns, 2)."""
    rows, columns = np.indices(CELLS) + 0.5
    return np.dstack([columns / CELLS[0] - plastron.HALF_WIDTH, rows / CELLS[0]])


@cache
def _plate_numbers(px_per_length: int = 200) -> np.ndarray:
    """Draw the shell with each pixel as the number of its plate in `PLATES`, or of the nearest one."""
    outside = [1 - plastron.draw([ring], px_per_length, filled=True) for ring in plastron.PLATES.values()]
    distances = [cv2.distanceTransform(one.astype(np.uint8), cv2.DIST_L2, 3) for one in outside]
    return np.asarray(np.argmin(distances, axis=0), np.uint8)


def main_plates(points: np.ndarray) -> np.ndarray:
    """For sets of points on the drawing, (..., points, 2): the number of the plate that holds the most."""
    numbers = _plate_numbers()
    to_pixels = np.column_stack([len(numbers) * np.eye(2), plastron.to_pixels(np.zeros(2), len(numbers))])
    pixels = cv2.transform(points.astype(np.float32).reshape(-1, points.shape[-2], 2), to_pixels)
    under = cv2.remap(numbers, pixels, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    plates = len(plastron.PLATES)
    counts = np.bincount(
        (under + plates * np.arange(len(under))[:, None]).ravel(), minlength=plates * len(under)
    )
    return np.asarray(counts.reshape(*points.shape[:-2], plates).argmax(axis=-1))


def _plate_probabilities(place: np.void, points_mm: np.ndarray) -> np.ndarray:
    """Give the probability of each of `PLATES` to hold most of a piece, from points spread over the piece."""
    weights = np.outer(place["lengths"].astype(float), place["cells"].ravel())
    lengths, cells = np.unravel_index(
        np.argpartition(-weights, _LIKELIEST, axis=None)[:_LIKELIEST], weights.shape
    )
    offsets = np.outer(1 / LENGTHS_MM[lengths], points_mm - place["centre_mm"])
    points = np.tile(cell_centres().reshape(-1, 2)[cells], len(points_mm)) + offsets
    plates = main_plates(points.reshape(len(cells), -1, 2))
    shares = np.bincount(plates, weights[lengths, cells], len(plastron.PLATES))
    return np.asarray(shares / shares.sum())


def spread_points_px(mask: np.ndarray, count: int = 40) -> np.ndarray:
    """Pick about `count` points, (x, y), on an even grid over a mask."""
    step = max(1, round((np.count_nonzero(mask) / count) ** 0.5))
    points = np.argwhere(mask[step // 2 :: step, step // 2 :: step])[:, ::-1] * step + step // 2
    return points if len(points) else centre_px(mask)[None]
