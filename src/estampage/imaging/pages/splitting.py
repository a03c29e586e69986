"""A catalogue page: where each piece is, and which caption is its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from estampage.imaging.bones import SMALLEST_PIECE_MM2, bone_marks
from estampage.imaging.cuttings import find_cuttings, on_one_paper
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.ground import Ink, measure_ink
from estampage.imaging.opening import Picture
from estampage.imaging.outlines import working_zoom, zoomed
from estampage.imaging.pages import pairing
from estampage.imaging.pages.captions import SURE, Caption, contradicts_print, read_captions, typed_captions
from estampage.imaging.pages.lines import find_lines
from estampage.imaging.pages.parts import SMALLEST_CAPTIONED_MM2, Part, find_parts, gather
from estampage.imaging.pdf import Box, Layout, Phrase

MARGIN_MM = 2.0
FAINT_MARGIN_MM = 4.5
"""Around a faint piece, whose outline may reach past its firm ink."""
INLINE_PICTURE_MM = 10.0
"""A typeset page that has only lower pictures is text, with the pictures of signs in its lines."""

Region = tuple[int, int, int, int]
Captioned = tuple[list[Part], dict[int, pairing.Pair]]
"""Pieces, and by their numbers the captions of those that have one."""


@dataclass(frozen=True)
class PagePiece:
    region_px: Region
    caption: Caption | None
    ambiguous: bool = False
    """Another caption is about as well placed."""


def split_page(picture: Picture, dpi: float, layout: Layout | None = None) -> list[PagePiece]:
    """The pieces on a page in reading order: rows from the top, each from the left. A page of text has none.

    Captions come from a typeset PDF's text if the print bears it out, or else are read from the picture.
    Parts within `GROOVE_MM` of each other are one piece, unless each has a caption.
    """
    layout, (height, width) = layout or Layout(), picture.grey.shape
    zoom, page_px_per_mm = working_zoom((height, width), dpi), dpi / MM_PER_INCH
    if min(height, width) * zoom < 4:
        return []
    px_per_mm, page_mm = page_px_per_mm * zoom, np.array([width, height]) / page_px_per_mm
    scanned = sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in layout.pictures_px) > 0.9 * width * height
    if not scanned and contradicts_print(layout.phrases, picture.grey):
        layout = replace(layout, phrases=())
    grey = zoomed(picture.grey if scanned else _without_text(picture.grey, layout.phrases), zoom)
    colour = None if picture.colour is None else zoomed(picture.colour, zoom)
    if placed := _apart(layout.pictures_px, width, height):
        frames_px = np.array(placed, float)
    else:
        frames_px = np.reshape([one.box_px for one in find_cuttings(grey)], (-1, 4)) / zoom
    ink = measure_ink(on_one_paper(grey), px_per_mm, colour, pasted=True)
    parts, bones = find_parts(bone_marks(ink, px_per_mm), px_per_mm, frames_px / page_px_per_mm)
    is_page = page_mm.max() > pairing.SMALLEST_PAGE_MM
    is_text = (
        (part.like_type and part.frame < 0) or (placed and np.ptp(part.edge_mm[:, 1]) < INLINE_PICTURE_MM)
        for part in parts
    )
    if not parts or (is_page and all(is_text)):
        return []

    def printed() -> Captioned:
        return _read_any_way_up(picture.grey, page_px_per_mm, ink, px_per_mm, parts, bones)

    def typed() -> Captioned:
        return _pieces(parts, typed_captions(layout.phrases, page_px_per_mm), page_mm)

    # A scan's hidden text is some other program's reading, and comes second.
    first, second = (printed, typed) if scanned else (typed, printed)
    pieces, pairs = first()
    if 2 * len(pairs) <= len(pieces) and (layout.phrases or not scanned):
        other = second()
        pieces, pairs = other if len(other[1]) > len(pairs) or not pairs else (pieces, pairs)

    found = []
    for number in _reading_order([piece.edge_mm for piece in pieces]):
        piece = pieces[number]
        region = frames_px[piece.frame] if piece.frame >= 0 else np.array([0, 0, width, height])
        if piece.frame < 0 or sum(one.frame == piece.frame for one in pieces) > 1:
            region = (_around_mm(piece) * page_px_per_mm).clip(region[:2], region[2:]).ravel()
        x1, y1, x2, y2 = region.round().astype(int).tolist()
        caption, ambiguous = pairs.get(number, (None, False))
        found.append(PagePiece((x1, y1, x2, y2), caption, ambiguous))
    return found


def _read_any_way_up(
    grey: np.ndarray, grey_px_per_mm: float, ink: Ink, px_per_mm: float, parts: list[Part], bones: np.ndarray
) -> Captioned:
    """A plate may be printed sideways or scanned upside down. Misread so, it gives false numbers."""
    page_mm = np.array(grey.shape[::-1]) / grey_px_per_mm
    best, most = None, 0
    for quarters in (0, 1, 3, 2):
        turned_mm = page_mm[::-1] if quarters % 2 else page_mm
        view, amount, mask = (
            np.ascontiguousarray(np.rot90(one, quarters)) for one in (grey, ink.amount, bones)
        )
        lines = find_lines(replace(ink, amount=amount), mask, px_per_mm)
        turned = [replace(part, edge_mm=_turned(part.edge_mm, quarters, page_mm)) for part in parts]
        pieces, pairs = _pieces(
            turned, read_captions(view, grey_px_per_mm, lines, ink.dark_ground), turned_mm
        )
        sure = [one.number.digits for one, _ in pairs.values() if one.number and one.number.sureness > SURE]
        figures = sum(len(digits) for digits in sure)
        if best is None or figures > 1.5 * most + 2:
            for number, (caption, ambiguous) in pairs.items():
                corners = np.sort(_turned(caption.box_mm.reshape(2, 2), -quarters, turned_mm), axis=0)
                pairs[number] = pairing.Pair(replace(caption, box_mm=corners.ravel()), ambiguous)
            pieces = [replace(one, edge_mm=_turned(one.edge_mm, -quarters, turned_mm)) for one in pieces]
            best, most = (pieces, pairs), figures
        if sum(len(digits) > 2 for digits in sure) > 0.5 * len(pieces):
            break
    return best or ([], {})


def _turned(points_mm: np.ndarray, quarters: int, page_mm: np.ndarray) -> np.ndarray:
    """Where points go when their page is turned as by `np.rot90`."""
    for _ in range(quarters % 4):
        points_mm, page_mm = np.column_stack([points_mm[:, 1], page_mm[0] - points_mm[:, 0]]), page_mm[::-1]
    return points_mm


def _around_mm(piece: Part) -> np.ndarray:
    margin_mm = MARGIN_MM if piece.bulk.cover > 0.8 else FAINT_MARGIN_MM
    return np.array([piece.edge_mm.min(axis=0) - margin_mm, piece.edge_mm.max(axis=0) + margin_mm])


def _pieces(parts: list[Part], lines: list[Caption], page_mm: np.ndarray) -> Captioned:
    """Gather the parts into pieces, and give those their captions."""
    if not (parts := _without_print(parts, lines)):
        return [], {}
    captions = pairing.with_further_lines(lines)
    numbered = [one for one in captions if one.number]
    # Even a caption that cannot be read shows that a piece stands above it.
    pointing = [
        one
        for one in captions
        if (one.number or np.ptp(one.box_mm[::2]) > 6) and not pairing.may_be_folio(one, page_mm)
    ]
    large = [number for number, part in enumerate(parts) if part.bulk.area_mm2 > SMALLEST_CAPTIONED_MM2]
    edges = [parts[number].edge_mm for number in large]
    below = pairing.stand_below(edges, numbered)
    table = pairing.costs(edges, pointing, below=below)
    groups = gather(parts, {large[one.argmin()] for one in table.T if large and one.min() < pairing.NEAR_MM})

    largest_mm2 = max(SMALLEST_PIECE_MM2, *(group.bulk.area_mm2 for group in groups))
    pieces = [
        group
        for group in groups
        if group.bulk.is_piece(largest_mm2)
        or group.bulk.area_mm2 == largest_mm2
        or (group.captioned and group.bulk.breadth_mm > 3)
    ]
    if not all(piece.like_type for piece in pieces):
        pieces = [
            one
            for one in pieces
            if not one.like_type or (one.captioned and not one.bulk.flat) or one.frame >= 0
        ]
    return pieces, pairing.pair_up([piece.edge_mm for piece in pieces], numbered, page_mm, below=below)


def _without_print(parts: list[Part], captions: list[Caption]) -> list[Part]:
    """Bold type can run together into something like a small bone."""
    legible = [
        one.box_mm for one in captions if one.text != "?" and (not one.number or one.number.sureness > 0.7)
    ]
    starts, ends = np.hsplit(np.reshape(legible, (-1, 4)) + np.array([-1, -1, 1, 1]), 2)

    def share_in_print(ring_mm: np.ndarray) -> float:
        within = np.all((ring_mm[:, None] > starts) & (ring_mm[:, None] < ends), axis=2)
        return float(np.mean(np.any(within, axis=1)))

    return [part for part in parts if share_in_print(part.edge_mm) < 0.8]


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
