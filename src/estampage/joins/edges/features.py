"""What the edge encoder is shown: every half millimetre, the edge's course and what lies beside it."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.joins.compiled import compiled
from estampage.joins.pieces import (
    COARSE_PX_PER_MM,
    COLOUR_PX_PER_MM,
    FULL_INK,
    PX_PER_MM,
    Piece,
    halved,
    smooth_ring,
)

INK_DEPTHS_MM = np.array(
    [-1.4, -0.9, -0.55, -0.25, 0, 0.25, 0.55, 0.9, 1.25, 1.6, 2, 2.5, 3, 3.5, 4, 4.7, 5.5, 6.5]
)
TEXTURE_DEPTHS_MM = np.array([2.5, 5.5, 10])
BODY_DEPTHS_MM = np.array([6, 12, 20, 30])
SMOOTHING_MM = np.array([1.5, 3, 6, 12])
COLOUR_DEPTHS_MM = np.array([1.5, 4, 8])
LINE_SLANTS = np.radians([-57, -38, -19, 0, 19, 38, 57])
LINE_DEPTHS_MM = np.array([0.4, 0.8, 1.2, 1.6, 2.1, 2.6, 3.1, 3.6])
LINE_START_MM = -0.5
"""Lines are followed from about the middle of a seam, so that both sides report a stroke at one place."""

# The channels come in three runs: those that a mirror leaves alone, those that it negates, and the normal.
INK_CHANNELS = len(INK_DEPTHS_MM)
EVEN_CHANNELS = (
    (INK_CHANNELS + 3 * len(TEXTURE_DEPTHS_MM) + len(BODY_DEPTHS_MM) + len(SMOOTHING_MM) + 6)
    + (len(LINE_SLANTS) + 1)
    + (3 * len(COLOUR_DEPTHS_MM) + 1)
)
ODD_CHANNELS = len(TEXTURE_DEPTHS_MM) + 2 * len(SMOOTHING_MM) + 1 + (len(LINE_SLANTS) - 1)
CHANNELS = EVEN_CHANNELS + ODD_CHANNELS + 2
OUTLINE_CHANNELS = [*range(9), *(INK_CHANNELS + 3 * len(TEXTURE_DEPTHS_MM) + np.arange(9)).tolist()]
"""The even channels that show the edge itself: the outermost ink, the body behind it, and its course."""


@dataclass(frozen=True, eq=False)
class EdgeFeatures:
    """A piece, measured."""

    along: np.ndarray
    """(2 x ring points, `CHANNELS`); only the last two, the outward normal, turn with the scan."""
    strokes: np.ndarray
    """(2 x ring points, `LINE_SLANTS`): how clearly a light line runs into the edge, from 0 to 1."""
    surface: np.ndarray
    """Of the whole piece: the grain's doubled angle as x and y, roughness, carving, mean ink, log area."""


def measure_edge(piece: Piece) -> EdgeFeatures:
    corners = piece.ring_mm @ [1, 1j]
    ring = smooth_ring(np.column_stack([corners, (corners + np.roll(corners, -1)) / 2]).ravel(), 0.7)
    tangent = tangents(smooth_ring(ring, 2.5))
    inward = tangent * 1j

    def sample(image: np.ndarray, depths_mm: np.ndarray, px_per_mm: float) -> np.ndarray:
        return sample_at(piece, image, px_per_mm, points_inward(ring, inward, depths_mm))

    ink = halved(piece.ink) / np.float32(FULL_INK)
    mask = piece.mask(COARSE_PX_PER_MM)
    soft = cv2.GaussianBlur(ink, (0, 0), 0.7)
    texture, surface = _texture(ink, soft, mask)
    local = sample(texture, TEXTURE_DEPTHS_MM, 1.0)
    # Directions are doubled angles, since a line has no head, and are taken from the edge's own.
    lines = (local[..., 2] + 1j * local[..., 3]) / tangent[:, None] ** 2
    grain = complex(*surface[:2]) / tangent**2

    courses = smooth_ring(ring, 2 * SMOOTHING_MM[:, None])
    directions = tangents(courses)
    offset = ((ring - courses) * directions.conj() / (0.2 * SMOOTHING_MM[:, None])).T
    finer = np.where(SMOOTHING_MM[:, None] < 2, tangents(ring), tangent)
    turns = 3 * np.angle((finer * directions.conj()).astype(np.complex64)).T
    bend = np.angle(np.roll(tangent, -2) / np.roll(tangent, 2)) * 2

    along_lines = LINE_START_MM + (LINE_DEPTHS_MM - LINE_START_MM) * (1 + 1j * np.tan(LINE_SLANTS))[:, None]
    light = sample(_light_lines(piece.ink), along_lines.ravel(), COARSE_PX_PER_MM)
    half = len(LINE_DEPTHS_MM) // 2
    near, far = (
        (light.reshape(-1, half) @ np.full(half, 1 / half, np.float32))
        .reshape(len(ring), -1, 2)
        .transpose(2, 0, 1)
    )
    strokes, middle = np.stack([near, np.sqrt(near * far)], axis=2) * 3, len(LINE_SLANTS) // 2

    colour = np.zeros((len(ring), len(COLOUR_DEPTHS_MM), 3), np.float32)
    if piece.colour is not None:
        lab = sample(cv2.blur(piece.colour, (3, 3)), COLOUR_DEPTHS_MM, COLOUR_PX_PER_MM).astype(np.float32)
        # Photographs differ in exposure, so lightness is taken from the piece's own lighter parts.
        colour = np.arcsinh((lab - [np.quantile(lab[..., 0], 0.8), 128, 128]) / [14, 5, 5])

    even = [
        2 * sample(soft, INK_DEPTHS_MM, COARSE_PX_PER_MM) - 1,
        local[..., 0],
        local[..., 1],
        lines.real,
        sample(mask, BODY_DEPTHS_MM, COARSE_PX_PER_MM) - 0.5,
        offset.imag,
        bend,
        grain.real,
        np.tile(surface[2:], (len(ring), 1)),
        (strokes + strokes[:, ::-1])[:, : middle + 1].reshape(len(ring), -1) - 0.4,
        colour.reshape(len(ring), -1),
        np.full(len(ring), 2.0 * (piece.colour is not None)),
    ]
    slanted = 1.5 * (strokes - strokes[:, ::-1])[:, :middle].reshape(len(ring), -1)
    odd = [lines.imag, offset.real, turns, grain.imag, slanted]
    along = np.vstack([part.T for part in (*even, *odd, -inward.real, -inward.imag)], dtype=np.float32)
    return EdgeFeatures(np.ascontiguousarray(along.T), near, surface)


