"""From ink to the mask of the bone. Masks are uint8, at the working scale of `outlines`."""

from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.furniture import Blots, find_blots, is_furniture
from estampage.imaging.ground import Ink

STROKE_MM = 2.0
"""Openings in the edge up to this width are strokes, and are closed."""
GROOVE_MM = 4.4
"""Parts this close together are one bone."""
SMALLEST_PIECE_MM2 = 12.0
REACHES_MM = (STROKE_MM / 2, STROKE_MM, GROOVE_MM)
"""Speckled reverses and dashed outlines need a longer reach before they close."""
FAINT_COVER = 0.6
"""Where ink covers less of the bone than this, the rubbing is faint."""


def bone_marks(ink: Ink, px_per_mm: float) -> np.ndarray:
    """The ink that may be bone: without print, the edge of the book, or smudges."""
    blots = find_blots(_marks(ink, px_per_mm), ink.amount, px_per_mm)
    kept = ~is_furniture(blots, px_per_mm)
    return blots.mask(kept & ~_is_smudge(blots, kept, px_per_mm))


def _marks(ink: Ink, px_per_mm: float) -> np.ndarray:
    """Firm ink, and broad faint ink. A pencil line is faint but not broad."""
    firm = (ink.amount > max(0.33, 4 * ink.noise)).view(np.uint8)
    faint = (cv2.GaussianBlur(ink.amount, (0, 0), 0.12 * px_per_mm) > max(0.13, 3 * ink.noise)).view(np.uint8)
    faint &= 1 - masks.grow((ink.amount > 0.7).view(np.uint8), 0.45 * px_per_mm)
    return firm | masks.grow(masks.shrink(faint, 0.4 * px_per_mm), 0.4 * px_per_mm)


def _is_smudge(blots: Blots, kept: np.ndarray, px_per_mm: float) -> np.ndarray:
    """A few soft blots that stand off a firmly inked piece. A faint part of it is many small specks."""
    area_mm2, smudges = blots.areas_px / px_per_mm**2, np.zeros_like(kept)
    pale = kept & (blots.mean_ink < 0.65) & (area_mm2 < 8)
    soft, broad = pale & (blots.mean_ink < 0.33) & (area_mm2 > 0.6), pale & (area_mm2 > 2)
    if not (soft | broad).any() or area_mm2[pale].sum() > 0.06 * area_mm2[kept].sum():
        return smudges
    hull = cv2.convexHull(np.vstack(masks.outer_contours(blots.mask(kept & ~pale))))
    off_mm = np.zeros(len(kept))
    for label in np.flatnonzero(pale):
        x, y, width, height = blots.boxes_px[label].tolist()
        off_mm[label] = -cv2.pointPolygonTest(hull, (x + width / 2, y + height / 2), True) / px_per_mm
    smudges = soft & (off_mm > 0.5) | broad & (off_mm > 1)
    return (
        off_mm > 0.5
        if area_mm2[smudges].sum() > 0.65 * area_mm2[off_mm > 0].sum() > 0.7
        else np.zeros_like(kept)
    )


def solid_parts(marks: np.ndarray, reach_mm: float, px_per_mm: float) -> np.ndarray:
    """Enclose the marks, drop whiskers, and keep what is broad enough to be bone. It needs a margin."""
    parts, around = np.zeros_like(marks), masks.window(marks, reach_mm * px_per_mm)
    body = masks.enclose(marks[around], reach_mm * px_per_mm)
    body &= masks.grow(masks.shrink(body, 0.5 * px_per_mm), 0.75 * px_per_mm)
    parts[around] = masks.parts_holding(body, masks.shrink(body, 1.1 * px_per_mm))
    return parts


