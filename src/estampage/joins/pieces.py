"""A piece as the join search sees it: its edge, its ink and its colour, at one scale for everything."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH, Outline, Pose, resample, signed_area
from estampage.imaging.ground import measure_ink
from estampage.imaging.holes import NARROWEST_HOLE_MM, SMALLEST_HOLE_MM2

PX_PER_MM = 8.0
"""A carved stroke is about two of these pixels wide."""
COARSE_PX_PER_MM = PX_PER_MM / 2
COLOUR_PX_PER_MM = 2.0
FULL_INK = 200
MARGIN_MM = 3.0
PAPER_MM = 5.0
EDGE_SMOOTHING_MM = 0.7
"""The two sides of a break share its course but not their nicks, which would put them out of step."""
WIDEST_SEAM_MM = 4.0
AROUND_HOLE_MM = 24
"""So much of the bone around a hole is kept with it."""
BORDER_MM = 0.4
SHORTEST_CUT_MM = 5
"""A tight crop touches a piece at its corners. An edge that follows the border for this long was cut off."""
LINE_REACH_MM, END_REACH_MM = 2.5, 8
"""How far from the outline a traced line may run, and how far the two ends of a stretch may lie."""


@dataclass(frozen=True, eq=False)
class Piece:
    """One outline with what lies inside it, or a hole with what lies around it, in its scan's frame."""

    ring_mm: np.ndarray
    """An even number of points about 1 mm apart, with the bone on their right: anticlockwise in a hole."""
    ink: np.ndarray
    """uint8 at `PX_PER_MM`, from 0 for paper to `FULL_INK`, and 0 outside the outline."""
    corner_mm: np.ndarray
    """Where the first pixel of `ink` lies."""
    searchable: np.ndarray
    """For each point of the ring: False on natural rim, and where the picture's border cuts the piece."""
    colour: np.ndarray | None = None
    """Photographs only: 8-bit Lab at `COLOUR_PX_PER_MM` over the area of `ink`, continued past the edge."""
    rim_checked: bool = False
    """Whether a person has said where its natural rim is, so that none need be guessed."""

    @property
    def is_hole(self) -> bool:
        return signed_area(self.ring_mm) < 0

    def mask(self, px_per_mm: float = PX_PER_MM) -> np.ndarray:
        """Mark the bone, in a picture that covers the area of `ink`."""
        zoom = px_per_mm / PX_PER_MM
        height, width = (round(side * zoom) for side in self.ink.shape)
        ring_px = (self.ring_mm - self.corner_mm) * px_per_mm - (1 - zoom) / 2
        inside = masks.polygon_mask((height, width), ring_px)
        if not self.is_hole:
            return inside
        inked = cv2.resize(self.ink, (width, height), interpolation=cv2.INTER_AREA) > FULL_INK / 4
        reach_px = WIDEST_SEAM_MM / 2 * px_per_mm
        bone = masks.shrink(masks.grow(inked.view(np.uint8) | inside, reach_px), reach_px) & (1 - inside)
        return masks.padded(bone[1:-1, 1:-1], 1)  # Like any piece, it stops short of the picture's border.


