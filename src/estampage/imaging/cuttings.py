"""A scan on grey paper, pasted onto a whiter page. Left alone, its paper would pass for faint ink."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging.levels import border, percentile

_DARKER_THAN_PAGE = 6
_SMALLEST_SIDE_PX = 30


@dataclass(frozen=True)
class Cutting:
    box_px: tuple[int, int, int, int]
    """x1, y1, x2, y2, just inside its edge."""
    paper: float


def find_cuttings(grey: np.ndarray) -> list[Cutting]:
    """The upright rectangles of greyer paper that lie clear of the picture's edges."""
    page = _page_brightness(grey)
    darker = (grey < page - _DARKER_THAN_PAGE).view(np.uint8)
    darker = cv2.morphologyEx(darker, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))  # The paper's grain goes.
    cuttings = []
    for ring in cv2.findContours(darker, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(ring)
        if min(width, height) < _SMALLEST_SIDE_PX:
            continue
        area = cv2.countNonZero(darker[y : y + height, x : x + width])
        clear = min(x, y, grey.shape[1] - x - width, grey.shape[0] - y - height) > 0
        if clear and area > 0.95 * width * height:
            inner = grey[y + 2 : y + height - 2, x + 2 : x + width - 2]
            paper = percentile(border(inner), 50)
            # A squared-off bone fills its box too, but it is dark, and has nothing darker on it.
            if paper > 0.55 * page and np.mean(inner < 0.7 * paper) > 0.02:
                cuttings.append(Cutting((x + 2, y + 2, x + width - 2, y + height - 2), paper))
    return cuttings


def on_one_paper(grey: np.ndarray) -> np.ndarray:
    """The picture with the paper of each cutting made as bright as the page."""
    if not (cuttings := find_cuttings(grey)):
        return grey
    page, whitened = _page_brightness(grey), grey.copy()
    for cutting in cuttings:
        x1, y1, x2, y2 = cutting.box_px
        box = whitened[y1 - 2 : y2 + 2, x1 - 2 : x2 + 2]
        box[:] = np.minimum(box * np.float32(page / cutting.paper), page)
    return whitened


def _page_brightness(grey: np.ndarray) -> float:
    return percentile(border(grey), 50)
