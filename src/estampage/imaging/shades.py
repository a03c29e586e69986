"""Paper that is darker in places: a gutter's shadow, a wrinkle, or the sheet that a rubbing was pasted on."""

import cv2
import numpy as np

from estampage.imaging.levels import border, percentile

_PX_PER_MM = 2.0
_DARKEST_SHADE = 0.6
_SMALLEST_SHADE_MM2 = 30.0
_VISIBLE = 0.08
_AROUND = np.ones((3, 3), np.uint8)


def without_shades(darkness: np.ndarray, px_per_mm: float, *, pasted: bool = False) -> np.ndarray:
    """Measure darkness (0 for paper, 1 for black) against the paper nearby. Even paper is left as it is.

    Ink is grainy and has an edge. A shade is smooth, and fades into the paper or runs off the picture.
    On a `pasted` page, any smooth and pale area is paper.
    """
    step = max(1, round(px_per_mm / _PX_PER_MM))
    rows, columns = (side // step for side in darkness.shape)
    if min(rows, columns) < 8:
        return darkness
    small = cv2.resize(
        darkness[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA
    )
    least = _SMALLEST_SHADE_MM2 * (px_per_mm / step) ** 2
    smooth = _smooth(small)
    if np.count_nonzero(smooth & (small > _VISIBLE)) < least:
        return darkness

    count, areas = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)
    is_paper = np.bincount(areas[small < _VISIBLE / 2], minlength=count) > least / 4
    is_paper |= np.bincount(border(areas), minlength=count) > 8
    if pasted:
        is_paper |= np.bincount(areas[small < 0.4], minlength=count) > least
    is_paper[0] = False
    paper = is_paper[areas]
    if np.count_nonzero(paper & (small > _VISIBLE)) < least:
        return darkness

    _, nearest = cv2.distanceTransformWithLabels(
        (~paper).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    shade = cv2.resize(cv2.blur(small, (3, 3))[paper][nearest - 1], darkness.shape[::-1])
    return (darkness - shade) / (1 - shade)


def _smooth(darkness: np.ndarray) -> np.ndarray:
    grain = cv2.dilate(cv2.absdiff(darkness, cv2.blur(darkness, (3, 3))), _AROUND)
    slope = cv2.morphologyEx(darkness, cv2.MORPH_GRADIENT, _AROUND)
    on_paper = grain[darkness < _VISIBLE]
    usual = percentile(on_paper, 40) if on_paper.size else 0.0
    return (grain < np.clip(3 * usual, 0.018, 0.05)) & (slope < 0.14) & (darkness < _DARKEST_SHADE)