def sample_at(piece: Piece, image: np.ndarray, px_per_mm: float, points_mm: np.ndarray) -> np.ndarray:
    """Read a picture that covers the area of `piece.ink` at a matrix of complex points."""
    corner_px = complex(*piece.corner_mm) * px_per_mm + (0.5 + 0.5j) * (1 - px_per_mm / PX_PER_MM)
    at = np.ascontiguousarray(points_mm, np.complex64) * px_per_mm - corner_px
    return cv2.remap(image, at.view(np.float32).reshape(*at.shape, 2), None, cv2.INTER_LINEAR)


def points_inward(course_mm: np.ndarray, inward: np.ndarray, depths_mm: np.ndarray) -> np.ndarray:
    """Step from each complex point of a course to some depths. A depth's imaginary part goes sideways."""
    points_mm = np.multiply.outer(inward.astype(np.complex64), depths_mm.astype(np.complex64))
    points_mm += course_mm.astype(np.complex64)[:, None]
    return np.asarray(points_mm)


def turned(along: np.ndarray, angle: float | np.ndarray) -> np.ndarray:
    """The features of the same piece turned clockwise by `angle`."""
    x, y = along[..., -2], along[..., -1]
    result = along.copy()
    result[..., -2] = x * np.cos(angle) - y * np.sin(angle)
    result[..., -1] = x * np.sin(angle) + y * np.cos(angle)
    return result


def _light_lines(ink: np.ndarray) -> np.ndarray:
    """How much lighter each coarse pixel is than the ink on both sides of it."""
    light = cv2.morphologyEx(ink, cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8))
    return cv2.GaussianBlur(halved(light) / np.float32(FULL_INK), (0, 0), 0.6)


def tangents(ring: np.ndarray) -> np.ndarray:
    """Return unit directions along a closed curve of complex numbers, or along each row of several."""
    around = np.concatenate([ring[..., -1:], ring, ring[..., :1]], axis=-1)
    along = around[..., 2:] - around[..., :-2] + 1e-12
    return np.asarray(along * (1 / np.abs(along)))


@compiled
def _texture_sums(ink: np.ndarray, soft: np.ndarray, inner: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Average four layers over the `inner` pixels of each square millimetre: ink, roughness and direction.

    Also return the share of each square that is `inner`, and the number of such pixels that are carved.
    """
    side = int(COARSE_PX_PER_MM)
    cover = np.zeros(((ink.shape[0] + side - 1) // side, (ink.shape[1] + side - 1) // side), np.float32)
    layers, share, carved = np.zeros((*cover.shape, 4), np.float32), 1 / side**2, 0
    for y in range(1, ink.shape[0] - 1):
        above, row, below = soft[y - 1], soft[y], soft[y + 1]
        for x in range(1, ink.shape[1] - 1):
            if inner[y, x]:
                rising, falling = above[x + 1] - below[x - 1], below[x + 1] - above[x - 1]
                slope_x = (falling + rising) / 4 + (row[x + 1] - row[x - 1]) / 2
                slope_y = (falling - rising) / 4 + (below[x] - above[x]) / 2
                # Damping the strong slopes lets faint grain count beside carved strokes.
                weight = share / (slope_x**2 + slope_y**2 + 0.004)
                square = y // side, x // side
                layers[(*square, 0)] += share * row[x]
                layers[(*square, 1)] += share * abs(ink[y, x] - row[x])
                layers[(*square, 2)] += weight * (slope_x**2 - slope_y**2)
                layers[(*square, 3)] += weight * 2 * slope_x * slope_y
                cover[square] += share
                carved += row[x] < 0.5
    return layers, cover, carved


def _texture(ink: np.ndarray, soft: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Map ink, roughness and direction, a pixel to the millimetre, and sum up the whole piece."""
    coarse, cover, carved = _texture_sums(ink, soft, cv2.erode(mask, np.ones((7, 7), np.uint8)))
    maps = cv2.GaussianBlur(coarse, (0, 0), 1.5) / (cv2.GaussianBlur(cover, (0, 0), 1.5)[..., None] + 0.05)

    area = cover.sum() + 1
    mean_ink, roughness, grain_x, grain_y = np.array(cv2.sumElems(coarse)) / area
    carving = np.sqrt(carved / COARSE_PX_PER_MM**2 / area)
    surface = [
        8 * grain_x,
        8 * grain_y,
        2 * np.log(roughness / 0.03 + 0.1),
        5 * carving - 1.5,
        6 * mean_ink - 5,
    ]
    maps = cv2.transform(maps, np.column_stack([np.diag([3.0, 30, 4, 4]), [-2, -1, 0, 0]]))
    return maps, np.array([*surface, np.log(area / 600)], np.float32)
