"""From a picture to the outlines of the pieces in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.cuttings import on_one_paper
from estampage.imaging.furniture import without_furniture
from estampage.imaging.geometry import MM_PER_INCH, Outline, resample
from estampage.imaging.ground import Ink, measure_ink

WORKING_PX_PER_MM = 6.0
WORKING_SIDE_PX = (60, 3600)
STROKE_MM = 2.0
"""Openings in the edge up to this width are strokes, and are closed."""
GROOVE_MM = 4.4
"""Parts this close together are one bone."""
SMALLEST_PIECE_MM2 = 12.0


@dataclass(frozen=True, eq=False)
class Outlined:
    """What a picture shows."""

    outlines: tuple[Outline, ...]
    """The largest first; none on a blank page."""
    medium: str
    """`rubbing`, `copy` or `photograph`: as given, or as it looks."""
    dark_ground: bool = False
    stroke_mm: float | None = None
    """The usual width of a rubbing's carved strokes at the given scale, if it has enough of them."""
    doubt: str = ""
    """Why a person should look at the outline, if there is a reason."""


def find_outlines(
    grey: np.ndarray, dpi: float, *, colour: np.ndarray | None = None, medium: str = ""
) -> Outlined:
    """Outline each piece in a uint8 picture of a rubbing, a hand copy or a photograph on a plain ground.

    Pieces closer than `GROOVE_MM` become one. Where the ink fades out, the outline follows the ink,
    not the bone, and `doubt` says so.
    """
    scan_px_per_mm = dpi / MM_PER_INCH
    longest = max(grey.shape)
    zoom = float(np.clip(WORKING_PX_PER_MM / scan_px_per_mm * longest, *WORKING_SIDE_PX)) / longest
    if min(grey.shape) * zoom < 4:
        return Outlined((), medium or "rubbing")
    px_per_mm = scan_px_per_mm * zoom
    small_colour = None if colour is None else _zoomed(colour, zoom)
    ink = measure_ink(on_one_paper(_zoomed(grey, zoom)), small_colour)

    margin = round(2 * GROOVE_MM * px_per_mm)
    marks = np.pad(without_furniture(_marks(ink, px_per_mm), px_per_mm), margin)
    bone = _bone(marks, px_per_mm)
    inner = bone[margin:-margin, margin:-margin]
    if not inner.any():
        return Outlined((), medium or "rubbing", ink.dark_ground)

    medium = medium or _medium(ink, inner, small_colour, px_per_mm)
    outlines = tuple(
        Outline.around(_smooth_ring((ring - margin + 0.5) / zoom - 0.5, 1 / zoom) / scan_px_per_mm)
        for ring in masks.outer_contours(bone)
    )
    stroke_px = _stroke_width_px(grey, inner, ink.dark_ground) if medium == "rubbing" else None
    # Blur widens the strokes of a coarse scan, by about a pixel and a half more than at 300 dpi.
    blur_mm = 1.5 * max(0.0, 1 / scan_px_per_mm - MM_PER_INCH / 300)
    stroke_mm = stroke_px and max(stroke_px / scan_px_per_mm - blur_mm, 0.05)
    return Outlined(outlines, medium, ink.dark_ground, stroke_mm, _doubt(ink, inner, medium))


def _zoomed(image: np.ndarray, zoom: float) -> np.ndarray:
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=how)


def _marks(ink: Ink, px_per_mm: float) -> np.ndarray:
    """Firm ink, and broad faint ink. A pencil line is faint but not broad."""
    firm = ink.amount > max(0.33, 4 * ink.noise)
    faint = (cv2.GaussianBlur(ink.amount, (0, 0), 0.12 * px_per_mm) > max(0.13, 3 * ink.noise)).astype(
        np.uint8
    )
    faint &= 1 - masks.grow((ink.amount > 0.7).astype(np.uint8), 0.45 * px_per_mm)
    return firm.astype(np.uint8) | masks.grow(masks.shrink(faint, 0.4 * px_per_mm), 0.4 * px_per_mm)


def _solid_parts(marks: np.ndarray, reach_px: float, px_per_mm: float) -> np.ndarray:
    """Enclose the marks, drop whiskers, and keep what is broad enough to be bone."""
    body = masks.enclose(marks, reach_px)
    body &= masks.grow(masks.shrink(body, 0.5 * px_per_mm), 0.75 * px_per_mm)
    count, labels = cv2.connectedComponents(body)
    broad = np.bincount(labels[masks.depth(body) > 1.1 * px_per_mm], minlength=count) > 0
    return broad[labels].astype(np.uint8)


