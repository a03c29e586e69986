"""Morphology with round brushes of any size, on uint8 masks of 0 and 1."""

from functools import lru_cache

import cv2
import numpy as np

SMALL_BRUSH_PX = 32
"""Up to this radius a brush is faster than a distance transform."""


def depth(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest pixel outside the mask."""
    return cv2.distanceTransform(mask, cv2.DIST_L2, 5)


def grow(mask: np.ndarray, radius_px: float) -> np.ndarray:
    """Add to a mask all that lies within a radius of it."""
    if 0 <= radius_px <= SMALL_BRUSH_PX:
        return _brushed(mask, radius_px, np.bitwise_or, outside=0)
    return (depth(1 - mask) <= radius_px).view(np.uint8)


def shrink(mask: np.ndarray, radius_px: float) -> np.ndarray:
    """Take from a mask all that lies within a radius of its edge. The picture's border is no edge."""
    if 0 <= radius_px <= SMALL_BRUSH_PX:
        return _brushed(mask, radius_px, np.bitwise_and, outside=1)
    return (depth(mask) > radius_px).view(np.uint8)


@lru_cache(maxsize=64)
def _half_widths(radius_px: float) -> list[int]:
    """List how far each row of a brush reaches to either side, from the middle row out.

    It is round by the same measure as `depth`, so that either way gives the same mask.
    """
    middle = int(radius_px) + 1
    brush = depth(np.pad(np.zeros((1, 1), np.uint8), middle, constant_values=1)) <= radius_px
    return [width // 2 for width in brush[middle:].sum(axis=1).tolist() if width]


def _brushed(mask: np.ndarray, radius_px: float, combine: np.ufunc, outside: int) -> np.ndarray:
    """Combine the pixels under a round brush, at each place in a mask.

    A large mask is cut into eight bands, which go through the work together, as the bits of one picture.
    """
    half_widths = _half_widths(radius_px)
    (rows, columns), reach = mask.shape, len(half_widths) - 1
    bands = 8 if mask.size * (reach - 3) > 1_000_000 else 1
    height = -(-rows // bands)
    below = bands * height - rows + reach + 1
    framed = cv2.copyMakeBorder(mask, reach, below, reach, reach, cv2.BORDER_CONSTANT, value=outside)
    bits = framed[: height + 2 * reach + 1]
    for band in range(1, bands):
        bits = bits + framed[band * height :][: len(bits)] * (1 << band)
    bits = _brushed_bits(bits, height, half_widths, combine)[:, :columns]
    if bands == 1:
        return bits.copy()
    return (
        (bits & 1 << np.arange(8, dtype=np.uint8)[:, None, None] != 0)
        .view(np.uint8)
        .reshape(-1, columns)[:rows]
    )


def _brushed_bits(framed: np.ndarray, rows: int, half_widths: list[int], combine: np.ufunc) -> np.ndarray:
    """Return the first `rows` of a picture, each pixel combining the brush whose box starts there.

    `cv2.dilate` makes a pass for each pixel of the brush. This makes one for each row and for each width,
    on the picture laid out in one line, where a move in any direction is a slice.
    """
    reach, stride = len(half_widths) - 1, framed.shape[1]
    runs, run_px = framed.ravel(), 1
    brushed = runs[reach * stride + reach :][: rows * stride].copy()
    for down in range(reach, -1, -1):
        while step := min(run_px, 2 * half_widths[down] + 1 - run_px):
            runs, run_px = combine(runs[:-step], runs[step:]), run_px + step
        for row in {reach - down, reach + down}:
            start = row * stride + reach - half_widths[down]
            combine(brushed, runs[start : start + len(brushed)], out=brushed)
    return brushed.reshape(rows, stride)


def outer_contours(mask: np.ndarray) -> list[np.ndarray]:
    """The (n, 2) border pixels of each part, the largest part first."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [contour[:, 0] for contour in sorted(contours, key=cv2.contourArea, reverse=True)]


def padded(mask: np.ndarray, margin_px: int) -> np.ndarray:
    return cv2.copyMakeBorder(mask, *[margin_px] * 4, cv2.BORDER_CONSTANT, value=0)


def window(mask: np.ndarray, margin_px: float = 0) -> tuple[slice, slice]:
    """The rows and columns that hold the mask, and a margin where there is room for it."""
    (x, y, width, height), margin = cv2.boundingRect(mask), int(margin_px) + 2
    return np.s_[max(0, y - margin) : y + height + margin, max(0, x - margin) : x + width + margin]


def filled(shape: tuple[int, ...], rings_px: list[np.ndarray]) -> np.ndarray:
    """The mask of some contours and all that is inside them."""
    return cv2.drawContours(np.zeros(shape, np.uint8), rings_px, -1, 1, cv2.FILLED)


def parts_holding(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of the mask that hold one of the seeds, which lie within it."""
    count, labels = cv2.connectedComponents(mask)
    if count == 2 and seeds.any():
        return mask
    tops = np.concatenate([labels[0, seeds[0] > 0], labels[1:][seeds[1:] > seeds[:-1]]])
    return (np.bincount(tops, minlength=count) > 0).view(np.uint8).take(labels)


def fill_holes(mask: np.ndarray) -> np.ndarray:
    return filled(mask.shape, outer_contours(mask))


def enclose(mask: np.ndarray, radius_px: float) -> np.ndarray:
    """All that a disc rolling around the outside cannot reach."""
    return shrink(fill_holes(grow(mask, radius_px)), radius_px)


def polygon_mask(shape: tuple[int, ...], *rings_px: np.ndarray) -> np.ndarray:
    """Fill a ring whose corners need not be whole pixels. Further rings inside it are holes."""
    rings = [np.round(ring * 16).astype(np.int32) for ring in rings_px]
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), rings, 1, shift=4)


def bridge(mask: np.ndarray, radius_px: float) -> np.ndarray:
    """Join parts that lie within two radii of each other, and leave the rest of their edges alone."""
    if len(outer_contours(mask)) <= 1:
        return mask
    count, parts = cv2.connectedComponents(mask)
    grown = grow(mask, radius_px)
    added = shrink(grown, radius_px - 1) & (1 - mask) & grown
    added &= shrink(added | mask, 1.5)
    _, spans = cv2.connectedComponents(added)
    beside = cv2.dilate(parts.astype(np.float32), np.ones((3, 3), np.uint8))
    touching = (added > 0) & (beside > 0)
    touches = np.unique(spans[touching].astype(np.int64) * count + beside[touching].astype(int)) // count
    return mask | (np.bincount(touches, minlength=spans.max() + 1) >= 2)[spans].astype(np.uint8)
