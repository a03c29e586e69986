"""What the edge encoder is shown: every half millimetre, the edge's course and what lies beside it."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.joins.pieces import COLOUR_PX_PER_MM, FULL_INK, PX_PER_MM, Piece, smooth_ring

INK_DEPTHS_MM = np.array(
    [-1.4, -0.9, -0.55, -0.25, 0, 0.25, 0.55, 0.9, 1.25, 1.6, 2, 2.5, 3, 3.5, 4, 4.7, 5.5, 6.5]
)
TEXTURE_DEPTHS_MM = np.array([2.5, 5.5, 10])
BODY_DEPTHS_MM = np.array([6, 12, 20, 30])
SMOOTHING_MM = (1.5, 3, 6, 12)
COLOUR_DEPTHS_MM = np.array([1.5, 4, 8])
LINE_SLANTS = np.radians([-57, -38, -19, 0, 19, 38, 57])
LINE_DEPTHS_MM = np.array([0.4, 0.8, 1.2, 1.6, 2.1, 2.6, 3.1, 3.6])
LINE_START_MM = -0.5
"""Lines are followed from about the middle of a seam, so that both sides report a stroke at one place."""
COARSE_PX_PER_MM = PX_PER_MM / 2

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
        return sample_at(piece, image, px_per_mm, ring[:, None] + inward[:, None] * depths_mm)

    ink = _halved(piece.ink) / np.float32(FULL_INK)
    mask = piece.mask(COARSE_PX_PER_MM)
    soft = cv2.GaussianBlur(ink, (0, 0), 0.7)
    texture, surface = _texture(ink, soft, mask)
    local = sample(texture, TEXTURE_DEPTHS_MM, 1.0)
    # Directions are doubled angles, since a line has no head, and are taken from the edge's own.
    lines = (local[..., 2] + 1j * local[..., 3]) / tangent[:, None] ** 2
    grain = complex(*surface[:2]) / tangent**2

    offsets, turns = [], []
    for sigma_mm in SMOOTHING_MM:
        smooth = smooth_ring(ring, 2 * sigma_mm)
        direction = tangents(smooth)
        offsets.append((ring - smooth) / direction / (0.2 * sigma_mm))
        turns.append(np.angle(tangents(ring) / direction if sigma_mm < 2 else tangent / direction) * 3)
    offset = np.column_stack(offsets)
    bend = np.angle(np.roll(tangent, -2) / np.roll(tangent, 2)) * 2

    along_lines = LINE_START_MM + (LINE_DEPTHS_MM - LINE_START_MM) * (1 + 1j * np.tan(LINE_SLANTS))[:, None]
    light = sample(_light_lines(piece.ink), along_lines.ravel(), COARSE_PX_PER_MM)
    near, far = light.reshape(len(ring), len(LINE_SLANTS), 2, -1).mean(axis=3).transpose(2, 0, 1)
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
    odd = [lines.imag, offset.real, *turns, grain.imag, slanted]
    along = np.column_stack([*even, *odd, -inward.real, -inward.imag])
    return EdgeFeatures(along.astype(np.float32), near, surface)


def sample_at(piece: Piece, image: np.ndarray, px_per_mm: float, points_mm: np.ndarray) -> np.ndarray:
    """Read a picture that covers the area of `piece.ink` at a matrix of complex points."""
    at = (points_mm - complex(*piece.corner_mm)) * px_per_mm - (0.5 + 0.5j) * (1 - px_per_mm / PX_PER_MM)
    return cv2.remap(image, at.real.astype(np.float32), at.imag.astype(np.float32), cv2.INTER_LINEAR)


def turned(along: np.ndarray, angle: float | np.ndarray) -> np.ndarray:
    """The features of the same piece turned clockwise by `angle`."""
    x, y = along[..., -2], along[..., -1]
    result = along.copy()
    result[..., -2] = x * np.cos(angle) - y * np.sin(angle)
    result[..., -1] = x * np.sin(angle) + y * np.cos(angle)
    return result


def _halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _light_lines(ink: np.ndarray) -> np.ndarray:
    """How much lighter each coarse pixel is than the ink on both sides of it."""
    light = cv2.morphologyEx(ink, cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8))
    return cv2.GaussianBlur(_halved(light) / np.float32(FULL_INK), (0, 0), 0.6)


def tangents(ring: np.ndarray) -> np.ndarray:
    """Unit directions along a closed curve of complex numbers."""
    return np.exp(1j * np.angle(np.roll(ring, -1) - np.roll(ring, 1)))


def _texture(ink: np.ndarray, soft: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Maps, a pixel to the millimetre, of ink, roughness and direction; and the piece's own summary."""
    inner = cv2.erode(mask, np.ones((7, 7), np.uint8)).astype(np.float32)
    slope_x, slope_y = cv2.Sobel(soft, -1, 1, 0, scale=0.25), cv2.Sobel(soft, -1, 0, 1, scale=0.25)
    energy = slope_x**2 + slope_y**2
    # Damping the strong slopes lets faint grain count beside carved strokes.
    weight = inner / (energy + 0.004)
    layers = [
        soft * inner,
        np.abs(ink - soft) * inner,
        (slope_x**2 - slope_y**2) * weight,
        2 * slope_x * slope_y * weight,
    ]
    shrink = {"dsize": None, "interpolation": cv2.INTER_AREA} | dict.fromkeys(
        ("fx", "fy"), 1 / COARSE_PX_PER_MM
    )
    coarse, cover = cv2.resize(cv2.merge(layers), **shrink), cv2.resize(inner, **shrink)
    maps = cv2.GaussianBlur(coarse, (0, 0), 1.5) / (cv2.GaussianBlur(cover, (0, 0), 1.5)[..., None] + 0.05)

    area = cover.sum() + 1
    mean_ink, roughness, grain_x, grain_y = coarse.sum(axis=(0, 1)) / area
    carving = np.sqrt(np.sum((soft < 0.5) * inner) / COARSE_PX_PER_MM**2 / area)
    surface = [
        8 * grain_x,
        8 * grain_y,
        2 * np.log(roughness / 0.03 + 0.1),
        5 * carving - 1.5,
        6 * mean_ink - 5,
    ]
    maps = (maps * [3, 30, 4, 4] - [2, 1, 0, 0]).astype(np.float32)
    return maps, np.array([*surface, np.log(area / 600)], np.float32)
