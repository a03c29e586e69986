"""A catalogue page: where each piece is, and which caption is its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.bones import GROOVE_MM, REACHES_MM, SMALLEST_PIECE_MM2, Bulk, bone_marks, solid_parts
from estampage.imaging.cuttings import find_cuttings, on_one_paper
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.ground import measure_ink
from estampage.imaging.opening import Picture
from estampage.imaging.outlines import working_zoom, zoomed
from estampage.imaging.pages import pairing
from estampage.imaging.pages.captions import Caption, read_captions, typed_captions
from estampage.imaging.pages.lines import find_lines
from estampage.imaging.pdf import Box, Layout, Phrase

MARGIN_MM = 2.0
FAINT_MARGIN_MM = 4.5
"""Around a faint piece, whose outline may reach past its firm ink."""

Region = tuple[int, int, int, int]


@dataclass(frozen=True)
class PagePiece:
    region_px: Region
    caption: Caption | None
    ambiguous: bool = False
    """Another caption is about as well placed."""


@dataclass(frozen=True, eq=False)
class _Part:
    """One patch of bone, or several that belong together."""

    ring_mm: np.ndarray
    bulk: Bulk
    frame: int
    """Which placed or pasted picture it is in; -1 for none."""

    def __add__(self, other: "_Part") -> "_Part":
        a, b = self.bulk, other.bulk
        area = a.area_mm2 + b.area_mm2
        cover = (a.cover * a.area_mm2 + b.cover * b.area_mm2) / area
        bulk = Bulk(area, cover, max(a.breadth_mm, b.breadth_mm), a.flat and b.flat)
        return _Part(np.vstack([self.ring_mm, other.ring_mm]), bulk, max(self.frame, other.frame))


def split_page(picture: Picture, dpi: float, layout: Layout | None = None) -> list[PagePiece]:
    """The pieces on a page in reading order: rows from the top, each from the left.

    Captions come from a typeset PDF's text, or else are read from the picture. Parts within `GROOVE_MM`
    of each other are one piece, unless each has a caption.
    """
    layout, size_px = layout or Layout(), picture.grey.shape[::-1]
    zoom, page_px_per_mm = working_zoom(size_px, dpi), dpi / MM_PER_INCH
    if min(size_px) * zoom < 4:
        return []
    px_per_mm, size_mm = page_px_per_mm * zoom, np.array(size_px) / page_px_per_mm
    placed = _apart(layout.pictures_px, *size_px)
    typed = typed_captions(layout.phrases, page_px_per_mm)
    scanned = bool(layout.pictures_px) and not placed
    grey = zoomed(picture.grey if scanned else _without_text(picture.grey, layout.phrases), zoom)
    frames_px = np.reshape(placed or [np.divide(one.box_px, zoom) for one in find_cuttings(grey)], (-1, 4))
    ink = measure_ink(
        on_one_paper(grey),
        px_per_mm,
        None if picture.colour is None else zoomed(picture.colour, zoom),
        pasted=True,
    )
    parts, bones = _find_parts(bone_marks(ink, px_per_mm), px_per_mm, frames_px / page_px_per_mm)
    if not parts:
        return []

    def read() -> list[Caption]:
        lines = find_lines(ink, bones, px_per_mm)
        return read_captions(picture.grey, page_px_per_mm, lines, ink.dark_ground)

    # A scan's hidden text is some other program's reading, and comes second.
    outcomes = []
    for captions in (read, typed.copy) if scanned or not typed else (typed.copy, read):
        outcomes.append(_pieces(parts, captions(), size_mm))
        if 2 * len(outcomes[-1][1]) > len(outcomes[-1][0]):
            break
    pieces, pairs = max(outcomes, key=lambda outcome: len(outcome[1]))

    found = []
    for number in _reading_order([piece.ring_mm for piece in pieces]):
        piece, pair = pieces[number], pairs.get(number)
        bounds = frames_px[piece.frame] if piece.frame >= 0 else np.array([0, 0, *size_px])
        margin_mm = MARGIN_MM if piece.bulk.cover > 0.8 else FAINT_MARGIN_MM
        box = np.array([piece.ring_mm.min(axis=0) - margin_mm, piece.ring_mm.max(axis=0) + margin_mm])
        alone = piece.frame >= 0 and sum(one.frame == piece.frame for one in pieces) == 1
        region = bounds if alone else (box * page_px_per_mm).clip(bounds[:2], bounds[2:]).ravel()
        found.append(
            PagePiece(
                tuple(region.round().astype(int).tolist()),
                pair and pair.caption,
                bool(pair and pair.ambiguous),
            )
        )
    return found


def _find_parts(marks: np.ndarray, px_per_mm: float, frames_mm: np.ndarray) -> tuple[list[_Part], np.ndarray]:
    """The patches of bone, largest first, and the mask of those that are too broad to be print."""
    margin = round(GROOVE_MM * px_per_mm) + 2
    padded = masks.padded(marks, margin)
    for reach_mm in REACHES_MM:
        solid = solid_parts(padded, reach_mm, px_per_mm)
        if cv2.countNonZero(solid & padded) >= 0.8 * cv2.countNonZero(padded):
            break
    rings = masks.outer_contours(solid[margin:-margin, margin:-margin])
    parts, broad, size = [], [], np.array(marks.shape[::-1])
    for number, ring in enumerate(rings):
        x, y, width, height = cv2.boundingRect(ring)
        start, end = np.array([x, y]), np.array([x + width, y + height])
        if number and ((start == 0) & (end < 0.06 * size) | (end == size) & (start > 0.94 * size)).any():
            continue  # the edge of the book
        bulk = Bulk.of(
            masks.filled((height, width), [ring - start]), marks[y : y + height, x : x + width], px_per_mm
        )
        centre_mm = (start + end) / 2 / px_per_mm
        within = np.flatnonzero(((frames_mm[:, :2] < centre_mm) & (centre_mm < frames_mm[:, 2:])).all(axis=1))
        parts.append(_Part((ring[::2] + 0.5) / px_per_mm, bulk, int(within[0]) if within.size else -1))
        if bulk.breadth_mm > (4.6 if bulk.cover > 0.75 else 8) and (bulk.cover > 0.7 or not bulk.flat):
            broad.append(ring)
    return parts, masks.filled(marks.shape, broad)


def _pieces(
    parts: list[_Part], captions: list[Caption], size_mm: np.ndarray
) -> tuple[list[_Part], dict[int, pairing.Pair]]:
    """Gather the parts into pieces, and give those their captions."""
    if not (parts := _without_print(parts, captions)):
        return [], {}
    captions = [
        one for one in pairing.with_further_lines(captions) if one.number or np.ptp(one.box_mm[::2]) > 6
    ]
    numbered = [one for one in captions if one.number]
    captions = [one for one in captions if not pairing.may_be_folio(one, size_mm)]
    large = [number for number, part in enumerate(parts) if part.bulk.area_mm2 > 30]
    rings = [parts[number].ring_mm for number in large]
    below = pairing.stand_below(rings, numbered)
    table = pairing.costs(rings, captions, below=below)
    captioned = {large[column.argmin()] for column in table.T if large and column.min() < pairing.NEAR_MM}

    groups = _gathered(parts, captioned)
    largest_mm2 = max(group.bulk.area_mm2 for group, _ in groups)
    pieces = [
        group
        for group, has_caption in groups
        if group.bulk.is_piece(largest_mm2)
        or (has_caption and group.bulk.breadth_mm > 3)
        or group.bulk.area_mm2 >= max(largest_mm2, SMALLEST_PIECE_MM2)
    ]
    return pieces, pairing.pair_up([piece.ring_mm for piece in pieces], numbered, size_mm, below=below)


def _without_print(parts: list[_Part], captions: list[Caption]) -> list[_Part]:
    """Bold type can run together into something like a small bone."""
    legible = [
        one.box_mm for one in captions if one.text != "?" and (not one.number or one.number.sureness > 0.7)
    ]
    starts, ends = np.hsplit(np.reshape(legible, (-1, 4)) + np.array([-1, -1, 1, 1]), 2)

    def share_in_print(ring_mm: np.ndarray) -> float:
        within = np.all((ring_mm[:, None] > starts) & (ring_mm[:, None] < ends), axis=2)
        return float(np.mean(np.any(within, axis=1)))

    return [part for part in parts if share_in_print(part.ring_mm) < 0.8]


def _gathered(parts: list[_Part], captioned: set[int]) -> list[tuple[_Part, bool]]:
    """Unite parts, the closest first, but never two that have a caption each or lie in different pictures."""
    from scipy.spatial import KDTree

    starts, ends = (np.array([end(part.ring_mm, axis=0) for part in parts]) for end in (np.min, np.max))
    near = np.triu(np.maximum(starts[:, None] - ends, starts - ends[:, None]).max(axis=2) < 2 * GROOVE_MM, 1)
    gaps = sorted(
        (KDTree(parts[a].ring_mm).query(parts[b].ring_mm)[0].min(), a, b)
        for a, b in np.argwhere(near).tolist()
    )
    owner, groups = (
        np.arange(len(parts)),
        {number: (part, number in captioned) for number, part in enumerate(parts)},
    )
    for gap_mm, *pair in gaps:
        a, b = sorted(owner[pair], key=lambda number: -groups[number][0].bulk.area_mm2)
        (larger, larger_captioned), (smaller, smaller_captioned) = groups[a], groups[b]
        apart = (larger_captioned and smaller_captioned) or (
            larger.frame != smaller.frame and min(larger.frame, smaller.frame) >= 0
        )
        faint = (smaller.bulk.is_faint_part(larger.bulk.area_mm2) and smaller.bulk.area_mm2 > 30) or max(
            larger.bulk.cover, smaller.bulk.cover
        ) < 0.6
        if a != b and not apart and gap_mm < GROOVE_MM * (2 if faint else 1):
            groups[a] = larger + smaller, larger_captioned or smaller_captioned
            owner[owner == b] = a
            del groups[b]
    return list(groups.values())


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


def _without_text(grey: np.ndarray, phrases: Sequence[Phrase]) -> np.ndarray:
    """Paint out print. Text that OCR imagined on a rubbing does not stand on paper, and stays."""
    if not phrases:
        return grey
    cleared, paper = grey.copy(), np.percentile(grey[::8, ::8], 90)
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
