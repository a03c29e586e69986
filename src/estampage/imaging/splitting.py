"""A catalogue page: where each piece is, and which caption is its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import Picture
from estampage.imaging.outlines import find_outlines
from estampage.imaging.pdf import Phrase

MARGIN_MM = 2.0
CAPTION_REACH_MM = 50.0
_CAPTION = re.compile(
    r"(?!.*(?:plate|page|[圖图]版|[頁页]))(?=.*[\d〇一二三四五六七八九十]).{1,40}", re.IGNORECASE
)


@dataclass(frozen=True)
class Piece:
    region_px: tuple[int, int, int, int]
    caption: str


def split_page(picture: Picture, dpi: float, phrases: Sequence[Phrase] = ()) -> list[Piece]:
    """The pieces on a page in reading order: rows from the top, each from the left."""
    px_per_mm = dpi / MM_PER_INCH
    found = find_outlines(_without_text(picture.grey, phrases), dpi, colour=picture.colour)
    rings_mm = _in_reading_order([outline.points_mm for outline in found.outlines])
    captions = _captions(rings_mm, [one for one in phrases if _CAPTION.fullmatch(one.text)], px_per_mm)

    def region(ring_mm: np.ndarray) -> tuple[int, int, int, int]:
        corners = np.array([ring_mm.min(axis=0) - MARGIN_MM, ring_mm.max(axis=0) + MARGIN_MM]) * px_per_mm
        x1, y1, x2, y2 = corners.clip(0, picture.grey.shape[::-1]).round().astype(int).ravel().tolist()
        return x1, y1, x2, y2

    return [Piece(region(ring), captions.get(n, "")) for n, ring in enumerate(rings_mm)]


def _without_text(grey: np.ndarray, phrases: Sequence[Phrase]) -> np.ndarray:
    """Paint out print. Text that OCR imagined on a rubbing does not stand on paper, and stays."""
    cleared, paper = grey.copy(), np.percentile(grey[::8, ::8], 90)
    for phrase in phrases:
        x1, y1, x2, y2 = (max(0, round(edge)) for edge in phrase.box_px)
        box = cleared[y1:y2, x1:x2]
        if box.size and np.median(box) > 0.8 * paper:
            box[:] = np.percentile(box, 80)
    return cleared


def _in_reading_order(rings_mm: list[np.ndarray]) -> list[np.ndarray]:
    rows: list[list[np.ndarray]] = []
    for ring in sorted(rings_mm, key=lambda ring: ring[:, 1].min()):
        if rows and ring[:, 1].min() < min(other[:, 1].max() for other in rows[-1]):
            rows[-1].append(ring)
        else:
            rows.append([ring])
    return [ring for row in rows for ring in sorted(row, key=lambda ring: ring[:, 0].min())]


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
