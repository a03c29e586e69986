"""Finding the lines of print between the pieces, and cutting them out to be read."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.furniture import GLYPH_HEIGHT_MM, find_blots
from estampage.imaging.ground import Ink
from estampage.imaging.levels import grey_percentile

MOST_BLOTS = 2500
MOST_LINES = 250
"""A page with more is text or noise, and its smallest are passed over."""


@dataclass(frozen=True, eq=False)
class TypeLine:
    box_mm: np.ndarray
    """x1, y1, x2, y2 around its ink."""
    height_mm: float
    slope: float
    ink: float
    """How dark it is, where the bones' ink is 1."""


def find_lines(ink: Ink, bones: np.ndarray, px_per_mm: float) -> list[TypeLine]:
    """The level runs of small marks that stand clear of the mask `bones`."""
    clear = 1 - masks.grow(bones, 0.4 * px_per_mm)
    marks = (ink.amount > max(0.14, 4 * ink.noise)).view(np.uint8) & clear
    blots = find_blots(marks, ink.amount, px_per_mm)
    x, y, width, height = blots.boxes_px.T / px_per_mm
    small = (height <= GLYPH_HEIGHT_MM[1]) & (width < 60) & (blots.thickness_px < 4.6 * px_per_mm)
    small &= (blots.areas_px > 0.12 * px_per_mm**2) & ((width < 6) | (height > 0.8))
    small &= (width > 0.5) | (height < 5)
    small[blots.labels[(1 - masks.shrink(clear, 1) & marks).view(bool)]] = False  # the fringe of a bone
    small[0] = False
    chosen = np.flatnonzero(small)
    chosen = chosen[np.argsort(-blots.areas_px[chosen], kind="stable")[:MOST_BLOTS]]
    boxes = np.column_stack([x, y, x + width, y + height])[chosen].astype(np.float32)
    weights, inks = blots.areas_px[chosen] * blots.mean_ink[chosen], blots.mean_ink[chosen]

    lines = []
    for members in _runs(boxes):
        own, box = boxes[members], _around(boxes[members])
        if max(box[2:] - box[:2]) < 1.5 * GLYPH_HEIGHT_MM[0] or inks[members].max() < 0.25:
            continue
        centres, slope = (own[:, :2] + own[:, 2:]) / 2, 0.0
        if len(own) >= 8 and np.ptp(centres[:, 0]) > 20:
            slope = float(
                np.clip(
                    np.polyfit(centres[:, 0], centres[:, 1], 1, w=np.sqrt(weights[members]))[0], -0.1, 0.1
                )
            )
        level = own[:, [1, 3]] - slope * (centres[:, :1] - (box[0] + box[2]) / 2)
        darkness = float(np.average(inks[members], weights=weights[members]))
        lines.append(TypeLine(box, float(np.ptp(level)), slope, darkness))
    lines.sort(key=lambda line: -line.height_mm * line.ink)
    return lines[:MOST_LINES]


def _around(boxes: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _runs(boxes: np.ndarray) -> list[np.ndarray]:
    """Group blots into words, and give each word the single character that follows it after a space."""
    if not len(boxes):
        return []
    # A level stroke, as in 二, stands for a character as tall as it is wide.
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    spare = np.where((height < 0.4 * width) & (width < 6), 0.4 * width - height / 2, 0).astype(np.float32)
    boxes = boxes + spare[:, None] * np.array([0, -1, 0, 1], np.float32)
    gap, tallest = _gaps_in_line(boxes)
    words = _linked(gap < 0.85 * tallest)
    around = np.array([_around(boxes[word]) for word in words])
    gap, tallest = _gaps_in_line(around)
    width, height = (around[:, 2:] - around[:, :2]).T
    single = (width < 1.5 * height[:, None]) & (height > 0.5 * height[:, None]) & (height[:, None] > 1.2)
    follows = single & (around[:, 0] > around[:, 0, None]) & (gap < 1.7 * tallest)
    # The upper and lower strokes of 六二 come out as two short words that touch.
    apart = np.maximum(around[:, None, :2] - around[:, 2:], around[:, :2] - around[:, None, 2:])
    low = (height < 3.2) & (width < 25)
    stacked = (apart[..., 0] < 0) & (apart[..., 1] < 0.5) & low & low[:, None]
    return [np.concatenate([words[word] for word in line]) for line in _linked(follows | stacked)]


def _gaps_in_line(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each two boxes, the gap across (infinite unless they are level) and the greater height."""
    x1, y1, x2, y2 = boxes.T
    height = y2 - y1
    shared = np.minimum.outer(y2, y2) - np.maximum.outer(y1, y1)
    gap = np.maximum.outer(x1, x1) - np.minimum.outer(x2, x2)
    return np.where(shared > 0.55 * np.minimum.outer(height, height), gap, np.inf), np.maximum.outer(
        height, height
    )


def _linked(links: np.ndarray) -> list[np.ndarray]:
    from scipy.sparse.csgraph import connected_components

    count, labels = connected_components(links, directed=False)
    return [np.flatnonzero(labels == label) for label in range(count)]


def cut_line(
    grey: np.ndarray, px_per_mm: float, line: TypeLine, *, margin: float = 0.25, dark_ground: bool = False
) -> np.ndarray:
    """A line from the page's own pixels: level, black on white, within a `margin` of its height."""
    x1, y1, x2, y2 = line.box_mm * px_per_mm
    height = max(line.height_mm * px_per_mm, min(x2 - x1, 2.5 * px_per_mm) * (line.height_mm < 1.5))
    size = np.array([x2 - x1 + 3 * margin * height, (1 + 2 * margin) * height]).round().astype(int)
    left = (x1 + x2 - size[0]) / 2
    to_page = np.array([[1, 0, left], [line.slope, 1, (y1 + y2 - size[1] - line.slope * size[0]) / 2]])
    cut = cv2.warpAffine(
        grey,
        to_page,
        size.tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    cut = 255 - cut if dark_ground else cut
    black, white = grey_percentile(cut, 1), grey_percentile(cut, 70)
    return ((cut - np.float32(black)) * (255 / max(white - black, 30))).clip(0, 255).astype(np.uint8)
