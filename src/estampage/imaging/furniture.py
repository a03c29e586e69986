"""What is printed around a bone: numbers, captions, rules, frames and the shadow of the page's edge."""

import cv2
import numpy as np

GLYPH_HEIGHT_MM = (1.0, 9.0)


def _in_text_lines(boxes: np.ndarray, thickness: np.ndarray, px_per_mm: float) -> np.ndarray:
    """Which of the (x, y, width, height) boxes are thin marks with a like neighbour on the same baseline."""
    x, y, width, height = boxes.T
    thin = (thickness < 0.36 * height + 1) & (width < 4 * height)
    sized = (height >= GLYPH_HEIGHT_MM[0] * px_per_mm) & (height <= GLYPH_HEIGHT_MM[1] * px_per_mm)
    glyphs = np.flatnonzero(thin & sized)
    glyphs = glyphs[np.argsort(y[glyphs])]
    tops = y[glyphs]
    in_line = np.zeros(len(boxes), bool)
    for one in glyphs:
        slack = 0.15 * height[one] + 0.5
        level = glyphs[np.searchsorted(tops, y[one] - slack) : np.searchsorted(tops, y[one] + slack)]
        gap = np.maximum(x[level] - x[one] - width[one], x[one] - x[level] - width[level])
        beside = (gap >= -2) & (gap < height[one]) & (np.abs(height[level] - height[one]) <= slack)
        in_line[one] = beside.any()
    return in_line


def without_furniture(marks: np.ndarray, px_per_mm: float) -> np.ndarray:
    """Clear the print from a uint8 mask of everything that is not paper."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(marks)
    thickness = np.zeros(count, np.float32)
    inside = marks > 0
    depth = cv2.distanceTransform(np.pad(marks, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    np.maximum.at(thickness, labels[inside], 2 * depth[inside])
    x, y, width, height, area = stats.T
    rows, columns = marks.shape

    on_border = (x == 0) | (y == 0) | (x + width == columns) | (y + height == rows)
    long, short = np.maximum(width, height), np.minimum(width, height)
    along_page = (width > 0.97 * columns) & (height < 0.15 * rows)
    along_page |= (height > 0.97 * rows) & (width < 0.15 * columns)
    furniture = (long > 25 * short) | along_page | (on_border & (long > 7 * short) & (short < 3 * px_per_mm))
    furniture |= _in_text_lines(stats[:, :4], thickness, px_per_mm)

    for label in np.flatnonzero(
        (width > 0.7 * columns) & (height > 0.7 * rows) & (area < 0.3 * width * height)
    ):
        furniture[label] |= _is_frame(
            labels[y[label] : y[label] + height[label], x[label] : x[label] + width[label]] == label
        )
    furniture[0] = True
    return (~furniture)[labels].astype(np.uint8)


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