def halved(image: np.ndarray) -> np.ndarray:
    """Shrink a piece's ink, or a picture of its size, to `COARSE_PX_PER_MM`."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def smooth_ring(ring: np.ndarray, sigma: float | np.ndarray) -> np.ndarray:
    """Smooth a closed curve of complex numbers by a Gaussian of `sigma` points, or by each of a column."""
    count = ring.shape[-1]
    cycles = np.minimum(np.arange(count), np.arange(count, 0, -1))
    # The floor keeps clear of denormal numbers, which are slow.
    return np.fft.ifft(np.fft.fft(ring) * np.exp(np.maximum(-2 * (np.pi * sigma / count * cycles) ** 2, -50)))


def outward_normals(ring_mm: np.ndarray) -> np.ndarray:
    along = np.roll(ring_mm, -1, axis=0) - np.roll(ring_mm, 1, axis=0)
    return along[:, ::-1] * [1, -1] / np.hypot(*along.T).clip(1e-9)[:, None]


def edge_ring(outline: Outline) -> np.ndarray:
    """The outline, smoothed and sampled as `Piece.ring_mm`."""
    smooth = smooth_ring(resample(outline.points_mm, 0.25) @ [1, 1j], EDGE_SMOOTHING_MM / 0.25)
    length_mm = np.abs(smooth - np.roll(smooth, 1)).sum()
    points = np.column_stack([smooth.real, smooth.imag])
    return resample(points, length_mm / (2 * max(4, round(length_mm / 2)))).astype(np.float32)


def near_lines(ring_mm: np.ndarray, lines_mm: Sequence[np.ndarray], reach_mm: float = 1.5) -> np.ndarray:
    """Which points of a ring lie along any of the open lines."""
    near = np.zeros(len(ring_mm), bool)
    for line in lines_mm:
        points, corners = ring_mm @ [1, 1j], line @ [1, 1j]
        start, step = corners[:-1], np.diff(corners) + 1e-9
        along = ((points[:, None] - start) / step).real.clip(0, 1)
        near |= np.abs(points[:, None] - start - along * step).min(axis=1) <= reach_mm
    return near


def marked_points(ring_mm: np.ndarray, line_mm: np.ndarray) -> np.ndarray:
    """Mark the points of a ring that lie along a traced line, or clockwise between its two ends."""
    if len(line_mm) > 2:
        return near_lines(ring_mm, [line_mm], reach_mm=LINE_REACH_MM)
    distances = np.linalg.norm(ring_mm[:, None] - line_mm, axis=2)
    first, last = distances.argmin(axis=0)
    between = (np.arange(len(ring_mm)) - first) % len(ring_mm) <= (last - first) % len(ring_mm)
    return np.asarray(between & (distances.min(axis=0).max() < END_REACH_MM))


def stretches_where(chosen: np.ndarray) -> list[tuple[int, int]]:
    """The first point and the number of points of each unbroken stretch of a ring's chosen points."""
    start = int(chosen.argmin())
    changes = np.flatnonzero(np.diff(np.roll(chosen, -start), prepend=False, append=False)).reshape(-1, 2)
    return [((start + first) % len(chosen), end - first) for first, end in changes.tolist()]


def cut_pieces(
    grey: np.ndarray,
    dpi: float,
    outlines: Sequence[Outline],
    *,
    medium: str = "rubbing",
    rim_mm: Sequence[np.ndarray] = (),
    rim_checked: bool = False,
    colour: np.ndarray | None = None,
) -> list[Piece]:
    """Cut each outline out of a picture. Copies and photographs are given the ink of a rubbing.

    `colour` is the picture in RGB, and is used for photographs only. `rim_mm` are lines along natural rim.
    With any of them, or with `rim_checked`, the rest of the edge is taken not to be rim.
    """
    if not outlines:
        return []
    px_per_mm = dpi / MM_PER_INCH
    points_px = np.vstack([outline.points_mm for outline in outlines]) * px_per_mm
    # Only the paper around the pieces is measured: a page may hold many others.
    corner = (
        (points_px.min(axis=0) - PAPER_MM * px_per_mm).clip(0, np.array(grey.shape[::-1]) - 2).astype(int)
    )
    right, bottom = np.maximum(points_px.max(axis=0) + PAPER_MM * px_per_mm, corner + 2).astype(int)
    page, zoom = grey[corner[1] : bottom, corner[0] : right], min(1.0, PX_PER_MM / px_per_mm)
    if zoom < 1:
        page = _shrunk(page, zoom)
    amount = page.astype(np.float32) if medium == "photograph" else measure_ink(page).amount
    page_corner_mm = (corner + 0.5 / zoom - 0.5) / px_per_mm
    picture_mm = (np.array(grey.shape[::-1]) - 1) / px_per_mm

    pieces = []
    for outline in outlines:
        piece = cut_piece(amount, px_per_mm * zoom, outline, medium=medium, corner_mm=page_corner_mm)
        unsearched = near_lines(piece.ring_mm, rim_mm) | _along_border(piece.ring_mm, picture_mm)
        piece = replace(piece, searchable=~unsearched, rim_checked=rim_checked or len(rim_mm) > 0)
        if medium == "photograph":
            piece = with_colour(piece, grey if colour is None else colour, px_per_mm)
        pieces.append(piece)
    return pieces


