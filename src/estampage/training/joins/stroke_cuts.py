"""Cuts through real writing, made as bands of margin directly, which is far cheaper than breaking a bone."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import binary_erosion

from estampage.imaging.simulate.noise import noise_field, wander
from estampage.joins.edges.features import sample_at
from estampage.joins.edges.margins import BAND_COLUMNS_PER_POINT, BAND_DEPTHS_MM, margin_band
from estampage.joins.pieces import FULL_INK, PX_PER_MM, Piece
from estampage.training.joins.material import Seam
from estampage.training.joins.wearing import speckle_of

POINTS = 28
ALONG_MM = (np.arange(POINTS * BAND_COLUMNS_PER_POINT) / BAND_COLUMNS_PER_POINT - POINTS / 2).astype(
    np.float32
)
DEPTHS_MM = BAND_DEPTHS_MM.astype(np.float32)
SHORTEST_CUT_POINTS = 10


def cut_through_strokes(pieces: Sequence[Piece], count: int, rng: np.random.Generator) -> list[Seam]:
    """Up to `count` seams of `margin_band`. Each side has its own losses and ink, and often a real margin."""
    margins = np.concatenate([_real_margin(piece) for piece in pieces])
    speckles = [speckle for piece in pieces if (speckle := speckle_of(piece)) is not None]
    places = [_on_strokes(piece) for piece in pieces]
    shares = np.array([len(own) for own in places]) ** 0.7
    seams = []
    for number in rng.choice(len(pieces), count, p=shares / shares.sum()) if shares.any() else ():
        heading = rng.uniform(0, 2 * np.pi) + rng.uniform(0, 0.3) * wander(rng, len(ALONG_MM), 90)
        tangent = np.exp(1j * heading).astype(np.complex64) * np.float32(rng.lognormal(0, 0.15))
        course = np.cumsum(tangent) / BAND_COLUMNS_PER_POINT
        course += np.complex64(rng.choice(places[number])) - course[len(course) // 2]
        lost_mm = rng.lognormal(-0.55, 0.4)
        inks = [_read(pieces[number], course[::way], way * tangent[::way], lost_mm, rng) for way in (1, -1)]
        # Where both sides show bone, away from its outline: a real band would turn the corner there.
        inked = [cv2.blur(ink, (11, 17))[::BAND_COLUMNS_PER_POINT, 15] > 50 for ink in inks]
        points = np.flatnonzero(binary_erosion(inked[0] & inked[1][::-1], iterations=2))
        if len(points) >= SHORTEST_CUT_POINTS:
            a, b = (_worn(ink, margins, speckles, rng) for ink in inks)
            seams.append(Seam(a, b, np.column_stack([points, POINTS - 1 / BAND_COLUMNS_PER_POINT - points])))
    return seams


def _on_strokes(piece: Piece) -> np.ndarray:
    """Some points, as complex millimetres, on light lines well inside a piece."""
    light = cv2.morphologyEx(piece.ink, cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8))
    inner = cv2.erode(piece.mask(), np.ones((41, 41), np.uint8))
    rows, columns = np.nonzero((cv2.blur(light, (7, 7)) * inner)[::4, ::4] > 0.25 * FULL_INK)
    return np.asarray(4 * (columns + 1j * rows) / PX_PER_MM + complex(*piece.corner_mm))


def _real_margin(piece: Piece) -> np.ndarray:
    """The share of the ink that each point of a real band keeps, without the band's own strokes."""
    band = cv2.morphologyEx(margin_band(piece), cv2.MORPH_CLOSE, np.ones((5, 1), np.uint8))
    kept = (band / max(50, np.quantile(band[::4, -8], 0.6))).clip(0, 1)
    return np.asarray(1 - (1 - kept) * ((2.2 - DEPTHS_MM) / 1.2).clip(0, 1), np.float32)


def _read(
    piece: Piece, course: np.ndarray, tangent: np.ndarray, lost_mm: float, rng: np.random.Generator
) -> np.ndarray:
    """One side's ink, from an edge that has receded unevenly, and so also leans."""
    receded_mm = lost_mm * rng.lognormal(0, 0.3) * np.exp(0.3 * wander(rng, len(course), 45))
    lean = np.gradient(receded_mm) * BAND_COLUMNS_PER_POINT + rng.normal(0, 0.03)
    start, inward = course + 1j * tangent * receded_mm, 1j * tangent * (1 + 0.6j * lean)
    points = start.astype(np.complex64)[:, None] + inward.astype(np.complex64)[:, None] * DEPTHS_MM
    return sample_at(piece, piece.ink, PX_PER_MM, points).astype(np.float32)


def _worn(
    ink: np.ndarray, margins: np.ndarray, speckles: Sequence[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    ink = cv2.GaussianBlur(ink, (0, 0), 0.3 + rng.random() ** 3) / FULL_INK
    # Both sides were read from one sheet, so its faint texture must go.
    ink = (ink / np.float32(rng.uniform(0.7, 0.95))).clip(0, 1) ** np.float32(rng.lognormal(0, 0.25))
    if speckles:
        matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)
        speckle = speckles[int(rng.integers(len(speckles)))]
        ink *= 1 - cv2.warpAffine(speckle, matrix, ink.shape[::-1], borderMode=cv2.BORDER_WRAP)
    if rng.random() < 0.6:
        ink *= margins.take(rng.integers(len(margins)) + np.arange(len(ink)), axis=0, mode="wrap")
    else:
        edge_mm = rng.uniform(0, 0.6) * (noise_field(rng, (len(ink), 1), rng.uniform(8, 30)) - 0.5).clip(0)
        edge_mm = edge_mm + rng.uniform(0, 0.15) * noise_field(rng, ink.shape, 4)
        ink *= ((DEPTHS_MM - edge_mm) / rng.uniform(0.15, 0.5) + 0.6).clip(0, 1)
    return cv2.convertScaleAbs(ink, alpha=FULL_INK)
