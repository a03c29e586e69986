"""The margin of a piece, every half millimetre: all that a seam is judged by, with no picture opened."""

from pathlib import Path

import numpy as np

from estampage.joins.edges.features import INK_DEPTHS_MM, LINE_SLANTS, EdgeFeatures, sample_at, tangents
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
    course = smooth_ring(piece.ring_mm @ [1, 1j], COURSE_SMOOTHING_MM)
    inward = 1j * tangents(smooth_ring(course, COURSE_SMOOTHING_MM))
    part = np.arange(BAND_COLUMNS_PER_POINT) / BAND_COLUMNS_PER_POINT
    course, inward = (
        (one[:, None] + (np.roll(one, -1) - one)[:, None] * part).reshape(-1, 1).astype(np.complex64)
        for one in (course, inward)
    )
    return sample_at(piece, piece.ink, PX_PER_MM, course + inward * BAND_DEPTHS_MM.astype(np.float32))


def serration(band: np.ndarray) -> np.ndarray:
    """For each sample: the height in millimetres of the edge's fine teeth, such as a suture has."""
    inked = band > FULL_INK / 2
    edge_mm = (~inked[:, BAND_DEPTHS_MM < 0.9]).sum(axis=1) * (BAND_DEPTHS_MM[1] - BAND_DEPTHS_MM[0])
    teeth = smooth_ring(edge_mm, 1).real - smooth_ring(edge_mm, 5).real
    # Faded ink is ragged too, so teeth count only with firm ink behind them.
    firm = inked[:, (BAND_DEPTHS_MM > 0.9) & (BAND_DEPTHS_MM < 1.8)].all(axis=1).astype(float)
    # By their roots, so that one stroke that reaches the edge counts for less than a row of teeth.
    roots = np.sqrt(np.abs(teeth)) * smooth_ring(firm, 4).real ** 2
    roots = roots.reshape(-1, BAND_COLUMNS_PER_POINT // SAMPLES_PER_POINT).mean(axis=1)
    return np.asarray(4 * smooth_ring(roots, 6).real ** 2)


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
