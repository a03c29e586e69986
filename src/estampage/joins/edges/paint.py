"""Lines of paint that run into a photograph's edge. They find a partner whose edge is too eroded to."""

import cv2
import numpy as np
import scipy

from estampage.joins.edges.features import sample_at, tangents
from estampage.joins.pieces import COLOUR_PX_PER_MM, Piece, smooth_ring

PAINT_LINE = np.dtype(
    [
        ("point", "<i4"),
        ("at_mm", "<c8"),
        ("heading", "<c8"),
        ("slant", "<f4"),
        ("strength", "<f4"),
        ("sides", "<f4", (2, 3)),
    ]
)
"""A border between two colours. It meets the ring near `point`, at `at_mm`, and runs inwards by `heading`,
`slant` radians from square. `sides` are the two colours less the ground's, in `CLEAR_STEPS`."""
CLEAR_STEPS = np.array([12, 3, 3], np.float32)
"""Steps of 8-bit Lab that are just a clear difference."""
SLANTS = np.radians(np.arange(-70, 71, 5))
START_MM = 1.5
FOLLOWED_MM = np.array([0.5, 2, 3.5, 5, 7, 9, 11.5, 14])
ASIDE_MM = 1.2
FAINTEST_LINE = 0.9
SAME_SLANT = 0.4


def find_paint_lines(piece: Piece, ground: np.ndarray) -> np.ndarray:
    """The `PAINT_LINE`s of a photograph whose usual Lab colour is `ground`; none for any other piece."""
    if piece.colour is None:
        return np.empty(0, PAINT_LINE)
    colour = (cv2.blur(piece.colour, (2, 2)) - ground.astype(np.float32)) / CLEAR_STEPS
    ring = smooth_ring(piece.ring_mm @ [1, 1j], 1.5)
    inward = 1j * tangents(smooth_ring(ring, 4))
    starts, offsets = ring + START_MM * inward, FOLLOWED_MM + ASIDE_MM * np.array([[1j], [-1j]])
    headings = inward[:, None] * np.exp(1j * SLANTS)
    places = starts[:, None] + (headings[..., None] * offsets.ravel()).reshape(len(ring), -1)
    read = sample_at(piece, colour, COLOUR_PX_PER_MM, places).reshape(len(ring), len(SLANTS), 2, 2, -1, 3)
    halves = np.einsum("pshdkc->pshdc", read) / read.shape[4]
    # A line must show both near the edge and further in, or it is a spot.
    near, far = (halves[:, :, 0] - halves[:, :, 1]).transpose(2, 0, 1, 3)
    strengths = np.sqrt(np.sum(near * far, axis=2).clip(0))
    slant, strength = strengths.argmax(axis=1), strengths.max(axis=1)
    points = np.flatnonzero(
        (strength >= FAINTEST_LINE) & (strength == scipy.ndimage.maximum_filter1d(strength, 5, mode="wrap"))
    )

    lines, slant = np.zeros(len(points), PAINT_LINE), slant[points]
    lines["point"], lines["slant"], lines["strength"] = points, SLANTS[slant], strength[points]
    lines["heading"], lines["sides"] = headings[points, slant], halves[points, slant].mean(axis=2)
    lines["at_mm"] = starts[points] - lines["heading"] * START_MM / np.cos(lines["slant"])
    return lines


def unlikeness(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(own, others): how far the colours are from being those of one line, as a share of its strength."""
    left, right = own["sides"].reshape(-1, 6), others["sides"][:, ::-1].reshape(-1, 6)
    squared = np.sum(left**2, axis=1)[:, None] + np.sum(right**2, axis=1) - 2 * left @ right.T
    return np.asarray(np.sqrt(squared.clip(0)) / (1 + (own["strength"][:, None] + others["strength"]) / 2))


def likely_pairs(own: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions, in `own` and in `others`, of up to `count` pairs of lines that could be one."""
    cost = (unlikeness(own, others) / 0.5) ** 2 + (
        (own["slant"][:, None] - others["slant"]) / SAME_SLANT
    ) ** 2
    possible = np.flatnonzero(cost < 6)
    return np.divmod(possible[np.argsort(cost.ravel()[possible], kind="stable")[:count]], max(1, len(others)))
