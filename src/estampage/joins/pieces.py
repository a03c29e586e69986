"""A piece as the join search sees it: its edge and its ink, at one scale for everything."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH, Outline, Pose, resample
from estampage.imaging.ground import measure_ink

PX_PER_MM = 4.0
MARGIN_MM = 3.0
EDGE_SMOOTHING_MM = 0.7
"""The two sides of a break share its course but not their nicks, which would put them out of step."""
WIDEST_SEAM_MM = 4.0


@dataclass(frozen=True, eq=False)
class Piece:
    """One outline with what lies inside it, in the millimetres of its scan."""

    ring_mm: np.ndarray
    """An even number of points about 1 mm apart, clockwise."""
    ink: np.ndarray
    """uint8 at `PX_PER_MM`, from 0 for paper to 200 for full ink, and 0 outside the outline."""
    corner_mm: np.ndarray
    """Where the first pixel of `ink` lies."""
    searchable: np.ndarray
    """For each point of the ring: False on natural rim."""
    colour: np.ndarray | None = None
    """Photographs only."""

    @property
    def mask(self) -> np.ndarray:
        return masks.polygon_mask(self.ink.shape, (self.ring_mm - self.corner_mm) * PX_PER_MM)


def smooth_ring(ring: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian of `sigma` points along a closed curve of complex numbers."""
    frequency = np.fft.fftfreq(len(ring))
    return np.fft.ifft(np.fft.fft(ring) * np.exp(-2 * (np.pi * sigma * frequency) ** 2))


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
    points = ring_mm @ [1, 1j]
    for line in lines_mm:
        corners = line @ [1, 1j]
        start, step = corners[:-1], np.diff(corners) + 1e-9
        along = ((points[:, None] - start) / step).real.clip(0, 1)
        near |= np.abs(points[:, None] - start - along * step).min(axis=1) <= reach_mm
    return near


def cut_pieces(
    grey: np.ndarray,
    dpi: float,
    outlines: Sequence[Outline],
    *,
    medium: str = "rubbing",
    rim_mm: Sequence[np.ndarray] = (),
    colour: np.ndarray | None = None,
) -> list[Piece]:
    """Cut each outline out of a picture. Copies and photographs are made to look like rubbings."""
    zoom = PX_PER_MM * MM_PER_INCH / dpi
    page = cv2.resize(
        grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    amount = measure_ink(page).amount
    first_pixel_mm = (0.5 / zoom - 0.5) * MM_PER_INCH / dpi
    pieces = []
    for outline in outlines:
        box = np.reshape(outline.box_mm, (2, 2))
        start = np.floor((box[0] - MARGIN_MM) * PX_PER_MM)
        size = np.ceil((box[1] + MARGIN_MM) * PX_PER_MM - start).astype(int)
        ink = cv2.warpAffine(amount, Pose(0, *-start).matrix, size.tolist(), flags=cv2.INTER_NEAREST)
        corner_mm = start / PX_PER_MM + first_pixel_mm
        mask = masks.polygon_mask(ink.shape, (outline.points_mm - corner_mm) * PX_PER_MM)
        if medium == "rubbing":
            ink *= cv2.dilate(mask, np.ones((3, 3), np.uint8))
        else:
            markings = ink if medium == "copy" else 3 * np.abs(ink - cv2.medianBlur(ink, 5))
            ink = mask * (1 - markings * masks.shrink(mask, 0.8 * PX_PER_MM))
        ring = edge_ring(outline)
        ink = (ink * 200).clip(0, 255).astype(np.uint8)
        pieces.append(
            Piece(ring, ink, corner_mm, ~near_lines(ring, rim_mm), ink if medium == "photograph" else None)
        )
    return pieces


def mirrored(piece: Piece) -> Piece:
    """The piece with every x negated. Its ring still runs clockwise: point i is the original's n - 1 - i."""
    right_mm = piece.corner_mm[0] + (piece.ink.shape[1] - 1) / PX_PER_MM
    return Piece(
        piece.ring_mm[::-1] * np.float32([-1, 1]),
        cv2.flip(piece.ink, 1),
        np.array([-right_mm, piece.corner_mm[1]]),
        piece.searchable[::-1].copy(),
        None if piece.colour is None else cv2.flip(piece.colour, 1),
    )


def to_canvas(piece: Piece, pose: Pose, px_per_mm: float = PX_PER_MM) -> np.ndarray:
    """The matrix from a piece's ink to a canvas whose first pixel is the origin of the posed frame."""
    return (pose @ Pose(0, *piece.corner_mm)).matrix * [1 / PX_PER_MM, 1 / PX_PER_MM, 1] * px_per_mm


def merge_pieces(pieces: Sequence[Piece], poses: Sequence[Pose]) -> Piece:
    """Joined pieces as one, in the frame that `poses` take them to. Only the largest part is kept."""
    points = np.vstack([pose.apply(piece.ring_mm) for piece, pose in zip(pieces, poses, strict=True)])
    corner_mm = points.min(axis=0) - MARGIN_MM
    size = np.ceil((points.max(axis=0) + MARGIN_MM - corner_mm) * PX_PER_MM).astype(int).tolist()
    ink, body, rim = (np.zeros(size[::-1], np.uint8) for _ in range(3))
    for piece, pose in zip(pieces, poses, strict=True):
        placed = Pose(0, *-corner_mm) @ pose
        ink = np.maximum(ink, cv2.warpAffine(piece.ink, to_canvas(piece, placed), size))
        ring_px = placed.apply(piece.ring_mm) * PX_PER_MM
        body |= masks.polygon_mask(ink.shape, ring_px)
        rim[tuple(ring_px[~piece.searchable].round().astype(int).T[::-1])] = 1
    body = masks.enclose(masks.bridge(body, WIDEST_SEAM_MM / 2 * PX_PER_MM), PX_PER_MM)
    ring = edge_ring(Outline.around(masks.outer_contours(body)[0] / PX_PER_MM + corner_mm))
    on_rim = masks.grow(rim, 1.5 * PX_PER_MM)[tuple(((ring - corner_mm) * PX_PER_MM).astype(int).T[::-1])]
    return Piece(ring, ink, corner_mm, on_rim == 0)