def _shrunk(page: np.ndarray, zoom: float) -> np.ndarray:
    """Resize a picture so that each pixel is about the mean of those that it covers."""
    if zoom <= 0.5:
        return cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    # Three times as fast: this blur and the interpolation together spread a pixel as far as the mean does.
    side = (1 / zoom**2 - 1) / 24
    blur = np.array([side, 1 - 2 * side, side], np.float32)
    return cv2.resize(cv2.sepFilter2D(page, -1, blur, blur), None, fx=zoom, fy=zoom)


def cut_piece(
    amount: np.ndarray,
    px_per_mm: float,
    outline: Outline,
    *,
    medium: str = "rubbing",
    corner_mm: np.ndarray | float = 0.0,
) -> Piece:
    """Cut one outline out of a float picture of ink, or of a photograph's brightness.

    The picture's first pixel lies at `corner_mm`.
    """
    box = np.reshape(outline.box_mm, (2, 2)) - corner_mm
    start = np.floor((box[0] - MARGIN_MM) * PX_PER_MM)
    # A whole number of millimetres, so that coarser pictures of the piece cover the same area.
    size = (np.ceil(box[1] + MARGIN_MM - start / PX_PER_MM) * PX_PER_MM).astype(int)
    zoom = PX_PER_MM / px_per_mm
    how = cv2.INTER_NEAREST if np.isclose(zoom, 1) else cv2.INTER_CUBIC
    ink = cv2.warpAffine(amount, np.column_stack([zoom * np.eye(2), -start]), size.tolist(), flags=how)
    corner = start / PX_PER_MM + corner_mm
    mask = masks.polygon_mask(ink.shape, (outline.points_mm - corner) * PX_PER_MM)
    if medium == "rubbing":
        ink *= cv2.dilate(mask, np.ones((5, 5), np.uint8))
    else:
        if medium == "photograph":
            ink = 3 * np.abs(ink - cv2.blur(ink, (7, 7))) / (cv2.mean(ink, mask)[0] + 1)
        ink = mask * (1 - ink * masks.shrink(mask, 0.8 * PX_PER_MM))
    ring = edge_ring(outline)
    levels = cv2.addWeighted(ink, FULL_INK, ink, 0, 0, dtype=cv2.CV_8U)
    return Piece(ring, levels, corner, np.ones(len(ring), bool))


def with_holes(piece: Piece, holes_mm: Sequence[np.ndarray]) -> list[Piece]:
    """List a piece and then each of its holes, whose edge is searched as a piece of its own."""
    listed = [piece]
    for hole_mm in holes_mm:
        ring = edge_ring(Outline.around(hole_mm))[::-1].copy()
        # Whole millimetres, so that the pictures of ink and of colour stay in step.
        start = np.floor(ring.min(axis=0) - piece.corner_mm - AROUND_HOLE_MM).clip(0)
        end = np.ceil(ring.max(axis=0) - piece.corner_mm + AROUND_HOLE_MM)

        def around(
            picture: np.ndarray, px_per_mm: float, box_mm: Sequence[np.ndarray] = (start, end)
        ) -> np.ndarray:
            (left, top), (right, bottom) = (np.array(box_mm) * px_per_mm).astype(int)
            return picture[top:bottom, left:right].copy()

        ink, corner_mm = around(piece.ink, PX_PER_MM), piece.corner_mm + start
        ink *= 1 - masks.shrink(masks.polygon_mask(ink.shape, (ring - corner_mm) * PX_PER_MM), 2)
        colour = None if piece.colour is None else around(piece.colour, COLOUR_PX_PER_MM)
        listed.append(Piece(ring, ink, corner_mm, np.ones(len(ring), bool), colour, rim_checked=True))
    return listed


