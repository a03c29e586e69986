"""What is printed around a bone: numbers, captions, rules, frames and the shadow of the page's edge."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks

GLYPH_HEIGHT_MM = (1.0, 9.0)
THICKEST_TYPE_MM = 1.6


@dataclass(frozen=True, eq=False)
class Blots:
    """The connected parts of a mask. Number 0 is the paper."""

    labels: np.ndarray
    boxes_px: np.ndarray
    """x, y, width and height of each."""
    areas_px: np.ndarray
    thickness_px: np.ndarray
    """Of the thickest place. It is not measured for those too tall to be type."""
    mean_ink: np.ndarray
    """It is 1 for those too tall to be type."""
    marks: np.ndarray
    """The mask itself."""

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        """Return the marks without the blots for which `chosen` is false."""
        mask = self.marks.copy()
        for label in (np.flatnonzero(~chosen[1:]) + 1).tolist():
            x, y, width, height = self.boxes_px[label].tolist()
            mask[y : y + height, x : x + width] &= self.labels[y : y + height, x : x + width] != label
        return mask


def find_blots(marks: np.ndarray, ink: np.ndarray, px_per_mm: float) -> Blots:
    """Label and measure a uint8 mask. Sums run over the small blots only, since the bone is most of it."""
    count, labels = cv2.connectedComponents(marks)
    boxes, others = np.zeros((count, 4), int), marks
    # Tracing the thousand specks of white in the largest blot would take longer than all the rest.
    if largest := np.bincount(labels[::8, ::8].ravel(), marks[::8, ::8].ravel()).argmax():
        own = (labels == int(largest)).view(np.uint8)
        boxes[largest], others = cv2.boundingRect(own), marks - own
    rings, tree = cv2.findContours(others, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for outer in np.flatnonzero(tree[0, :, 3] < 0).tolist() if rings else ():
        x, y = rings[outer][0, 0].tolist()
        boxes[labels[y, x]] = cv2.boundingRect(rings[outer])
    areas, thickness, mean_ink = np.zeros(count, int), np.full(count, np.inf, np.float32), np.ones(count)
    small = boxes[:, 3] <= GLYPH_HEIGHT_MM[1] * px_per_mm
    small[0], small_marks = False, marks.copy()
    for label in np.flatnonzero(~small)[1:].tolist():
        x, y, width, height = boxes[label]
        own = (labels[y : y + height, x : x + width] == label).view(np.uint8)
        areas[label] = cv2.countNonZero(own)
        small_marks[y : y + height, x : x + width] -= own
    if small.any():
        around = masks.window(small_marks)
        inside = small_marks[around].view(bool)
        of_pixel, thickness[small] = labels[around][inside], 0
        np.maximum.at(thickness, of_pixel, 2 * _depth(small_marks[around])[inside])
        areas += np.bincount(of_pixel, minlength=count)
        mean_ink[small] = np.bincount(of_pixel, ink[around][inside], count)[small] / areas[small]
    return Blots(labels, boxes, areas, thickness, mean_ink, marks)


def _depth(marks: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(masks.padded(marks, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]


def is_furniture(blots: Blots, px_per_mm: float) -> np.ndarray:
    """For each blot, whether it is print, a rule, a frame or the edge of the book. So is the paper."""
    x, y, width, height = blots.boxes_px.T
    rows, columns = blots.labels.shape
    on_border = (x == 0) | (y == 0) | (x + width == columns) | (y + height == rows)
    long, short = np.maximum(width, height), np.minimum(width, height)
    along_page = (width > 0.97 * columns) & (height < 0.15 * rows)
    along_page |= (height > 0.97 * rows) & (width < 0.15 * columns)
    furniture = (long > 25 * short) | along_page | (on_border & (long > 7 * short) & (short < 3 * px_per_mm))

    hollow = (width > 0.7 * columns) & (height > 0.7 * rows) & (blots.areas_px < 0.3 * width * height)
    for label in np.flatnonzero(hollow):
        box = blots.labels[y[label] : y[label] + height[label], x[label] : x[label] + width[label]]
        furniture[label] |= _is_frame(box == label)
    furniture[0] = True
    furniture |= _in_bands_of_type(blots, ~furniture & ~(on_border & (short < 0.1 * columns)), px_per_mm)
    return furniture | _in_text_lines(blots, px_per_mm)


def _in_text_lines(blots: Blots, px_per_mm: float) -> np.ndarray:
    """Which blots are thin marks with a like neighbour on the same baseline."""
    x, y, width, height = blots.boxes_px.T
    thin = (blots.thickness_px < 0.36 * height + 1) & (width < 4 * height)
    glyphs = np.flatnonzero(thin & (height >= GLYPH_HEIGHT_MM[0] * px_per_mm))
    glyphs = glyphs[np.argsort(y[glyphs])]
    tops = y[glyphs]
    in_line = np.zeros(len(x), bool)
    for start in range(0, len(glyphs), 256):
        one = glyphs[start : start + 256, None]
        slack = 0.15 * height[one] + 0.5
        level = glyphs[slice(*np.searchsorted(tops, [(y[one] - slack).min(), (y[one] + slack).max()]))]
        gap = np.maximum(x[level] - x[one] - width[one], x[one] - x[level] - width[level])
        alike = (np.abs(height[level] - height[one]) <= slack) & (np.abs(y[level] - y[one]) <= slack)
        in_line[one[:, 0]] = (alike & (gap >= -2) & (gap < height[one])).any(axis=1)
    return in_line


def _in_bands_of_type(blots: Blots, counted: np.ndarray, px_per_mm: float) -> np.ndarray:
    """Which blots are a header or a block of text: wide rows of thin marks, above or below the bone."""
    x, y, width, height = blots.boxes_px.T
    solid = counted & (blots.thickness_px > THICKEST_TYPE_MM * px_per_mm)
    in_band = np.zeros(len(x), bool)
    if not solid.any():
        return in_band
    over = (x < (x + width)[solid].max()) & (x + width > x[solid].min())
    order = np.flatnonzero(counted & over & (blots.areas_px > 0.3 * px_per_mm**2))
    order = order[np.argsort(y[order])]
    starts = np.flatnonzero(y[order][1:] >= np.maximum.accumulate((y + height)[order])[:-1]) + 1
    for band in np.split(order, starts) if starts.size else ():
        top, bottom = y[band].min(), (y + height)[band].max()
        wide = (x + width)[band].max() - x[band].min() > 3 * (bottom - top)
        if wide and len(band) >= 3 and not solid[band].any() and bottom - top > 1.2 * px_per_mm:
            in_band |= (y >= top) & (y + height <= bottom) & ~solid
    return in_band


def _is_frame(own: np.ndarray) -> bool:
    """Whether a mark, cut to its box, is a ruled rectangle or two shadowed edges that meet."""
    down, across = own.shape[0] // 12 + 1, own.shape[1] // 12 + 1
    if own[down:-down, across:-across].any():
        return False
    hull = cv2.convexHull(cv2.findNonZero(own.astype(np.uint8)))
    width, height = cv2.minAreaRect(hull)[1]
    return (
        cv2.contourArea(hull) > 0.98 * width * height
        or sum(own[row, column] for row in (0, -1) for column in (0, -1)) >= 2
    )
