"""What a whole piece looks like: its size and, in a photograph, its colour."""

import cv2
import numpy as np

from estampage.imaging.geometry import signed_area
from estampage.joins.edges.features import EdgeFeatures, sample_at, tangents
from estampage.joins.pieces import COLOUR_PX_PER_MM, Piece, smooth_ring

PALETTE_HUES = 12
TRAITS = np.dtype(
    [
        ("log_area", "<f4"),
        ("ring_mm2", "<f4"),
        ("paint_lines", "<i4"),
        ("ground", "<f4", 3),
        ("palette", "<f4", PALETTE_HUES + 1),
    ]
)
"""`ground` is a photograph's usual Lab colour, and `palette` the roots of the shares of it that are painted
in each hue, or are only darker. `ring_mm2` is the area within the ring, negative for a hole."""
COLOUR_DEPTHS_MM = np.array([1.5, 4.0, 7.0])


def measure_traits(piece: Piece, features: EdgeFeatures) -> np.ndarray:
    """Measure a piece into one `TRAITS` record, in an array."""
    traits = np.zeros(1, TRAITS)
    traits["log_area"], traits["ring_mm2"] = features.surface[-1], signed_area(piece.ring_mm)
    if piece.colour is not None:
        lab = piece.colour[::2, ::2].reshape(-1, 3)
        traits["ground"] = np.median(lab[lab[:, 0] >= np.median(lab[:, 0])], axis=0)
        inside = piece.mask()[::8, ::8].ravel() > 0
        traits["palette"] = _palette(lab[inside] - traits["ground"])
    return traits


def _palette(from_ground: np.ndarray) -> np.ndarray:
    """From (n, 3) Lab differences. Neighbouring hues share a colour, so that a slight cast changes little."""
    hue = from_ground[:, 1] + 1j * from_ground[:, 2]
    painted = ((np.abs(hue) - 2.5) / 4).clip(0, 1)
    centres = np.exp(2j * np.pi * np.arange(PALETTE_HUES) / PALETTE_HUES)
    nearness = np.exp(-0.5 * (np.angle(hue[:, None] / centres) / 0.3) ** 2)
    darker = ((-from_ground[:, 0] - 15) / 25).clip(0, 1) * (1 - painted)
    return np.asarray(np.sqrt(np.append(painted @ nearness / 1.4, darker.sum()) / max(1, len(hue))))


def edge_colours(piece: Piece) -> np.ndarray:
    """(points, `COLOUR_DEPTHS_MM`, Lab) uint8 along a photograph's edge; zeros for any other piece."""
    if piece.colour is None:
        return np.zeros((len(piece.ring_mm), len(COLOUR_DEPTHS_MM), 3), np.uint8)
    course = smooth_ring(piece.ring_mm @ [1, 1j], 1.5)
    points = course[:, None] + 1j * tangents(smooth_ring(course, 3))[:, None] * COLOUR_DEPTHS_MM
    return sample_at(piece, cv2.blur(piece.colour, (3, 3)), COLOUR_PX_PER_MM, points)