def _along_border(ring_mm: np.ndarray, picture_mm: np.ndarray) -> np.ndarray:
    """Which points of a ring follow the border of a picture whose last pixel lies at `picture_mm`."""
    near = np.any((ring_mm < BORDER_MM) | (ring_mm > picture_mm - BORDER_MM), axis=1)
    if not near.any():
        return np.asarray(near)
    starts = np.all([np.roll(near, -step) for step in range(SHORTEST_CUT_MM)], axis=0)
    return np.asarray(np.any([np.roll(starts, step) for step in range(SHORTEST_CUT_MM)], axis=0))


def colour_corner_mm(piece: Piece) -> np.ndarray:
    """Where the first pixel of `piece.colour` lies."""
    return piece.corner_mm + (1 / COLOUR_PX_PER_MM - 1 / PX_PER_MM) / 2


def with_colour(piece: Piece, picture: np.ndarray, px_per_mm: float) -> Piece:
    """The piece with its colour, from the grey or RGB photograph that it was cut from."""
    zoom = COLOUR_PX_PER_MM / px_per_mm
    small = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    start = colour_corner_mm(piece) * COLOUR_PX_PER_MM - (0.5 - 0.5 * zoom)
    rgb = cv2.warpAffine(small, Pose(0, *-start).matrix, _colour_size(piece), borderMode=cv2.BORDER_REPLICATE)
    lab = cv2.cvtColor(rgb if rgb.ndim == 3 else cv2.merge([rgb] * 3), cv2.COLOR_RGB2LAB)
    return replace(piece, colour=_continued(lab, _colour_mask(piece)))


def _colour_size(piece: Piece) -> list[int]:
    return [round(side * COLOUR_PX_PER_MM / PX_PER_MM) for side in piece.ink.shape[::-1]]


def _colour_mask(piece: Piece) -> np.ndarray:
    """Where the colour is the piece's own. Along the edge it is mixed with the ground's, or shaded."""
    ring_px = (piece.ring_mm - colour_corner_mm(piece)) * COLOUR_PX_PER_MM
    mask = masks.polygon_mask(tuple(_colour_size(piece)[::-1]), ring_px)
    inner = masks.shrink(mask, 1.3 * COLOUR_PX_PER_MM)
    return inner if inner.any() else mask