def _bone(marks: np.ndarray, px_per_mm: float) -> np.ndarray:
    """The mask of the pieces."""
    for reach_mm in (STROKE_MM / 2, STROKE_MM, GROOVE_MM):
        # Speckled reverses and dashed outlines need a longer reach before they close.
        parts = _solid_parts(marks, reach_mm * px_per_mm, px_per_mm)
        pieces = _pieces(masks.fill_holes(masks.bridge(parts, GROOVE_MM / 2 * px_per_mm)), marks, px_per_mm)
        if _is_closed(pieces, marks, px_per_mm):
            break
    return pieces


def _pieces(parts: np.ndarray, marks: np.ndarray, px_per_mm: float) -> np.ndarray:
    """Keep the largest part, and any other that is no blot, stamp or note beside it."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(parts)
    if count == 1:
        return parts
    area_mm2 = stats[:, cv2.CC_STAT_AREA] / px_per_mm**2
    area_mm2[0] = 0
    cover = np.bincount(labels[marks > 0], minlength=count) / stats[:, cv2.CC_STAT_AREA].clip(1)
    broad = np.bincount(labels[masks.depth(parts) > 2.3 * px_per_mm], minlength=count) > 0
    keep = broad & ((area_mm2 > 40) & (cover > 0.7) | (area_mm2 > min(400, 0.3 * area_mm2.max())))
    keep[area_mm2.argmax()] = area_mm2.max() >= SMALLEST_PIECE_MM2
    return keep[labels].astype(np.uint8)


def _is_closed(pieces: np.ndarray, marks: np.ndarray, px_per_mm: float) -> bool:
    """Whether the pieces hold nearly all the ink around them, within an edge that does not wander."""
    if not pieces.any():
        return not marks.any()
    cover = marks[pieces > 0].mean()
    if cover > 0.8:
        return True
    held = np.count_nonzero(marks & pieces) / np.count_nonzero(marks & masks.grow(pieces, 5 * px_per_mm))
    ring = masks.outer_contours(pieces)[0]
    return bool(held > 0.93 and cv2.arcLength(ring, True) < 1.35 * cv2.arcLength(cv2.convexHull(ring), True))


def _smooth_ring(ring_px: np.ndarray, step_px: float) -> np.ndarray:
    """Take the pixel staircase out of a contour, and move it from pixel centres to the true edge."""
    ring = Outline.around(ring_px).points_mm
    for _ in range(3):
        ring = (np.roll(ring, 1, axis=0) + 2 * ring + np.roll(ring, -1, axis=0)) / 4
    along = np.roll(ring, -1, axis=0) - np.roll(ring, 1, axis=0)
    outward = along[:, ::-1] * [1, -1] / np.hypot(*along.T).clip(1e-9)[:, None]
    return resample(ring + outward * 0.4 * step_px, 1.5 * step_px)


def _medium(ink: Ink, bone: np.ndarray, colour: np.ndarray | None, px_per_mm: float) -> str:
    """A copy is mostly paper; a rubbing shows it in the strokes; a photograph hides its ground."""
    interior = masks.shrink(bone, px_per_mm) > 0
    amount = ink.amount[interior if interior.any() else bone > 0]
    if np.median(amount) < 0.15 and np.mean(amount > 0.5) < 0.3:
        return "copy"
    tinted = False
    if colour is not None:
        lightness, *hue = np.median(cv2.cvtColor(colour, cv2.COLOR_RGB2LAB)[bone > 0], axis=0) - [0, 128, 128]
        tinted = lightness > 90 and np.hypot(*hue) > 10
    coloured_on_dark = ink.dark_ground and colour is not None
    if coloured_on_dark or ((ink.dark_ground or tinted) and np.mean(amount < 0.2) < 0.004):
        return "photograph"
    return "rubbing"


def _stroke_width_px(grey: np.ndarray, bone: np.ndarray, dark_ground: bool) -> float | None:
    """The median of area over length, for the long, light marks on the bone."""
    zoom = min(1.0, 1600 / max(grey.shape))
    grey = _zoomed(255 - grey if dark_ground else grey, zoom)
    interior = cv2.resize(masks.shrink(bone, 3), grey.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    if not interior.any() or interior.all():
        return None
    half = (np.median(grey[interior]) + np.percentile(grey[~interior], 70)) / 2
    contours, _ = cv2.findContours(
        ((grey > half) & interior).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    length = np.array([cv2.arcLength(contour, True) / 2 for contour in contours])
    width = np.array([cv2.contourArea(contour) for contour in contours]) / length.clip(1) + 1
    strokes = length > 6 * width
    if strokes.sum() < 4:
        return None
    return float(np.median(width[strokes])) / zoom


def _doubt(ink: Ink, bone: np.ndarray, medium: str) -> str:
    border = np.concatenate([bone[0], bone[-1], bone[:, 0], bone[:, -1]])
    if border.mean() > 0.08:
        return "the piece runs off the picture"
    band = (bone > 0) & (masks.depth(bone) < 6)
    if medium == "rubbing" and np.mean(ink.amount[band] > 0.25) < 0.6:
        return "the ink is too faint or broken to show all of the edge"
    return ""