def find_bone(marks: np.ndarray, px_per_mm: float, *, one_piece: bool = False) -> np.ndarray:
    """The mask of the pieces among the marks.

    With `one_piece`, the picture was cut from a page around one piece, and what else touches its edge is
    a neighbour.
    """
    margin = round(2 * GROOVE_MM * px_per_mm)
    marks, inner = masks.padded(marks, margin), np.s_[margin:-margin, margin:-margin]
    for reach_mm in REACHES_MM:
        parts = solid_parts(marks, reach_mm, px_per_mm)
        if len(rings := masks.outer_contours(parts)) > 1:
            strangers = _strangers(
                [ring - margin for ring in rings], parts[inner].shape, px_per_mm, one_piece
            )
            if strangers.any():
                parts[inner] &= 1 - strangers
                marks[inner] &= 1 - masks.grow(strangers, 0.75 * px_per_mm)
            rings = masks.outer_contours(masks.bridge(parts, GROOVE_MM / 2 * px_per_mm))
        pieces = _pieces(rings, marks, px_per_mm)
        if _is_closed(pieces, marks, px_per_mm):
            break
    return _with_faint_parts(pieces, marks, px_per_mm)[inner]


def _strangers(
    rings: list[np.ndarray], shape: tuple[int, ...], px_per_mm: float, one_piece: bool
) -> np.ndarray:
    """Return the mask of the parts that reach in from outside the picture: a book's edge, or a neighbour."""
    if one_piece:
        start, end = _corners(rings)
        room = np.hstack([start, shape[::-1] - end])
        strange = room.min(axis=1) == 0
        strange[room.max(axis=1).argmin()] = False  # The region was cut to its own piece, even a smaller one.
    else:
        strange = in_page_edge(rings, shape, px_per_mm)
    return masks.filled(shape, list(compress(rings, strange)))


def in_page_edge(rings: list[np.ndarray], shape: tuple[int, ...], px_per_mm: float) -> np.ndarray:
    """Which parts, after the largest, are a book's edge or binding: wholly in a strip along one side.

    The tip of a closely cropped bone is there too, but it is near the rest and clear of the edge.
    """
    (start, end), size = _corners(rings), np.array(shape[::-1])
    touching = ((start == 0) | (end == size)).any(axis=1)
    strip = np.where(touching, 0.1, 0.07)[:, None] * size
    apart = np.maximum(start - end[:1], start[:1] - end).max(axis=1) > GROOVE_MM * px_per_mm
    in_edge = ((end < strip) | (start > size - strip)).any(axis=1) & (touching | apart)
    in_edge[:1] = False
    return in_edge