def _continued(picture: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Every pixel outside the mask `known` takes the value of the nearest one inside."""
    _, nearest = cv2.distanceTransformWithLabels(1 - known, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return np.asarray(picture[known > 0][nearest - 1])


def mirrored(piece: Piece) -> Piece:
    """The piece with every x negated. Its ring keeps its sense: point i is the original's n - 1 - i."""
    right_mm = piece.corner_mm[0] + (piece.ink.shape[1] - 1) / PX_PER_MM
    return Piece(
        piece.ring_mm[::-1] * np.array([-1, 1], np.float32),
        cv2.flip(piece.ink, 1),
        np.array([-right_mm, piece.corner_mm[1]]),
        piece.searchable[::-1].copy(),
        None if piece.colour is None else cv2.flip(piece.colour, 1),
        piece.rim_checked,
    )


def to_canvas(piece: Piece, pose: Pose, px_per_mm: float = PX_PER_MM) -> np.ndarray:
    """The matrix from a piece's ink to a canvas whose first pixel is the origin of the posed frame."""
    return (pose @ Pose(0, *piece.corner_mm)).matrix * [1 / PX_PER_MM, 1 / PX_PER_MM, 1] * px_per_mm


def merge_pieces(pieces: Sequence[Piece], poses: Sequence[Pose]) -> list[Piece]:
    """Make one piece of joined ones, in the frame that `poses` take them to, and list it `with_holes`.

    Each piece must be followed by its own holes. Only the largest part is kept.
    """
    points = np.vstack([pose.apply(piece.ring_mm) for piece, pose in zip(pieces, poses, strict=True)])
    corner_mm = points.min(axis=0) - MARGIN_MM
    size = (np.ceil(points.max(axis=0) + MARGIN_MM - corner_mm) * PX_PER_MM).astype(int).tolist()
    ink, rim = np.zeros((2, *size[::-1]), np.uint8)
    covers = np.zeros(ink.shape, np.int16)
    for piece, pose in zip(pieces, poses, strict=True):
        placed = Pose(0, *-corner_mm) @ pose
        ink = np.maximum(ink, cv2.warpAffine(piece.ink, to_canvas(piece, placed), size))
        ring_px = placed.apply(piece.ring_mm) * PX_PER_MM
        covers += masks.polygon_mask(ink.shape, ring_px) * np.int16(-1 if piece.is_hole else 1)
        rim[tuple(ring_px[~piece.searchable].round().astype(int).T[::-1])] = 1
    photographs = all(piece.colour is not None for piece in pieces)
    widest_mm = WIDEST_SEAM_MM * (2 if photographs else 1)
    bone = masks.bridge((covers > 0).view(np.uint8), widest_mm / 2 * PX_PER_MM)
    edge_px = masks.outer_contours(masks.enclose(bone, PX_PER_MM))[0]
    holes_px = _gaps_between(masks.filled(bone.shape, [edge_px]) & (1 - bone), widest_mm)
    ring = edge_ring(Outline.around(edge_px / PX_PER_MM + corner_mm))
    on_rim = masks.grow(rim, 1.5 * PX_PER_MM)[tuple(((ring - corner_mm) * PX_PER_MM).astype(int).T[::-1])]
    merged = Piece(ring, ink, corner_mm, on_rim == 0, rim_checked=all(piece.rim_checked for piece in pieces))
    if photographs:
        merged = replace(merged, colour=_merged_colour(merged, pieces, poses))
    return with_holes(merged, [hole / PX_PER_MM + corner_mm for hole in holes_px])


def _gaps_between(empty: np.ndarray, widest_seam_mm: float) -> list[np.ndarray]:
    """Return the border pixels of those empty parts of a group that could hold a piece, without the seams."""
    depth_mm = masks.depth(empty) / PX_PER_MM
    broad = (depth_mm > widest_seam_mm / 2).view(np.uint8)
    broad = masks.parts_holding(broad, (2 * depth_mm > max(NARROWEST_HOLE_MM, widest_seam_mm)).view(np.uint8))
    gaps = masks.outer_contours(masks.grow(broad, (widest_seam_mm / 2 + 1) * PX_PER_MM) & empty)
    return [gap for gap in gaps if cv2.contourArea(gap) >= SMALLEST_HOLE_MM2 * PX_PER_MM**2]


def _merged_colour(merged: Piece, pieces: Sequence[Piece], poses: Sequence[Pose]) -> np.ndarray:
    size = _colour_size(merged)
    colour, known = np.zeros((*size[::-1], 3), np.uint8), np.zeros(size[::-1], np.uint8)
    for piece, pose in zip(pieces, poses, strict=True):
        if piece.is_hole:
            continue
        placed = Pose(0, *-colour_corner_mm(merged)) @ pose @ Pose(0, *colour_corner_mm(piece))
        matrix = placed.matrix * [1, 1, COLOUR_PX_PER_MM]
        own = cv2.warpAffine(_colour_mask(piece), matrix, size, flags=cv2.INTER_NEAREST)
        cv2.copyTo(cv2.warpAffine(piece.colour, matrix, size), own, colour)
        known |= own
    return _continued(colour, known)
