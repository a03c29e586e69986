"""A catalogue page: where each piece is, and which caption is its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estampage.imaging.cuttings import find_cuttings
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import Picture
from estampage.imaging.outlines import find_outlines
from estampage.imaging.pdf import Box, Layout, Phrase

MARGIN_MM = 2.0
CAPTION_REACH_MM = 50.0
_CAPTION = re.compile(
    r"(?!.*(?:plate|page|[圖图]版|[頁页]))(?=.*[\d〇一二三四五六七八九十]).{1,40}", re.IGNORECASE
)

Region = tuple[int, int, int, int]


@dataclass(frozen=True)
class Piece:
    region_px: Region
    caption: str


def split_page(picture: Picture, dpi: float, layout: Layout | None = None) -> list[Piece]:
    """The pieces on a page in reading order: rows from the top, each from the left.

    Each picture that was placed or pasted on the page is outlined by itself, as if it were a file.
    """
    layout, (height, width) = layout or Layout(), picture.grey.shape
    paper = int(np.percentile(picture.grey[::8, ::8], 90))
    rest = Picture(
        _without_text(picture.grey, layout.phrases, paper),
        None if picture.colour is None else picture.colour.copy(),
    )
    boxes = _apart(layout.pictures_px, width, height) or [one.box_px for one in find_cuttings(rest.grey)]
    found = []
    for box in boxes:
        inside = _pieces_in(rest, box, dpi)
        found += [(inside[0][0], box)] if len(inside) == 1 else inside
        x1, y1, x2, y2 = np.add(box, [-3, -3, 3, 3]).clip(0)
        for pixels in (rest.grey, rest.colour):
            if pixels is not None:
                pixels[y1:y2, x1:x2] = paper
    found += _pieces_in(rest, (0, 0, width, height), dpi)
    rings_mm = [ring for ring, _ in found]
    phrases = [one for one in layout.phrases if _CAPTION.fullmatch(one.text)]
    captions = _captions(rings_mm, phrases, dpi / MM_PER_INCH)
    return [Piece(found[number][1], captions.get(number, "")) for number in _reading_order(rings_mm)]


def _pieces_in(page: Picture, box: Region, dpi: float) -> list[tuple[np.ndarray, Region]]:
    """The outline of each piece in a box, in the page's millimetres, and a region around it."""
    (x1, y1, x2, y2), px_per_mm = box, dpi / MM_PER_INCH
    colour = None if page.colour is None else page.colour[y1:y2, x1:x2]
    pieces = []
    for outline in find_outlines(page.grey[y1:y2, x1:x2], dpi, colour=colour).outlines:
        around_px = np.add(outline.box_mm, np.array([-1, -1, 1, 1]) * MARGIN_MM) * px_per_mm + [x1, y1] * 2
        region = tuple(around_px.clip([x1, y1] * 2, [x2, y2] * 2).round().astype(int).tolist())
        pieces.append((outline.points_mm + np.array([x1, y1]) / px_per_mm, region))
    return pieces


def _apart(pictures_px: Sequence[Box], width: int, height: int) -> list[Region]:
    """The boxes of the pictures that touch no other. Those that do may be strips or layers of one scan."""
    boxes = np.reshape(pictures_px, (-1, 4)).clip(0, [width, height] * 2).round().astype(int)
    touching = ((boxes[:, None, :2] <= boxes[:, 2:] + 1) & (boxes[:, :2] <= boxes[:, None, 2:] + 1)).all(
        axis=2
    )
    return [
        (x1 + 1, y1 + 1, x2 - 1, y2 - 1)
        for x1, y1, x2, y2 in boxes[touching.sum(axis=1) == 1].tolist()
        if min(x2 - x1, y2 - y1) > 8 and (x2 - x1) * (y2 - y1) < 0.9 * width * height
    ]


def _without_text(grey: np.ndarray, phrases: Sequence[Phrase], paper: int) -> np.ndarray:
    """Paint out print. Text that OCR imagined on a rubbing does not stand on paper, and stays."""
    cleared = grey.copy()
    for phrase in phrases:
        x1, y1, x2, y2 = (max(0, round(edge)) for edge in phrase.box_px)
        box = cleared[y1:y2, x1:x2]
        if box.size and np.median(box) > 0.8 * paper:
            box[:] = np.percentile(box, 80)
    return cleared


def _reading_order(rings_mm: list[np.ndarray]) -> list[int]:
    rows: list[list[int]] = []
    for number in sorted(range(len(rings_mm)), key=lambda number: rings_mm[number][:, 1].min()):
        if rows and rings_mm[number][:, 1].min() < min(rings_mm[other][:, 1].max() for other in rows[-1]):
            rows[-1].append(number)
        else:
            rows.append([number])
    return [number for row in rows for number in sorted(row, key=lambda number: rings_mm[number][:, 0].min())]


def _captions(rings_mm: list[np.ndarray], phrases: list[Phrase], px_per_mm: float) -> dict[int, str]:
    """Pair pieces and captions so that the distances are least in all. Captions tend to stand below."""
    from scipy.optimize import linear_sum_assignment

    def cost(ring: np.ndarray, phrase: Phrase) -> float:
        centre = np.reshape(phrase.box_px, (2, 2)).mean(axis=0) / px_per_mm
        across, down = centre - (ring.min(axis=0) + ring.max(axis=0)) / 2
        gap = np.hypot(*(ring - centre).T).min()
        return float(min(CAPTION_REACH_MM, gap + 0.3 * abs(across) + 8 * (down < 0)))

    costs = np.array([[cost(ring, phrase) for phrase in phrases] for ring in rings_mm], ndmin=2)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(piece): phrases[one].text for piece, one in pairs if costs[piece, one] < CAPTION_REACH_MM}