def _corners(rings: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    boxes = np.reshape([cv2.boundingRect(ring) for ring in rings], (-1, 4))
    return boxes[:, :2], boxes[:, :2] + boxes[:, 2:]


@dataclass(frozen=True)
class Bulk:
    """How much there is of a part."""

    area_mm2: float
    cover: float
    breadth_mm: float
    """Of the largest disc that fits in it."""
    flat: bool
    """It is as wide and low as a block of text."""

    @classmethod
    def of(cls, part: np.ndarray, marks: np.ndarray, px_per_mm: float) -> "Bulk":
        _, _, width, height = cv2.boundingRect(part)
        breadth_px = 2 * float(masks.depth(masks.padded(part[masks.window(part)], 1)).max())
        return cls(
            cv2.countNonZero(part) / px_per_mm**2,
            cover(part, marks),
            breadth_px / px_per_mm,
            width > 4 * height,
        )

    def is_piece(self, largest_mm2: float) -> bool:
        """Whether, beside a larger part, it is a piece and no blot, stamp or note."""
        inked = self.area_mm2 > 40 and self.cover > 0.7
        return self.breadth_mm > 4.6 and (
            inked or (self.area_mm2 > min(400, 0.3 * largest_mm2) and not self.flat)
        )

    def is_faint_part(self, of_mm2: float) -> bool:
        """Whether it belongs to a piece of this area that lies within two grooves of it."""
        return self.area_mm2 < 0.25 * of_mm2 and self.cover < 0.7


def cover(part: np.ndarray, marks: np.ndarray) -> float:
    """The share of a part that is inked."""
    return float(cv2.countNonZero(part & marks) / max(1, cv2.countNonZero(part)))


def _pieces(rings: list[np.ndarray], marks: np.ndarray, px_per_mm: float) -> np.ndarray:
    """Keep the largest part and any other piece. A faint one that lies near a larger one belongs to it."""
    pieces = masks.filled(marks.shape, rings[:1])
    largest_mm2 = cv2.countNonZero(pieces) / px_per_mm**2
    if largest_mm2 < SMALLEST_PIECE_MM2:
        return np.zeros_like(marks)
    for ring in rings[1:]:
        if cv2.contourArea(ring) < SMALLEST_PIECE_MM2 / 4 * px_per_mm**2:
            break
        part = masks.filled(marks.shape, [ring])
        around = masks.window(part, 3 * GROOVE_MM * px_per_mm)
        part, near = part[around], pieces[around]
        if (bulk := Bulk.of(part, marks[around], px_per_mm)).is_piece(largest_mm2):
            near |= (
                masks.bridge(near | part, GROOVE_MM * px_per_mm) if bulk.is_faint_part(largest_mm2) else part
            )
    return masks.fill_holes(pieces) if len(rings) > 1 else pieces


def _is_closed(pieces: np.ndarray, marks: np.ndarray, px_per_mm: float) -> bool:
    """Whether the pieces hold nearly all the ink around them, within an edge that does not wander."""
    if not pieces.any():
        return not marks.any()
    if cover(pieces, marks) > 0.8:
        return True
    ring = masks.outer_contours(pieces)[0]
    if cv2.arcLength(ring, True) >= 1.35 * cv2.arcLength(cv2.convexHull(ring), True):
        return False
    most_px = cv2.countNonZero(marks & pieces) / 0.93
    if cv2.countNonZero(marks) < most_px:
        return True
    return cv2.countNonZero(marks & masks.grow(pieces, 5 * px_per_mm)) < most_px


def _with_faint_parts(pieces: np.ndarray, marks: np.ndarray, px_per_mm: float) -> np.ndarray:
    """Where the ink thins out, reach further: take in the specks beyond, and close the bays between them."""
    if cv2.countNonZero((pieces > marks).view(np.uint8)) < 20 * px_per_mm**2:
        return pieces
    around, side = masks.window(pieces, 6.5 * px_per_mm), (round(4 * px_per_mm),) * 2
    own, marks = pieces[around], marks[around]
    # What lies off the piece counts as just faint enough, and so tips the mean neither way.
    least = round(255 * FAINT_COVER)
    faint = own & (cv2.blur((own & marks) * 255 + (1 - own) * least, side) < least)
    edge = own & (1 - masks.shrink(own, 1))
    faint_edge = faint & edge
    if cv2.countNonZero(faint_edge) < 8 * px_per_mm or len(masks.outer_contours(own)) > 1:
        return pieces
    specks = marks & (1 - own) & masks.grow(faint, 3.5 * px_per_mm)
    wider = masks.enclose(own | specks, 3 * px_per_mm)
    wider = masks.grow(masks.shrink(wider, px_per_mm), px_per_mm)
    count, bays = cv2.connectedComponents(wider & (1 - masks.grow(own, 1)))
    # Each bay's number, spread onto the stretch of the edge that it lies against.
    shore = cv2.dilate(bays.astype(np.float32), np.ones((5, 5), np.uint8))

    def total(where: np.ndarray, labels: np.ndarray = shore) -> np.ndarray:
        return np.bincount(labels[where > 0].astype(int), minlength=count)

    area_mm2, speck_mm2 = (total(where, bays) / px_per_mm**2 for where in (bays, specks))
    taken = total(faint_edge) > np.maximum(0.6 * total(edge), 4 * px_per_mm)
    taken &= (area_mm2 > 15) | (area_mm2 > 8) & (speck_mm2 > 0.5)
    taken[0] = False
    if taken.any():
        pieces[around] = masks.fill_holes(own | masks.grow(taken.view(np.uint8).take(bays), 1.5) & wider)
    return pieces
