"""What the edge encoder is shown: every half millimetre, the edge's course and the ink beside it."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.joins.pieces import PX_PER_MM, Piece, smooth_ring

INK_DEPTHS_MM = np.array(
    [-1.4, -0.9, -0.55, -0.25, 0, 0.25, 0.55, 0.9, 1.25, 1.6, 2, 2.5, 3, 3.5, 4, 4.7, 5.5, 6.5]
)
TEXTURE_DEPTHS_MM = np.array([2.5, 5.5, 10])
BODY_DEPTHS_MM = np.array([6, 12, 20, 30])
SMOOTHING_MM = (1.5, 3, 6, 12)

# The channels come in three runs: those that a mirror leaves alone, those that it negates, and the normal.
INK_CHANNELS = len(INK_DEPTHS_MM)
EVEN_CHANNELS = INK_CHANNELS + 3 * len(TEXTURE_DEPTHS_MM) + len(BODY_DEPTHS_MM) + len(SMOOTHING_MM) + 6
ODD_CHANNELS = len(TEXTURE_DEPTHS_MM) + 2 * len(SMOOTHING_MM) + 1
CHANNELS = EVEN_CHANNELS + ODD_CHANNELS + 2
SURFACE_SIZE = 6


@dataclass(frozen=True, eq=False)
class EdgeFeatures:
    """A piece, measured."""

    along: np.ndarray
    """(2 x ring points, `CHANNELS`); only the last two, the outward normal, turn with the scan."""
    surface: np.ndarray
    """Of the whole piece: the grain's doubled angle as x and y, roughness, carving, mean ink, log area."""


def measure_edge(piece: Piece) -> EdgeFeatures:
    corners = piece.ring_mm @ [1, 1j]
    ring = smooth_ring(np.column_stack([corners, (corners + np.roll(corners, -1)) / 2]).ravel(), 0.7)
    tangent = _tangents(smooth_ring(ring, 2.5))
    inward = tangent * 1j

    def sample(image: np.ndarray, depths_mm: np.ndarray, px_per_mm: float) -> np.ndarray:
        at = (ring[:, None] + inward[:, None] * depths_mm - complex(*piece.corner_mm)) * px_per_mm
        at -= (0.5 + 0.5j) * (1 - px_per_mm / PX_PER_MM)
        return cv2.remap(image, at.real.astype(np.float32), at.imag.astype(np.float32), cv2.INTER_LINEAR)

    ink, mask = piece.ink / np.float32(200), piece.mask
    soft = cv2.GaussianBlur(ink, (0, 0), 0.7)
    texture, surface = _texture(ink, soft, mask)
    local = sample(texture, TEXTURE_DEPTHS_MM, 1.0)
    # Directions are doubled angles, since a line has no head, and are taken from the edge's own.
    lines = (local[..., 2] + 1j * local[..., 3]) / tangent[:, None] ** 2
    grain = complex(*surface[:2]) / tangent**2

    offsets, turns = [], []
    for sigma_mm in SMOOTHING_MM:
        smooth = smooth_ring(ring, 2 * sigma_mm)
        direction = _tangents(smooth)
        offsets.append((ring - smooth) / direction / (0.2 * sigma_mm))
        turns.append(np.angle(_tangents(ring) / direction if sigma_mm < 2 else tangent / direction) * 3)
    offset = np.column_stack(offsets)
    bend = np.angle(np.roll(tangent, -2) / np.roll(tangent, 2)) * 2

    even = [
        2 * sample(soft, INK_DEPTHS_MM, PX_PER_MM) - 1,
        local[..., 0],
        local[..., 1],
        lines.real,
        sample(mask, BODY_DEPTHS_MM, PX_PER_MM) - 0.5,
        offset.imag,
        bend,
        grain.real,
        np.tile(surface[2:], (len(ring), 1)),
    ]
    odd = [lines.imag, offset.real, *turns, grain.imag]
    along = np.column_stack([*even, *odd, -inward.real, -inward.imag])
    return EdgeFeatures(along.astype(np.float32), surface)


def turned(along: np.ndarray, angle: float | np.ndarray) -> np.ndarray:
    """The features of the same piece turned clockwise by `angle`."""
    x, y = along[..., -2], along[..., -1]
    result = along.copy()
    result[..., -2] = x * np.cos(angle) - y * np.sin(angle)
    result[..., -1] = x * np.sin(angle) + y * np.cos(angle)
    return result


def _tangents(ring: np.ndarray) -> np.ndarray:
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
    shrink = {"dsize": None, "fx": 1 / PX_PER_MM, "fy": 1 / PX_PER_MM, "interpolation": cv2.INTER_AREA}
    coarse, cover = cv2.resize(cv2.merge(layers), **shrink), cv2.resize(inner, **shrink)
    maps = cv2.GaussianBlur(coarse, (0, 0), 1.5) / (cv2.GaussianBlur(cover, (0, 0), 1.5)[..., None] + 0.05)

    area = cover.sum() + 1
    mean_ink, roughness, grain_x, grain_y = coarse.sum(axis=(0, 1)) / area
    carving = np.sqrt(np.sum((soft < 0.5) * inner) / PX_PER_MM**2 / area)
    surface = [
        8 * grain_x,
        8 * grain_y,
        2 * np.log(roughness / 0.03 + 0.1),
        5 * carving - 1.5,
        6 * mean_ink - 5,
    ]
    maps = (maps * [3, 30, 4, 4] - [2, 1, 0, 0]).astype(np.float32)
    return maps, np.array([*surface, np.log(area / 600)], np.float32)
