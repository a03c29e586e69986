"""The margin of a piece, every half millimetre: all that a seam is judged by, with no picture opened."""

from pathlib import Path

import cv2
import numpy as np

from estampage.joins.edges.features import (
    INK_DEPTHS_MM,
    LINE_SLANTS,
    EdgeFeatures,
    points_inward,
    sample_at,
    tangents,
)
from estampage.joins.pieces import FULL_INK, PX_PER_MM, Piece, smooth_ring
from estampage.models import open_network

SAMPLES_PER_POINT = 2
BAND_COLUMNS_PER_POINT = 8
BAND_DEPTHS_MM = np.linspace(-1.0, 5.2, 36)
COURSE_SMOOTHING_MM = 1.5
CONTEXT_SAMPLES = 7
"""The stroke encoder sees this far along the edge, in each direction."""

# The columns of a margin, all int8.
STROKE_CODE_SIZE = 20
BIAS, STROKE, SLANT, SERRATION, RIM, FIRST_INK = range(STROKE_CODE_SIZE, STROKE_CODE_SIZE + 6)
MARGIN_SIZE = 32
MARGIN_INK_DEPTHS = np.searchsorted(INK_DEPTHS_MM, [-0.25, 0.25, 0.9, 1.6, 2.5, 4, 6.5])
UNITS = 100
"""A column holds this for a share of 1, or for a slant of one radian."""

STROKE_SIGNS = np.array([1] * 13 + [-1] * (STROKE_CODE_SIZE - 13), np.int8)
"""A stroke has one slant on both sides of a seam, but an offset along it is the opposite one."""
STROKE_SHARPNESS = 0.5
"""Log odds for each unit of the product of two codes of -1 to 1. Biases are on the same scale."""


def margin_band(piece: Piece) -> np.ndarray:
    """The edge's ink, pulled straight: (`BAND_COLUMNS_PER_POINT` x points, `BAND_DEPTHS_MM`) uint8."""
    course, smoother = smooth_ring(piece.ring_mm @ [1, 1j], COURSE_SMOOTHING_MM * np.sqrt([[1], [2]]))
    points = np.stack([course, 1j * tangents(smoother)])
    part = np.arange(BAND_COLUMNS_PER_POINT) / BAND_COLUMNS_PER_POINT
    columns = points[..., None] + np.diff(points, append=points[:, :1])[..., None] * part
    course, inward = columns.reshape(2, -1)
    return sample_at(piece, piece.ink, PX_PER_MM, points_inward(course, inward, BAND_DEPTHS_MM))


def _blurred(values: np.ndarray, sigma: int) -> np.ndarray:
    """Smooth the real values of a ring by a narrow Gaussian, which is quicker without `smooth_ring`."""
    around = values.take(np.arange(-4 * sigma, len(values) + 4 * sigma), mode="wrap").astype(np.float32)
    return cv2.GaussianBlur(around[None], (8 * sigma + 1, 1), sigma)[0, 4 * sigma : -4 * sigma]


def serration(band: np.ndarray) -> np.ndarray:
    """For each sample: the height in millimetres of the edge's fine teeth, such as a suture has."""
    inked = band > FULL_INK / 2
    edge_mm = (~inked[:, BAND_DEPTHS_MM < 0.9]).sum(axis=1) * (BAND_DEPTHS_MM[1] - BAND_DEPTHS_MM[0])
    teeth = _blurred(edge_mm, 1) - _blurred(edge_mm, 5)
    # Faded ink is ragged too, so teeth count only with firm ink behind them.
    firm = np.asarray(inked[:, (BAND_DEPTHS_MM > 0.9) & (BAND_DEPTHS_MM < 1.8)].all(axis=1))
    # By their roots, so that one stroke that reaches the edge counts for less than a row of teeth.
    roots = np.sqrt(np.abs(teeth)) * _blurred(firm, 4) ** 2
    roots = roots.reshape(-1, BAND_COLUMNS_PER_POINT // SAMPLES_PER_POINT).mean(axis=1)
    return np.asarray(4 * _blurred(roots, 6) ** 2)


def describe_margin(
    piece: Piece, band: np.ndarray, features: EdgeFeatures, rim: np.ndarray, model: Path
) -> np.ndarray:
    """(`SAMPLES_PER_POINT` x points, `MARGIN_SIZE`) int8. `rim` is each sample's probability of being rim."""
    step = BAND_COLUMNS_PER_POINT // SAMPLES_PER_POINT
    margin = np.zeros((len(features.along), MARGIN_SIZE), np.float32)
    if piece.colour is None:
        wrapped = np.arange(-CONTEXT_SAMPLES * step, len(band) + (CONTEXT_SAMPLES - 1) * step + 1)
        window = band.take(wrapped, axis=0, mode="wrap")[None].astype(np.float32)
        margin[:, : BIAS + 1] = 127 * open_network(model).run(None, {"input": window})[0][0]
    margin[:, STROKE] = UNITS * features.strokes.max(axis=1)
    weights = features.strokes**4
    margin[:, SLANT] = UNITS * (weights @ LINE_SLANTS) / (weights.sum(axis=1) + 1e-4)
    margin[:, SERRATION], margin[:, RIM] = UNITS * serration(band), UNITS * rim
    margin[:, FIRST_INK:] = UNITS * features.along[:, MARGIN_INK_DEPTHS]
    return margin.round().clip(-127, 127).astype(np.int8)
